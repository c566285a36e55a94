"""A trim is a list of cuts in numbered passages. What no cut names is kept, byte for byte."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel, Field

from skillmend_core.markup.markdown import parse
from skillmend_core.targets.edit import BadEdit, Edit
from skillmend_core.targets.target import Target

_STARTS_PASSAGE = re.compile(r"#{1,6} |[-*+] |\d+[.)] ")
_RELATIVE_LINK = re.compile(r"(?<=\]\()(?![a-z][\w+.-]*:|[/#$<{])[^\s)]+(?=[\s)])", re.I)
# A client fills these in, or runs them, only in SKILL.md itself.
_ONLY_IN_MAIN = re.compile(r"\$ARGUMENTS|\$\{CLAUDE_\w+\}|(?:^|\s)!`|^\s*```!", re.M)


class Cut(BaseModel):
    first: int = Field(description="The number of the first passage.")
    last: int = Field(description="The number of the last one.")
    fate: Literal["merged", "moved", "dropped"]
    file: str = Field(description="If moved: the file, such as references/errors.md. Else empty.")
    text: str = Field(description="What stands in their place. May be empty.")
    reason: str = Field(description="In a few words.")


def passages(text: str) -> list[str]:
    """Paragraphs, headings, list items and whole code blocks. Joined, they are the text."""
    found: list[str] = []
    inside = {number for fence in parse(text).fences for number in fence[1:]}
    after_gap = True
    for number, line in enumerate(_lines(text), 1):
        starts = line[0].strip() and (after_gap or _STARTS_PASSAGE.match(line))
        if not found or (starts and number not in inside):
            found.append("")
        found[-1] += line
        after_gap = not line.strip()
    return found


def lines_of(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is part of a fenced block."""
    fenced = {number for fence in parse(text).fences for number in fence}
    return ((line, number in fenced) for number, line in enumerate(_lines(text), 1))


def _lines(text: str) -> list[str]:
    """As the parser counts them: `splitlines` also breaks at form feeds and the like."""
    return re.findall(r".*\n|.+", text)


def split(target: Target, file: str) -> tuple[str, list[str]]:
    """The frontmatter, which a trim leaves alone, and the passages after it."""
    text = target.texts[file]
    body = target.body if file == target.main_file else text
    return text[: len(text) - len(body)], passages(body)


def edits_for(target: Target, file: str, cuts: Sequence[Cut]) -> list[Edit]:
    head, parts = split(target, file)
    moved: dict[str, str] = {}
    done = 0
    for cut in sorted(cuts, key=lambda cut: cut.first):
        if not done < cut.first <= cut.last <= len(parts):
            raise BadEdit(f"The cut {cut.first}-{cut.last} overlaps another, or is out of range.")
        done, span = cut.last, slice(cut.first - 1, cut.last)
        old = "".join(parts[span])
        if cut.fate == "moved" and target.kind != "skill":
            raise BadEdit(
                f"This {target.noun} has no other file to move text to. Merge or drop it."
            )
        if cut.fate == "moved":
            moved[cut.file] = moved.get(cut.file, "") + _moved(old, file, cut)
        # The gap after the last passage stays, so lists stay tight and paragraphs stay apart.
        new = cut.text.strip("\n") + old[len(old.rstrip("\n")) :] if cut.text.strip() else ""
        parts[span] = [new or "\n" * old.endswith("\n\n"), *[""] * (cut.last - cut.first)]
    text = head + _joined(parts)
    for name in moved:
        if name in target.texts:
            raise BadEdit(f"{name} exists. Move text to a new file.")
        if f"]({_relative(name, file)}" not in text:
            raise BadEdit(f"Nothing links to {name}. Link to it, and say when to read it.")
    new_files = (Edit(file=name, old="", new=f"{body.rstrip()}\n") for name, body in moved.items())
    return [Edit(file=file, old=target.texts[file], new=text), *new_files]


def _joined(parts: list[str]) -> str:
    text = ""
    for part in parts:
        if part != "\n" or not text.endswith("\n\n"):
            text += part
    return text.rstrip("\n") + "\n"


def _moved(text: str, source: str, cut: Cut) -> str:
    if found := _ONLY_IN_MAIN.search(text):
        raise BadEdit(f"{cut.first}-{cut.last} cannot move: {found[0]} works only in SKILL.md.")

    def rebased(link: re.Match[str]) -> str:
        return _relative(posixpath.join(posixpath.dirname(source), link[0]), cut.file)

    # A link in a code block is an example, and is left as it is.
    parts = (line if code else _RELATIVE_LINK.sub(rebased, line) for line, code in lines_of(text))
    return "".join(parts).rstrip("\n") + "\n\n"


def _relative(path: str, reader: str) -> str:
    """The path as a link in the file `reader` must spell it."""
    deep = "/" + "_/" * path.count("..")
    return posixpath.relpath(deep + path, posixpath.dirname(deep + reader))
