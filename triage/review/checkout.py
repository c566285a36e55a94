"""The files that a review checks out. In a large repository, all of them would take seconds."""

import posixpath
import re
from bisect import bisect
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from skillmend_core.system.git import Git
from skillmend_core.targets.kinds import is_instructions
from skillmend_core.targets.target import Mirrors

_SYMLINK = "120000"
_PATH = re.compile(r"(?<=<)[^<>\n]{1,500}(?=>)|[^\s()<>\[\]{}`\"'#?@]{1,500}")
_MANIFESTS = (".claude-plugin/plugin.json", ".claude-plugin/marketplace.json")


@dataclass(frozen=True)
class Selection:
    """What lint and the gates read, in one commit, to judge the targets that a change touches."""

    git: Git
    commit: str
    changed: Collection[str]
    mirrors: Mirrors

    @cached_property
    def skills(self) -> set[str]:
        """The folders of the skills that hold a changed file."""
        return _folders_of(self._touched) & self._main_files.keys()

    @property
    def main_files(self) -> Iterable[str]:
        """Every skill's SKILL.md."""
        return self._main_files.values()

    @cached_property
    def paths(self) -> set[str]:
        """Folders and files. Empty if the change can touch no target."""
        texts = {name for name in self._touched & self._files.keys() if _is_markdown(name)}
        if not (texts := texts | {self._main_files[folder] for folder in self.skills}):
            return set()
        names = {posixpath.basename(folder) for folder in self.skills}
        names |= {posixpath.basename(file)[:-3] for file in texts}
        paths = {*texts, *self.skills, *self._mentioned_in(texts)}
        # A mirror is known for one only beside its source.
        mirrored = {
            posixpath.normpath(f.strip("/")) for s, m in self.mirrors.items() for f in (s, *m)
        }
        paths |= {f for f in self._main_files if f in mirrored or posixpath.basename(f) in names}
        paths |= {posixpath.normpath(f"{f}/{m}") for f in _folders_of(texts) for m in _MANIFESTS}
        # Instructions may stand for one another.
        paths |= set(filter(is_instructions, self._files))
        own = (file for file in self._files if file.startswith(".skillmend/"))
        paths |= {file for file in own if any(name in file for name in names)}
        return paths | set(self._links.values())

    def _mentioned_in(self, files: Collection[str]) -> Iterator[str]:
        """The skills that these files name, and the files that they may link to."""
        texts = self._read(files)
        words = {word for text in texts.values() for word in re.findall(r"[\w-]+", text)}
        yield from (folder for folder in self._main_files if posixpath.basename(folder) in words)
        ordered = sorted(self._files)
        for file, text in texts.items():
            starts = _folders_of([file])
            for path in {
                unquote(found) for found in _PATH.findall(text) if "." in found or "/" in found
            }:
                for meant in (posixpath.normpath(f"{start}/{path}") for start in starts):
                    # One file is enough to make a folder exist.
                    at = bisect(ordered, f"{meant}/")
                    yield from (f for f in ordered[at : at + 1] if f.startswith(f"{meant}/"))
                    yield from [meant] if meant in self._files else ()

    @cached_property
    def _touched(self) -> set[str]:
        linking = (link for link, file in self._links.items() if file in self.changed)
        return {*self.changed, *linking}

    @cached_property
    def _links(self) -> dict[str, str]:
        """Where each Markdown file that is a symlink leads."""
        links = [f for f, (mode, _) in self._files.items() if mode == _SYMLINK and _is_markdown(f)]
        return {
            link: posixpath.normpath(posixpath.join(posixpath.dirname(link), text))
            for link, text in self._read(links).items()
        }

    @cached_property
    def _main_files(self) -> dict[str, str]:
        """By the skill's folder."""
        parts = ((file, *file.rpartition("/")) for file in self._files)
        return {
            folder or ".": file for file, folder, _, name in parts if name.lower() == "skill.md"
        }

    @cached_property
    def _files(self) -> dict[str, tuple[str, str]]:
        """Each file's mode and blob."""
        rows = re.findall(
            r"(\d+) blob (\w+)\t([^\0]+)", self.git.run("ls-tree", "-rz", self.commit)
        )
        return {file: (mode, blob) for mode, blob, file in rows}

    def _read(self, files: Collection[str]) -> dict[str, str]:
        blobs = self.git.blobs(self._files[file][1] for file in files)
        return {f: blobs[self._files[f][1]].decode(errors="surrogateescape") for f in files}


def _is_markdown(file: str) -> bool:
    return file[-3:].lower() == ".md"


def _folders_of(files: Iterable[str]) -> set[str]:
    """Each folder above them, the root as "."."""
    split = [file.split("/") for file in files]
    return {"/".join(parts[:depth]) or "." for parts in split for depth in range(len(parts))}
