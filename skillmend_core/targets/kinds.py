"""The kinds of target, and how a path tells which one it is."""

import os
import re
from itertools import accumulate
from pathlib import Path
from typing import Literal, get_args

Kind = Literal["skill", "command", "agent", "instructions"]
KINDS: tuple[Kind, ...] = get_args(Kind)
NOUNS: dict[Kind, str] = {
    "skill": "skill",
    "command": "slash command",
    "agent": "sub-agent definition",
    "instructions": "instructions file",
}
# Where several stand for one another, the earlier one is the target.
INSTRUCTION_FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_IN_LOWER_CASE = set(map(str.lower, INSTRUCTION_FILES))
FOLDER_KINDS: dict[str, Kind] = {"commands": "command", "agents": "agent"}


def kind_of(root: Path, path: str) -> Kind:
    if path[-3:].lower() != ".md" or os.path.isdir(f"{root}/{path}"):  # noqa: PTH112
        return "skill"
    folders = path.split("/")[:-1]
    at = _kind_folder(root, path)
    return "instructions" if at is None or is_instructions(path) else FOLDER_KINDS[folders[at]]


def _kind_folder(root: Path, path: str) -> int | None:
    """Which part of the path is its `commands` or `agents` folder."""
    found = [at for at, folder in enumerate(path.split("/")[:-1]) if folder in FOLDER_KINDS]
    return next(iter(client_folders(root, path) or reversed(found)), None)


def client_folders(root: Path, path: str) -> list[int]:
    """Which parts of the path are `commands` or `agents` folders that clients look in."""
    folders = path.split("/")[:-1]
    return [
        at
        for at, folder in enumerate(folders)
        if folder in FOLDER_KINDS
        and (folders[at - 1 : at] == [".claude"] or is_plugin(root.joinpath(*folders[:at])))
    ]


def is_plugin(folder: Path) -> bool:
    return (folder / ".claude-plugin" / "plugin.json").is_file()


def is_instructions(path: str) -> bool:
    """Other letter case counts only at the root, since `docs/agents.md` is an ordinary page."""
    return path.rpartition("/")[2] in INSTRUCTION_FILES or path.lower() in _IN_LOWER_CASE


def is_for_people(file: str) -> bool:
    """A README and the like, which an agent has no reason to follow."""
    return bool(re.search(r"(^|/)(readme|changelog|license|contributing)[^/]*$", file, re.I))


def real_markdown(root: Path, file: Path | str) -> str | None:
    """The path from the root after symlinks, if it leads to Markdown in the repository."""
    real, top = str(file), f"{root}{os.sep}"
    if not _is_direct(real, top):
        real, top = os.path.realpath(file), os.path.join(os.path.realpath(root), "")  # noqa: PTH118
    if real[-3:].lower() != ".md" or not real.startswith(top) or not os.path.isfile(real):  # noqa: PTH113
        return None
    path = real[len(top) :].replace(os.sep, "/")
    return None if "/.git/" in f"/{path}".lower() else path


def _is_direct(file: str, top: str) -> bool:
    """Whether it is plainly below the folder, by no symlink. That is quicker than resolving it."""
    parts = file.removeprefix(top).split(os.sep)  # noqa: PTH206
    if not file.startswith(top) or not {"", ".", ".."}.isdisjoint(parts) or os.altsep:
        return False
    steps = accumulate(parts, lambda above, name: f"{above}{os.sep}{name}")
    return not any(os.path.islink(top + step) for step in steps)  # noqa: PTH114
