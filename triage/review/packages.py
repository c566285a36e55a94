"""Installed packages, which git ignores and the repository's checks need."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from skillmend_core.errors import SkillmendError
from skillmend_core.system.git import Git

_FOLDERS = ("node_modules", "vendor")
# Where a Python environment holds its own path, and that of an editable project.
_POINTERS = ("bin/*", "lib/*/site-packages/*.pth", "lib/*/site-packages/__editable__*.py")


def copy_packages(git: Git, tree: Path, checks: Sequence[str]) -> None:
    """Through a link, a check would write to the user's packages and import the user's code."""
    for name in _needed(git, checks):
        copy = tree / name
        if os.path.lexists(copy) or not copy.parent.is_dir() or copy.resolve() != copy:
            continue
        try:
            shutil.copytree(git.root / name, copy, symlinks=True)
            _repoint(copy, git.root, tree)
        except OSError as error:
            raise SkillmendError(
                f"{name} could not be copied for the repository's checks. See that all of it "
                "can be read, and that the temporary folder has room."
            ) from error


def _needed(git: Git, checks: Sequence[str]) -> Iterator[str]:
    """Not every ignored folder: the new version's build would pass for the old one's."""
    listing = git.run("ls-files", "-oiz", "--exclude-standard", "--directory")
    for name in (name.removesuffix("/") for name in listing.split("\0") if name):
        folder = git.root / name
        if folder.is_dir() and (
            folder.name in _FOLDERS
            or os.path.lexists(folder / "pyvenv.cfg")
            or any(f"{name}/" in check for check in checks)
        ):
            yield name


def _repoint(folder: Path, old: Path, new: Path) -> None:
    for file in (file for pattern in _POINTERS for file in folder.glob(pattern)):
        if file.is_file() and file.resolve() == file:
            data = file.read_bytes()
            if bytes(old) in data and b"\0" not in data:
                file.write_bytes(data.replace(bytes(old), bytes(new)))
