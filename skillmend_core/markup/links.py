"""Links in a skill that lead nowhere, and where their files went."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib.parse import quote, unquote

from skillmend_core.skill import Skill

_SKILL_FOLDER = re.compile(r"(\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})/")
_NOT_A_FILE = re.compile(r"^([a-zA-Z][\w+.-]*:|[/~@]|www\.)|[<>{}\[\]*$|…\0]|\.\.\.|path/to/")
# A file named in a code span counts as a link only under a folder that skills keep for themselves.
_OWN_PATH = r"(?:\./)?(?:references?|assets|scripts)/[\w./-]{1,200}\.\w{1,8}"
# Parsing is most of the cost, so a file is parsed only if one of these looks dead.
_INLINE = re.compile(r"\]\(\s*(?!https?:|#)(<[^<>\n]*>|[^\s)]{1,500})")
_DEFINED = re.compile(r"\]:[ \t]*(?!https?:|#)(<[^<>\n]*>|\S*[./]\S+)")
_NAMED = re.compile(rf"`({_OWN_PATH})`")


@dataclass(frozen=True)
class DeadLink:
    file: str
    line: int
    target: str
    # What the target should be, where the skill has exactly one file of that name.
    moved_to: str | None


def dead_links(skill: Skill) -> list[DeadLink]:
    own = _Files(skill)
    return [
        DeadLink(file, line, target, own.new_target(file, target))
        for file in skill.texts
        for target, line in _dead_in(own, file)
    ]


def _dead_in(own: "_Files", file: str) -> Iterator[tuple[str, int]]:
    text, is_main = own.skill.texts[file], file == own.skill.main_file
    candidates = {*_INLINE.findall(text), *_DEFINED.findall(text)}
    named = {path for path in _NAMED.findall(text) if own.is_missing(path)} if is_main else set()
    if not named and not any(own.is_dead(file, target.strip("<>")) for target in candidates):
        return
    document = own.skill.document(file)
    linked = {(link.target, link.line) for link in document.links if own.is_dead(file, link.target)}
    spans = {(span.text, span.line) for span in document.code_spans if span.text in named}
    yield from sorted(linked | spans, key=lambda found: (found[1], found[0]))


def _path(target: str) -> str:
    return re.split(r"[#?]", target, maxsplit=1)[0]


class _Files:
    def __init__(self, skill: Skill) -> None:
        self.skill = skill
        self.paths = set(skill.files)
        self.by_name = defaultdict(list)
        for file in skill.files:
            self.by_name[file.rpartition("/")[2].lower()].append(file)

    def is_dead(self, file: str, target: str) -> bool:
        path = unquote(_path(_SKILL_FOLDER.sub("", target)))
        if _NOT_A_FILE.search(path) or not re.search(r"[./]", path):
            return False
        # The spec counts paths from the skill's folder, Markdown from the file, and an agent
        # works from the repository's root.
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
        if beside in self.paths or posixpath.normpath(path) in self.paths:
            return False
        folder = self.skill.folder
        places = (f"{folder}/{beside}", f"{folder}/{path}", f"{self.skill.root}/{path}")
        return not any(map(os.path.exists, places))

    def is_missing(self, path: str) -> bool:
        """`scripts/` and `assets/` may be the user's project's, unless the skill has its own."""
        folder = path.removeprefix("./").partition("/")[0]
        ours = folder.startswith("reference") or (self.skill.folder / folder).is_dir()
        return ours and self.is_dead(self.skill.main_file, path)

    def new_target(self, file: str, target: str) -> str | None:
        prefix = _SKILL_FOLDER.match(target)
        start, folder = (prefix[0], "") if prefix else ("", posixpath.dirname(file))
        written = _path(target[len(start) :])
        old = posixpath.normpath(posixpath.join(folder, unquote(written).replace("\\", "/")))
        found = self.by_name.get(posixpath.basename(old).lower(), [])
        if old.startswith("../") or len(found) != 1 or found[0] in (file, self.skill.main_file):
            return None
        new = posixpath.relpath(f"/{found[0]}", f"/{folder}")
        dot = "./" if written.startswith("./") and not new.startswith("../") else ""
        escaped = re.sub(r"[\s()#?%<>]", lambda character: quote(character[0]), new)
        return start + dot + escaped + target[len(start) + len(written) :]


def relinked(text: str, links: Iterable[DeadLink]) -> str:
    """The text with each of its links that moved pointing to the new place."""
    lines = text.split("\n")
    for link in links:
        if not link.moved_to:
            continue
        # The link, a label that repeats its target, and a code span that holds nothing else.
        written = re.compile(rf"(?<=[(<\[`]){re.escape(link.target)}(?=[)>\]`\s])")
        defined = re.compile(rf"^( {{0,3}}\[[^\]]+\]:\s*<?){re.escape(link.target)}(?![^\s>])")
        new = link.moved_to.replace("\\", r"\\")
        lines[link.line - 1], count = written.subn(new, lines[link.line - 1])
        if not count:
            lines = [defined.sub(rf"\g<1>{new}", line) for line in lines]
    return "\n".join(lines)
