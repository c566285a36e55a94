"""What the agents' CLIs share: a question runs in an empty folder, with only its login."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import ClassVar

from skillmend_core.errors import ModelUnavailable, SkillmendError
from skillmend_core.models.failures import TIMEOUT_SECONDS, failure, too_slow
from skillmend_core.system.environment import for_model, run_child

FOLDER_PREFIX = "skillmend-ask-"
# The prompt to use when the question was passed in a file, where the CLI expands nothing.
GO_AHEAD = "Give your answer."


class Cli(ABC):
    program: ClassVar[str]
    package: ClassVar[str]
    family: str
    # How to log in.
    login: ClassVar[str]

    def __init__(self, model: str = "", *, timeout: float = TIMEOUT_SECONDS) -> None:
        self.name = f"{self.program}:{model}" if model else self.program
        self._model = model
        self._timeout = timeout

    @property
    @abstractmethod
    def login_variables(self) -> tuple[str, ...]:
        """The prefixes of the variables that may hold the login."""

    @abstractmethod
    def _users_model(self) -> str | None:
        """The model that the user chose in the CLI's own settings."""

    @cached_property
    def chosen_model(self) -> str:
        """Empty where it is left to the CLI."""
        return self._model or self._users_model() or ""

    def executable(self) -> str:
        if found := shutil.which(self.program):
            return str(Path(found).absolute())
        raise ModelUnavailable(
            f"There is no {self.program} on PATH. Install it with "
            f"`npm install -g --allow-scripts={self.package} {self.package}`, "
            "or choose another model with --model."
        )

    def environment(self) -> dict[str, str]:
        return for_model(self.login_variables)

    def model_option(self, model: str = "") -> list[str]:
        """For the given model, or else the one that `--model` named."""
        return [f"--model={name}"] if (name := model or self._model) else []

    def _run(
        self,
        arguments: Sequence[str],
        stdin: str = "",
        variables: Mapping[str, str] | None = None,
        within: Path | None = None,
    ) -> CompletedProcess[str]:
        command = [self.executable(), *arguments]
        env = self.environment() | dict(variables or {})
        with files({}, within) as empty:
            try:
                return run_child(command, cwd=empty, env=env, timeout=self._timeout, stdin=stdin)
            except TimeoutExpired:
                raise too_slow(self.name, self._timeout) from None
            except OSError as error:
                raise self.failure(None, str(error)) from None

    def failure(self, status: int | None, said: str) -> SkillmendError:
        return failure(self.name, status, said, self.login)


@contextmanager
def files(texts: Mapping[str, str], within: Path | None = None) -> Iterator[Path]:
    """A private temporary folder. Questions are too long for a command line, and too private."""
    with TemporaryDirectory(prefix=FOLDER_PREFIX, dir=within, ignore_cleanup_errors=True) as folder:
        for name, text in texts.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(text.encode())
        yield Path(folder)


def without_git(env: Mapping[str, str], private: Path) -> dict[str, str]:
    """For a CLI that works in a task's folder, and itself runs outside the sandbox.

    Its own calls of git would run the commands in the task's .git/config. A relative folder on
    PATH would find the task's programs.
    """
    git = private / "bin/git"
    git.parent.mkdir()
    git.write_text("#!/bin/sh\nexit 128\n")
    git.chmod(0o700)
    absolute = (each for each in os.get_exec_path(env) if Path(each).is_absolute())
    path = os.pathsep.join([str(git.parent), *absolute])
    return {**env, "PATH": path, "GIT_DIR": str(private / "no-repository")}


def link_login(names: Sequence[str], theirs: Path, ours: Path) -> None:
    """Links, since a copy would lose a login that the CLI refreshes."""
    for name in names:
        if (theirs / name).exists():
            (ours / name).symlink_to(theirs / name)
