"""What init did in one clone, so that it can be repeated and undone."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from skillmend.setup.answers import Answers
from skillmend_core.errors import UsageError
from skillmend_core.system import home
from skillmend_core.system.git import Git


class Receipt(BaseModel):
    version: Literal[1] = 1
    answers: Answers | None = None
    # Each file that init changed, as it was before the first change. None if init made it.
    originals: dict[Path, str | None] = {}
    # The files that are wholly init's, as it last wrote them.
    written: dict[Path, str] = {}
    # For each TOML file, the keys that init set, and to what.
    values: dict[Path, dict[str, Any]] = {}

    @classmethod
    def load(cls, git: Git) -> "Receipt":
        try:
            return cls.model_validate_json(_file(git).read_bytes())
        except FileNotFoundError:
            return cls()
        except ValidationError:
            raise UsageError(
                f"{_file(git)} is damaged, or from a newer skillmend. Delete it, or upgrade."
            ) from None

    def save(self, git: Git) -> None:
        if self.answers:
            home.write_whole(_file(git), self.model_dump_json(indent=2))
        else:
            _file(git).unlink(missing_ok=True)


def _file(git: Git) -> Path:
    return git.state_folder / "init.json"
