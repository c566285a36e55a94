"""A text that instructs an agent: a skill, a command, a sub-agent or an instructions file."""

import codecs
import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from io import FileIO
from pathlib import Path
from urllib.parse import unquote

from skillmend_core.allowed_tools.entries import entries_of
from skillmend_core.errors import UsageError
from skillmend_core.markup import markdown
from skillmend_core.markup.frontmatter import Frontmatter, is_true, read_frontmatter
from skillmend_core.targets.instructions import companions
from skillmend_core.targets.kinds import NOUNS, Kind, kind_of, real_markdown

SKILL_FILE = "SKILL.md"
MAX_FILE_BYTES = 10_000_000

Mirrors = Mapping[str, Sequence[str]]

_CUSTOMARY = ("references", "reference", "scripts", "assets")
NOT_SEARCHED = {".git", "node_modules", "site-packages", "__pycache__"}
ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


@dataclass(frozen=True)
class Target:
    """Its texts are read once, on first use. Make a new one after an edit."""

    root: Path
    # From the root of its repository, with forward slashes. For a skill it is the folder, and "."
    # for the root itself. For the other kinds it is the file.
    path: str

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.root, self.path)

    @property
    def noun(self) -> str:
        """What messages and prompts call it."""
        return NOUNS[self.kind]

    @cached_property
    def folder(self) -> Path:
        """Where the names in `files` start. Only a skill has the folder to itself."""
        return self.root / self.path if self.kind == "skill" else (self.root / self.path).parent

    @property
    def name(self) -> str:
        """As in `deploy` or `AGENTS.md`. Two targets may share a name, but never a path."""
        if self.kind in ("command", "agent"):
            return self.main_file[: -len(".md")]
        if self.path != ".":
            return self.path.rpartition("/")[2]
        # A checkout's folder may be called anything, so a skill at the root goes by its `name`.
        # That is read from the text, so that it stays the same when broken frontmatter is fixed.
        named = re.search(r"^name:[ \t]*['\"]?(\w[\w .-]{0,63})", self._head[:5000], re.M)
        return named[1].strip().replace(" ", "-") if named else "skill"

    @cached_property
    def main_file(self) -> str:
        """SKILL.md as it is spelt on disk, or the file that another kind of target is."""
        if self.kind != "skill":
            return self.path.rpartition("/")[2]
        return _main_among(self._top) or SKILL_FILE

    @cached_property
    def files(self) -> list[str]:
        """Its own files by relative path, without hidden folders and skills nested in it.

        Only the main file may be a symlink, and only to Markdown in the repository.
        """
        own = {file for file, entry in self._own if _is_plain_file(entry) and entry.name[0] != "."}
        if self.exists:
            own.add(self.main_file)
        if self.kind == "instructions":
            own.update(companions(self.root, self.path))
        return sorted(own.union(self._linked_files()) if self.path == "." else own)

    def repo_path(self, file: str) -> str:
        """Where git keeps one of its files: the path from the root, after any symlink."""
        written = self.folder.relative_to(self.root).joinpath(file).as_posix()
        return real_markdown(self.root, self.root / written) or written

    def owns(self, repo_path: str) -> bool:
        """Whether a change to that file, given from the root, is a change to this target."""
        if self.kind == "skill" and repo_path.startswith(f"{self.path}/"):
            return True
        files = self.files if self.kind == "instructions" or self.path == "." else [self.main_file]
        return repo_path == self.path or repo_path in map(self.repo_path, files)

    @property
    def symlinks(self) -> list[str]:
        return sorted(file for file, entry in self._own if entry.is_symlink())

    @cached_property
    def text(self) -> str:
        """The main file. Empty where the target does not exist, as before it was added."""
        return self._whole(self.main_file, self._main_bytes)

    @property
    def has_bom(self) -> bool:
        return self._main_bytes.startswith(codecs.BOM_UTF8)

    @cached_property
    def texts(self) -> dict[str, str]:
        """Its Markdown by relative path, the main file first, with LF line ends and no BOM."""
        main = {self.main_file: self.text} if self.main_file in self.files else {}
        others = (f for f in self.files if f[-3:].lower() == ".md" and f not in main)
        return main | {file: self.read(file) for file in others}

    @cached_property
    def header(self) -> Frontmatter:
        """The frontmatter with its positions, or why it does not load."""
        return Frontmatter() if self.kind == "instructions" else read_frontmatter(self._head)

    @property
    def frontmatter(self) -> Mapping[str, object]:
        """What a client would get: empty when it does not load."""
        return self.header.fields

    @property
    def description(self) -> str:
        value = self.frontmatter.get("description")
        return value.strip() if isinstance(value, str) else ""

    @property
    def body(self) -> str:
        return self.text[self.header.body_start :]

    @property
    def body_line(self) -> int:
        return self.text.count("\n", 0, self.header.body_start) + 1

    @cached_property
    def allowed_tools(self) -> list[str]:
        return entries_of(self.frontmatter.get("allowed-tools"))

    @property
    def is_invoked(self) -> bool:
        """Whether it is loaded by name, and so can have arguments and `allowed-tools`."""
        return self.kind in ("skill", "command")

    @property
    def model_may_load(self) -> bool:
        return self.is_invoked and not is_true(self.frontmatter.get("disable-model-invocation"))

    @property
    def needs_approval(self) -> bool:
        """Claude Code asks before the model loads anything that has `allowed-tools`."""
        return self.model_may_load and bool(self.allowed_tools)

    def read(self, file: str) -> str:
        """One of its `files`, with LF line ends and no BOM."""
        return self._whole(file, self._bytes(file))

    def document(self, file: str) -> markdown.MarkdownDocument:
        """One of its texts, parsed. The frontmatter is left out, and lines keep their numbers."""
        if file not in self._documents:
            text = self.texts[file]
            start = self.header.body_start if file == self.main_file else 0
            self._documents[file] = markdown.parse_from(text, start)
        return self._documents[file]

    def sections(self, file: str, is_wanted: Callable[[str], bool]) -> markdown.MarkdownDocument:
        """As `document`, but quicker: of the other sections, only the headings are parsed."""
        if file not in self._sections:
            start = self.header.body_start if file == self.main_file else 0
            self._sections[file] = markdown.Sections(self.texts.get(file, ""), start)
        return self._sections[file].parse(is_wanted)

    @cached_property
    def _sections(self) -> dict[str, markdown.Sections]:
        return {}

    @cached_property
    def _documents(self) -> dict[str, markdown.MarkdownDocument]:
        return {}

    @cached_property
    def _top(self) -> list[os.DirEntry[str]]:
        return list_folder(f"{self.root}/{self.path}") if self.kind == "skill" else []

    @cached_property
    def _own(self) -> list[tuple[str, os.DirEntry[str]]]:
        """A skill at a repository's root shares its folder with the whole project."""
        kept = (self.main_file, *_CUSTOMARY)
        return list(_walk([e for e in self._top if self.path != "." or e.name in kept], ""))

    @property
    def _head(self) -> str:
        """A skill that is too large to read keeps its names, since others are found by theirs."""
        if len(self._main_bytes) > MAX_FILE_BYTES:
            return _decoded(self._main_bytes[:MAX_FILE_BYTES])
        return self.text

    @cached_property
    def _main_bytes(self) -> bytes:
        return self._bytes(self.main_file) if self.exists else b""

    @cached_property
    def exists(self) -> bool:
        plain = any(e.name == self.main_file and _is_plain_file(e) for e in self._top)
        return plain or real_markdown(self.root, f"{self.folder}/{self.main_file}") is not None

    def _bytes(self, file: str) -> bytes:
        """At most one more than the limit."""
        with FileIO(f"{self.folder}/{file}") as stream:
            return stream.read(min(os.fstat(stream.fileno()).st_size, MAX_FILE_BYTES + 1))

    def _whole(self, file: str, data: bytes) -> str:
        if len(data) > MAX_FILE_BYTES:
            name, limit = self.repo_path(file), MAX_FILE_BYTES // 1_000_000
            raise UsageError(f"{name} is over {limit} MB. Split it, or move it elsewhere.")
        return _decoded(data)

    def _linked_files(self) -> Iterator[str]:
        document, root = markdown.parse(self.body), self.root.resolve()
        targets = {unquote(link.destination.partition("#")[0]) for link in document.links}
        for target in targets | {span.text for span in document.code_spans}:
            file = posixpath.normpath(target)
            if re.search(r"^/|(^|/)(\.|node_modules/)", file) or not os.path.isfile(root / file):  # noqa: PTH113
                continue
            folders = list(Path(file).parents)[:-1]
            nested = any(_main_among(list_folder(str(root / folder))) for folder in folders)
            if not nested and (root / file).resolve() == root / file:
                yield file


