"""What a scan reads: files, folders, and the changes in a repository."""

import codecs
import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.leaks.rule import BINARY_GAP
from skillmend_core.system.git import Git

MAX_MEGABYTES = 250
_PIECE = 2**16
_SUBMODULE = "160000"
_NOT_TEXT = r"\x00-\x08\x0e-\x1a\x1c-\x1f\ufffd"
# Any short word turns up by chance in a megabyte of compressed bytes.
_READABLE = re.compile(rf"[^{_NOT_TEXT}]{{8,}}+|\n")


@dataclass(frozen=True)
class Document:
    """`file` opens from the working folder. `name` is the part of it that would be published."""

    file: str
    name: str
    read: Callable[[], str]
    # Given this, only what was added to it counts.
    read_before: Callable[[], str] | None = None


def read_stream(stream: BinaryIO) -> str:
    """Stops just past the limit, so that an endless stream is refused too."""
    pieces, size = [], 0
    while size <= MAX_MEGABYTES * 2**20 and (piece := stream.read(_PIECE)):
        pieces.append(piece)
        size += len(piece)
    return _text(b"".join(pieces))


def _text(data: bytes) -> str:
    if len(data) > MAX_MEGABYTES * 2**20:
        raise SkillmendError(f"It is over {MAX_MEGABYTES} MB. Scan it in parts.")
    # Windows PowerShell saves UTF-16.
    wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = data.decode("utf-16" if wide else "utf-8", errors="replace").removeprefix("\ufeff")
    if "\0" in text and "\ufffd" in text:
        return BINARY_GAP.join(["", *_READABLE.findall(text)])
    return text


def _read_file(path: str | Path) -> str:
    with FileIO(path) as stream:
        return read_stream(stream)


def _fail(error: OSError) -> str:
    raise error


def documents_at(path: Path, git: Git | None) -> Iterator[Document]:
    """The file, or the files in the folder less those that git ignores."""
    if not path.is_dir():
        yield Document(str(path), path.name, partial(_read_file, path))
        return
    ignored = _ignored(path) if git else set()
    seen: set[tuple[int, int]] = set()
    folders = [(str(path), "")]
    while folders:
        folder, prefix = folders.pop()
        try:
            entries = _entries(folder, seen)
        except OSError as error:
            yield Document(folder, "", partial(_fail, error))
            continue
        for entry in entries:
            file, name = entry.path.removeprefix("./"), prefix + entry.name
            if entry.name == ".git" or name in ignored:
                continue
            if git and entry.is_symlink() and not _leads_into(git.root, Path(file)):
                # Git publishes where a link points, and not what is there.
                yield Document(file, name, partial(os.readlink, file))
            elif not entry.is_symlink() and entry.is_dir():
                folders.append((file, f"{name}/"))
            elif entry.is_symlink() and Path(file).is_dir():
                # Last, so that a folder is reported under its own name.
                folders.insert(0, (file, f"{name}/"))
            elif (entry.is_symlink() and not Path(file).exists()) or entry.is_file():
                yield Document(file, name, partial(_read_file, file))


def _entries(folder: str, seen: set[tuple[int, int]]) -> list[os.DirEntry[str]]:
    """Nothing the second time, since links may lead in a circle."""
    status = os.stat(folder)  # noqa: PTH116
    if (status.st_dev, status.st_ino) in seen:
        return []
    seen.add((status.st_dev, status.st_ino))
    return list(os.scandir(folder))


def _leads_into(root: Path, link: Path) -> bool:
    inside = Path(os.path.realpath(link)).is_relative_to(root)
    return inside and link.exists() and not link.readlink().is_absolute()


def _ignored(folder: Path) -> set[str]:
    """Nothing, in a folder that is ignored itself: the user asked for it."""
    git = Git(folder)
    if git.query("check-ignore", "-q", ".") is not None:
        return set()
    names = git.run("ls-files", "-oiz", "--exclude-standard", "--directory")
    return {name.removesuffix("/") for name in names.split("\0")}


def staged(git: Git, paths: Sequence[Path]) -> Iterator[Document]:
    """What the next commit adds, read from the index."""
    return _changed(git, "--cached", paths, from_index=True)


def between(git: Git, base: str, head: str) -> Iterator[Document]:
    """What one commit adds to another."""
    return _changed(git, f"{base}..{head}", [], from_index=True)


def changed_since(git: Git, ref: str, paths: Sequence[Path]) -> Iterator[Document]:
    """What the working tree adds to the commit at which it left `ref`, new files included."""
    if not (commit := git.commit_of(ref)):
        raise UsageError("--diff needs one branch, tag or commit of this repository. Fetch it.")
    if not (base := git.query("merge-base", commit, "HEAD")):
        raise SkillmendError("HEAD shares no history with that ref. Run `git fetch --unshallow`.")
    yield from _changed(git, base, paths, from_index=False)
    untracked = git.run("ls-files", "-oz", "--exclude-standard", "--", *_pathspecs(paths))
    for name in untracked.split("\0"):
        # A name that ends in a slash is another repository.
        if name and not name.endswith("/"):
            path = git.root / name
            yield Document(os.path.relpath(path), name, partial(_read_as_git_would, path))


def _changed(git: Git, base: str, paths: Sequence[Path], from_index: bool) -> Iterator[Document]:
    # `git commit -a` shows its hooks an index of its own.
    index = os.environ.get("GIT_INDEX_FILE")
    env = {"GIT_INDEX_FILE": str(Path(index).absolute())} if index else {}
    # Whole blobs are compared, so neither .gitattributes nor a diff driver can hide a line.
    options = ("--raw", "-z", "-M", "--no-abbrev", "--no-relative", "--diff-filter=d")
    fields = iter(git.run("diff", *options, base, "--", *_pathspecs(paths), env=env).split("\0"))
    while header := next(fields):
        old_mode, mode, old, new, status = header[1:].split()
        name = next(fields)
        if status[0] in "RC":
            name = next(fields)
        if status == "U":
            raise SkillmendError("A merge has conflicts. Resolve and stage them, then scan again.")
        if mode == _SUBMODULE:
            continue
        path = git.root / name
        yield Document(
            os.path.relpath(path),
            name if status[0] in "ARC" else "",
            partial(_read_blob, git, new) if from_index else partial(_read_as_git_would, path),
            None if old_mode in ("000000", _SUBMODULE) else partial(_read_blob, git, old),
        )


def _pathspecs(paths: Sequence[Path]) -> list[str]:
    return [f":(literal){path.absolute()}" for path in paths]


def _read_as_git_would(path: Path) -> str:
    return str(path.readlink()) if path.is_symlink() else _read_file(path)


def _read_blob(git: Git, blob: str) -> str:
    done = git.call("cat-file", "blob", blob)
    if done.returncode:
        raise SkillmendError("Git does not have its content. Run `git fetch`.")
    return _text(done.stdout)
