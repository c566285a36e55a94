"""An edit is data that code applies, inside one target's own Markdown."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, Field, field_validator
from rapidfuzz.distance import Postfix, Prefix

from skillmend_core.targets.kinds import INSTRUCTION_FILES
from skillmend_core.targets.target import Target, holds_skill


class Edit(BaseModel):
    file: str = Field(description="A Markdown file, by the name that it was shown under.")
    old: str = Field(description="Text that occurs exactly once in it. Empty for a new file.")
    new: str = Field(description="What replaces it.")

    @field_validator("file")
    @classmethod
    def _plain(cls, file: str) -> str:
        """`./SKILL.md` is looked up later as `SKILL.md`."""
        return str(PurePosixPath(file))


class BadEdit(Exception):
    """The edit cannot be applied. The message is for the editor."""


def apply_edits(target: Target, edits: Sequence[Edit]) -> None:
    """Apply all of the edits or none, and keep every byte that they do not change."""
    texts: dict[Path, str] = {}
    for edit in edits:
        path = _own_file(target, edit.file)
        if path not in texts:
            texts[path] = (
                path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""
            )
        texts[path] = edited_text(texts[path], edit)
    for path, text in texts.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="surrogateescape"))


def _own_file(target: Target, file: str) -> Path:
    if file in target.texts:
        return target.root / target.repo_path(file)
    if target.kind != "skill":
        own = " and ".join(target.texts) or target.main_file
        raise BadEdit(f"{file!r} is not part of this {target.noun}. Edit only {own}.")
    return _new_file(target, file)


def _new_file(skill: Target, file: str) -> Path:
    name = PurePosixPath(file)
    if name.suffix.lower() != ".md" or re.search(r"[\x00-\x1f\\:]|[^/]{200}", file):
        raise BadEdit(f"{file!r} is not a Markdown file of the skill.")
    path = skill.folder.resolve() / name
    hidden = any(part.startswith(".") for part in name.parts)
    nested = any(holds_skill(skill.folder / folder) for folder in name.parents[:-1])
    if name.is_absolute() or hidden or nested or path.is_file() or path.resolve() != path:
        raise BadEdit(f"{file!r} is outside the skill's own files.")
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        raise BadEdit(f"{file!r} cannot be a file.")
    # On macOS and Windows, the two would be one file.
    names = {each.name for each in path.parent.glob("*")}
    if path.name not in names and path.name.lower() in map(str.lower, names):
        raise BadEdit(f"{file!r} differs only in letter case from a file that exists.")
    if name.name.upper() in ("SKILL.MD", *map(str.upper, INSTRUCTION_FILES)):
        raise BadEdit(f"Agents would load {file!r} by itself. Choose another name.")
    return path


def edited_text(text: str, edit: Edit) -> str:
    old, new = edit.old.replace("\r\n", "\n"), edit.new.replace("\r\n", "\n")
    if not old and text:
        raise BadEdit(f"{edit.file} exists, so `old` must quote the text to replace.")
    # Occurrences may overlap, as in a run of equal lines.
    found = list(re.finditer(rf"(?!(?<=\r)\n)(?=({_with_any_line_ends(old)}))", text))
    if len(found) != 1:
        raise BadEdit(f"`old` occurs {len(found)} times in {edit.file}, not once: {old[:80]!r}")
    if old != new and old in new and re.search(_with_any_line_ends(new), text):
        raise BadEdit(f"{edit.file} has `new` already.")
    # What old and new share at either end stays as it is on disk, mixed line ends included.
    head = Prefix.similarity(old, new)
    tail = Postfix.similarity(old[head:], new[head:])
    units = re.findall(r"\r\n|.", found[0][1], re.S)
    middle = new[head : len(new) - tail]
    if text.count("\r\n") * 2 > text.count("\n"):
        middle = middle.replace("\n", "\r\n")
    kept_head, kept_tail = "".join(units[:head]), "".join(units[len(units) - tail :])
    return text[: found[0].start()] + kept_head + middle + kept_tail + text[found[0].end(1) :]


def _with_any_line_ends(text: str) -> str:
    return r"\r?\n".join(map(re.escape, text.split("\n")))