def without_copies(targets: Sequence[Target], mirrors: Mirrors) -> list[Target]:
    copies = {path for target in targets for path in mirror_paths(target, mirrors)}
    return [target for target in targets if target.path not in copies]


def mirror_paths(target: Target, mirrors: Mirrors) -> list[str]:
    """The folders, from the root, that hold a copy of the skill. A symlink is no copy."""
    paths = set()
    for source, folders in mirrors.items():
        below = posixpath.relpath(f"/{target.path}", f"/{source}")
        if below.split("/")[0] == "..":
            continue
        for folder in folders:
            # For one skill, the folder is either the copy or the folder that the copy is in.
            names = (target.name, ".") if below == "." else (below,)
            places = (posixpath.normpath(f"{folder}/{name}") for name in names)
            paths.update([place for place in places if _is_copy(target, place)][:1])
    return sorted(paths)


def _is_copy(target: Target, path: str) -> bool:
    folder = target.root.resolve() / path
    if path == target.path or path.startswith("/") or folder.resolve() != folder:
        return False
    return _main_among([e for e in list_folder(str(folder)) if _is_plain_file(e)]) is not None


def holds_skill(folder: Path) -> bool:
    return _main_among(list_folder(str(folder))) is not None


def list_folder(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        # Missing, not a folder, a loop of links, or closed to this user: no client reads it either.
        return []


def _is_plain_file(entry: os.DirEntry[str]) -> bool:
    return entry.is_file(follow_symlinks=False)


def _main_among(entries: list[os.DirEntry[str]]) -> str | None:
    named = (e for e in entries if e.name.lower() == "skill.md")
    return min((e.name for e in named if not e.is_dir(follow_symlinks=False)), default=None)


def _walk(entries: list[os.DirEntry[str]], prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    for entry in entries:
        if entry.name in NOT_SEARCHED:
            continue
        if not entry.is_dir(follow_symlinks=False):
            yield prefix + entry.name, entry
        elif not entry.name.startswith("."):
            inner = list_folder(entry.path)
            if not _main_among(inner) and not any(e.name in ENVIRONMENT_MARKS for e in inner):
                yield from _walk(inner, f"{prefix}{entry.name}/")


def _decoded(data: bytes) -> str:
    text = data.removeprefix(codecs.BOM_UTF8).decode(errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
