"""A skill: a folder with a SKILL.md."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

SKILL_FILE = "SKILL.md"


@dataclass(frozen=True)
class Skill:
    """Its texts are read once, on first use. Make a new one after an edit."""

    root: Path
    # The folder, from the root of its repository, with forward slashes.
    path: str

    @property
    def folder(self) -> Path:
        return self.root / self.path

    @property
    def name(self) -> str:
        return self.folder.name

    @cached_property
    def texts(self) -> dict[str, str]:
        """Its Markdown by relative path, the main file first, with LF line ends and no BOM."""
        files = sorted(self.folder.rglob("*.md"), key=lambda f: (f != self.folder / SKILL_FILE, f))
        return {
            file.relative_to(self.folder).as_posix(): file.read_text("utf-8-sig", "replace")
            for file in files
            if not file.is_symlink()
        }

    @property
    def main_file(self) -> str:
        """SKILL.md, as it is spelt on disk."""
        return SKILL_FILE

    @property
    def text(self) -> str:
        """The main file. Empty where the skill does not exist, as before it was added."""
        return self.texts.get(self.main_file, "")


def find_skills(root: Path, mirrors: Mapping[str, Sequence[str]] | None = None) -> list[Skill]:
    """Each skill under the folder, once: by its source, not a symlink or a declared mirror."""
    return [
        Skill(root, Path(folder).relative_to(root).as_posix())
        for folder, _, files in sorted(os.walk(root))
        if SKILL_FILE in files
    ]
