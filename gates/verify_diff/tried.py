"""The tests that an attempt ran, with their outcomes. They stay on this machine, for `status`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gates.verify_diff.replay import KnownReplay
from gates.verify_diff.task import Outcome, Task
from gates.verify_diff.tester import Test
from skillmend_core.system.git import Git
from skillmend_core.system.home import write_whole
from skillmend_core.text import digest


class TriedTest(BaseModel):
    kind: Literal["task", "replay", "scenario"]
    request: str
    checks: list[str]
    old: Outcome
    # Only held-out tests have one.
    new: Outcome | None = None

    @classmethod
    def of(cls, test: Test, old: Outcome, new: Outcome | None = None) -> "TriedTest":
        kind = {Task: "task", KnownReplay: "replay"}.get(type(test), "scenario")
        fields = {"kind": kind, "request": test.situation, "checks": test.criteria}
        return cls.model_validate(fields | {"old": old, "new": new})


class _Stored(BaseModel):
    version: Literal[1] = 1
    tests: list[TriedTest]


def tried_file(git: Git, uid: str, attempt: int) -> Path:
    return git.state_folder / "tasks" / f"{digest(uid)}-{attempt}.json"


def save_tried(path: Path, tests: Sequence[TriedTest]) -> None:
    if tests:
        write_whole(path, _Stored(tests=list(tests)).model_dump_json())


def read_tried(path: Path) -> list[TriedTest]:
    """Empty if the attempt ran none, or ran on another machine."""
    try:
        return _Stored.model_validate_json(path.read_bytes()).tests
    except (OSError, ValidationError):
        return []
