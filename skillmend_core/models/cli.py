"""What the agents' CLIs share: each call runs in an empty folder, with no secret but its login."""

import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from subprocess import CompletedProcess, TimeoutExpired
from tempfile import TemporaryDirectory
from typing import ClassVar

from skillmend_core.errors import ModelUnavailable, SkillmendError
from skillmend_core.models.failures import TIMEOUT_SECONDS, failure, too_slow
from skillmend_core.system.environment import for_model, run_child

FOLDER_PREFIX = "skillmend-ask-"
# The prompt, where the question has gone ahead in a form that the CLI does not act on.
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
        self._model_option = [f"--model={model}"] if model else []
        self._timeout = timeout

    @property
    @abstractmethod
    def login_variables(self) -> tuple[str, ...]:
        """How the names start of the variables that may hold the login."""

    def _run(
        self,
        arguments: Sequence[str],
        stdin: str = "",
        variables: Mapping[str, str] | None = None,
        within: Path | None = None,
    ) -> CompletedProcess[str]:
        found = shutil.which(self.program)
        if not found:
            raise ModelUnavailable(
                f"There is no {self.program} on PATH. Install it with "
                f"`npm install -g {self.package}`, or choose another model with --model."
            )
        env = for_model(self.login_variables) | dict(variables or {})
        command = [str(Path(found).absolute()), *arguments]
        with files({}, within) as empty:
            try:
                return run_child(command, cwd=empty, env=env, timeout=self._timeout, stdin=stdin)
            except TimeoutExpired:
                raise too_slow(self.name, self._timeout) from None
            except OSError as error:
                raise self._failure(None, str(error)) from None

    def _failure(self, status: int | None, said: str) -> SkillmendError:
        return failure(self.name, status, said, self.login)


@contextmanager
def files(texts: Mapping[str, str], within: Path | None = None) -> Iterator[Path]:
    """A private temporary folder. Questions are too long for a command line, and too private."""
    with TemporaryDirectory(prefix=FOLDER_PREFIX, dir=within, ignore_cleanup_errors=True) as folder:
        for name, text in texts.items():
            Path(folder, name).parent.mkdir(exist_ok=True)
            Path(folder, name).write_bytes(text.encode())
        yield Path(folder)


def link_login(names: Sequence[str], theirs: Path, ours: Path) -> None:
    """Links, since a copy would lose a login that the CLI refreshes."""
    for name in names:
        if (theirs / name).exists():
            (ours / name).symlink_to(theirs / name)
