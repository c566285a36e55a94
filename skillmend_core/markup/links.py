"""Links in a target that lead nowhere, and where their files went."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import quote, unquote

from skillmend_core.markup.markdown import MarkdownDocument
from skillmend_core.targets.kinds import is_plugin
from skillmend_core.targets.target import Target

_SKILL_FOLDER = re.compile(r"(\{baseDir\}|\$\{CLAUDE_SKILL_DIR\})/")
_PLUGIN_FOLDER = "${CLAUDE_PLUGIN_ROOT}/"
_NOT_A_FILE = re.compile(r"^([a-zA-Z][\w+.-]*:|[/~@]|www\.)|[<>{}\[\]*$|…\0]|\.\.\.|path/to/")
# A file named in a code span counts as a link only under a folder that skills keep for themselves.
_OWN_PATH = r"(?:\./)?(?:references?|assets|scripts)/[\w./-]{1,200}\.\w{1,8}"
# Parsing is most of the cost, so a file is parsed only if one of these looks dead.
_INLINE = re.compile(r"\]\(\s*+(?!https?:|#)(<[^<>\n]*>|[^\s)]{1,500})")
_DEFINED = re.compile(r"\]:[ \t]*+(?!https?:|#)(<[^<>\n]*>|[^\s./]{0,500}+[./]\S{1,500})")
_FROM_VARIABLE = r"\$\{CLAUDE_(?:SKILL_DIR|PLUGIN_ROOT)\}/[\w./-]{1,200}\.\w{1,8}"
_NAMED = re.compile(rf"`({_OWN_PATH}|{_FROM_VARIABLE})`")
# Up to so many suspects, it is quicker to parse only the sections that hold one.
_FEW = 20
_TO_MAKE = re.compile(
    r"\b(create|generate|(write|save|move|append|output)s? [^`\n.]{0,40}(to|in|as|at))\W{1,3}$"
    r"|\b(write|save|e\.g\.|such as|for example)\W{1,3}$|→ $",
    re.I,
)
# A template's links start from wherever it is copied to.
_TEMPLATE = re.compile(r"template|(^|/)assets/", re.I)
# A destination in a link, in a label that repeats it, or alone in a code span; and in a definition.
_WRITTEN = re.compile(r"([<`]|[(\[](?![<`]))((?<=<)[^<>]++|[^\s()<>\[\]`]++)(?=[)>\]`\s])")
_DEFINITION = re.compile(r"^( {0,3}\[[^\]\n]+\]:[ \t]*<?)((?<=<)[^<>\n]+|\S+)", re.M)


@dataclass(frozen=True)
class DeadLink:
    file: str
    line: int
    destination: str
    # What the destination should be, where the target has exactly one file of that name.
    moved_to: str | None


def dead_links(target: Target) -> list[DeadLink]:
    own = _Files(target)
    found = (
        DeadLink(file, line, destination, own.new_destination(file, destination))
        for file in target.texts
        for destination, line in _dead_in(own, file)
    )
    return [link for link in found if link.moved_to or not _TEMPLATE.search(link.file)]


def destinations(document: MarkdownDocument) -> set[str]:
    """The links and code spans, since either may name a file."""
    return {link.destination for link in document.links} | {
        span.text for span in document.code_spans
    }


def relinked(text: str, links: Iterable[DeadLink]) -> str:
    """The text with each of its links that moved pointing to the new place."""
    moved = [link for link in links if link.moved_to]
    places = {link.destination: link.moved_to for link in moved}
    lines = text.split("\n")

    def new(written: re.Match[str]) -> str:
        return written[1] + (places.get(written[2]) or written[2])

    for number in {link.line - 1 for link in moved}:
        lines[number] = _WRITTEN.sub(new, lines[number])
    return _DEFINITION.sub(new, "\n".join(lines))


def _dead_in(own: "_Files", file: str) -> Iterator[tuple[str, int]]:
    text = own.target.texts[file]
    candidates = {*_INLINE.findall(text), *_DEFINED.findall(text)}
    named = set(_missing_named(own, text)) if file == own.target.main_file else set()
    suspects = named | {
        destination for destination in candidates if own.is_dead(file, destination.strip("<>"))
    }
    if not suspects:
        return
    if _DEFINED.search(text) or len(suspects) > _FEW:
        document = own.target.document(file)
    else:
        document = own.target.sections(file, lambda part: any(each in part for each in suspects))
    linked = {
        (link.destination, link.line)
        for link in document.links
        if own.is_dead(file, link.destination)
    }
    spans = {(span.text, span.line) for span in document.code_spans if span.text in named}
    yield from sorted(linked | spans, key=lambda found: (found[1], found[0]))


def _missing_named(own: "_Files", text: str) -> Iterator[str]:
    """Missing paths in code spans, except files that the agent creates or another skill has."""
    paths = set(filter(own.is_missing, set(_NAMED.findall(text))))
    missing = [found for found in _NAMED.finditer(text) if found[1] in paths] if paths else []
    excused = set()
    for found in missing:
        before = text[max(found.start() - 100, 0) : found.start()]
        owners = re.findall(r"`([\w-]+)`", before)
        theirs = (own.target.folder.parent / owner / found[1] for owner in owners)
        if _TO_MAKE.search(before) or any(map(os.path.exists, theirs)):
            excused.add(found[1])
    return (found[1] for found in missing if found[1] not in excused)


def _path(destination: str) -> str:
    return destination.partition("#")[0].partition("?")[0]


class _Files:
    def __init__(self, target: Target) -> None:
        self.target = target
        self.paths = set(target.files)

    @cached_property
    def by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for file in self.target.files:
            by_name[file.rpartition("/")[2].lower()].append(file)
        return by_name

    def is_dead(self, file: str, destination: str) -> bool:
        path = unquote(_path(_SKILL_FOLDER.sub("", destination).removeprefix(_PLUGIN_FOLDER)))
        if not ("." in path or path.endswith("/")) or _NOT_A_FILE.search(path):
            return False
        if destination.startswith(_PLUGIN_FOLDER):
            plugin = next(filter(is_plugin, (self.target.folder / file).parents), None)
            return plugin is not None and not os.path.exists(plugin / path)  # noqa: PTH110
        # The spec counts paths from the skill's folder, Markdown from the file, and an agent
        # works from the repository's root.
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(file), path))
        if beside in self.paths or posixpath.normpath(path) in self.paths:
            return False
        folder = self.target.folder
        places = (f"{folder}/{beside}", f"{folder}/{path}", f"{self.target.root}/{path}")
        if any(map(os.path.exists, places)):
            return False
        # A main file that is a symlink may have been written for the place where it really is.
        return file != self.target.main_file or not os.path.exists(f"{self._real_folder}/{path}")  # noqa: PTH110

    @cached_property
    def _real_folder(self) -> Path:
        return (self.target.root / self.target.repo_path(self.target.main_file)).parent

    def is_missing(self, path: str) -> bool:
        """`scripts/` and `assets/` may be the user's project's, unless the skill has its own."""
        folder = path.removeprefix("./").partition("/")[0]
        own_folder = folder.startswith("reference") or (self.target.folder / folder).is_dir()
        ours = folder.startswith("$") or (self.target.kind == "skill" and own_folder)
        return ours and self.is_dead(self.target.main_file, path)

    def new_destination(self, file: str, destination: str) -> str | None:
        if destination.startswith(_PLUGIN_FOLDER):
            return None
        prefix = _SKILL_FOLDER.match(destination)
        start, folder = (prefix[0], "") if prefix else ("", posixpath.dirname(file))
        written = _path(destination[len(start) :])
        old = posixpath.normpath(posixpath.join(folder, unquote(written).replace("\\", "/")))
        found = self.by_name.get(posixpath.basename(old).lower(), [])
        if old.startswith("../") or len(found) != 1 or found[0] in (file, self.target.main_file):
            return None
        new = posixpath.relpath(f"/{found[0]}", f"/{folder}")
        dot = "./" if written.startswith("./") and not new.startswith("../") else ""
        escaped = re.sub(r"[\s()#?%<>]", lambda character: quote(character[0]), new)
        return start + dot + escaped + destination[len(start) + len(written) :]
