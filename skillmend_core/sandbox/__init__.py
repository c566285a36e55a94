"""Where untrusted commands run: no network, none of the user's files, and limits."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp
from typing import Protocol

from skillmend_core.errors import SkillmendError

COMMAND_SECONDS = 60
SYSTEM_PATH = "/usr/local/bin:/opt/homebrew/bin:/usr/bin:/bin"


class NoSandbox(SkillmendError):
    """There is no sandbox, or it failed its probe. The message holds the remedy."""


class BrokenSandbox(NoSandbox):
    """One is installed, but it failed its probe."""


@dataclass(frozen=True)
class TaskFolder:
    """All that a sandboxed command can see besides the system's programs, at the same paths.

    Commands can plant symlinks in `home` and `tmp`. Once one has run, use those two folders only
    through the sandbox.
    """

    root: Path

    @classmethod
    def create(cls) -> "TaskFolder":
        folder = cls(Path(mkdtemp()).resolve())
        for each in (folder.work, folder.tmp, folder.bin, folder.plugin):
            each.mkdir(parents=True)
        return folder

    @property
    def home(self) -> Path:
        """Writable."""
        return self.root / "home"

    @property
    def work(self) -> Path:
        """Where commands start."""
        return self.home / "project"

    @property
    def tmp(self) -> Path:
        """Writable. Under bubblewrap it is /tmp."""
        return self.root / "tmp"

    @property
    def bin(self) -> Path:
        """Read-only, and first on PATH: the stand-in programs."""
        return self.root / "bin"

    @property
    def plugin(self) -> Path:
        """Read-only: the target, laid out as in a plugin."""
        return self.root / "plugin"

    @property
    def environment(self) -> dict[str, str]:
        identity = {"NAME": "Dev", "EMAIL": "dev@example.com"}
        return {
            "PATH": f"{self.bin}:{SYSTEM_PATH}",
            "HOME": str(self.home),
            "USER": "dev",
            "LANG": "C.UTF-8",
            "TERM": "dumb",
            "GIT_CONFIG_NOSYSTEM": "1",
            **{f"GIT_{r}_{k}": v for r in ("AUTHOR", "COMMITTER") for k, v in identity.items()},
        }

    def remove(self) -> None:
        """A command may have made its folders unreadable."""
        waiting = [self.root]
        while waiting:
            with suppress(OSError):
                (folder := waiting.pop()).chmod(0o700)
                waiting += [p for p in folder.iterdir() if not p.is_symlink() and p.is_dir()]
        with suppress(RecursionError):
            shutil.rmtree(self.root, ignore_errors=True)


@contextmanager
def temporary_folder() -> Iterator[TaskFolder]:
    folder = TaskFolder.create()
    try:
        yield folder
    finally:
        folder.remove()


@dataclass(frozen=True)
class CommandResult:
    code: int
    # Standard output and standard error together. The middle of a long one is left out.
    output: str
    # The limit that ended the command, if one did: "time", "output", "processes" or "disk".
    limit: str = ""


class Sandbox(Protocol):
    @property
    def name(self) -> str: ...

    def run(
        self,
        script: str,
        folder: TaskFolder,
        *,
        seconds: float = COMMAND_SECONDS,
        variables: Mapping[str, str] | None = None,
    ) -> CommandResult:
        """Run a bash script in `folder.work`. Only files last from one call to the next."""
