"""Child processes: which variables they get, and how they are ended."""

import atexit
import os
import re
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from threading import Timer
from typing import IO, cast

# Set in every child, so that our hooks do nothing in an agent that we started.
INSIDE = "SKILLMEND_INSIDE"

_SECRET_NAME = re.compile(
    r"TOKEN(?!S|IZER)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|WEBHOOK|COOKIE|ASKPASS|CONNECTION_?STRING"
    r"|(API|ACCESS|PRIVATE)KEY|(^|_)(KEYS?|PAT|PASS|AUTH|AUTHORIZATION|DSN|JWT|HEADERS)(_|$)|_PWD$",
    re.I,
)
_SWITCH_VALUES = ("0", "1", "true", "false", "yes", "no", "on", "off")
_CARRIES_SECRETS = re.compile(
    # An action's inputs and git's inline settings carry tokens under plain names.
    r"^(SKILLMEND_NOTIFY|ACTIONS_|INPUT_|GIT_CONFIG_(COUNT|KEY_|VALUE_|PARAMETERS))"
    # What is written to these files runs in a workflow's later steps, which hold the token.
    r"|^GITHUB_(ENV|PATH|OUTPUT|STATE)$",
    re.I,
)
_SECRET_VALUE = re.compile(
    r"://[^/\s@]+@|PRIVATE KEY-----|\b(gh[opsur]_|github_pat_|glpat-|sk-|xox[a-z]-|AIza)[\w-]{20}"
)
_PROXY = re.compile(r"(https?|all)_proxy", re.I)
_running: set[subprocess.Popen[bytes]] = set()


def is_secret(name: str, value: str) -> bool:
    """A switch such as CLAUDE_CODE_SKIP_BEDROCK_AUTH=1 is no secret, whatever its name."""
    by_name = _SECRET_NAME.search(name) and value.lower() not in _SWITCH_VALUES
    return bool(by_name or _CARRIES_SECRETS.search(name) or _SECRET_VALUE.search(value))


def without_secrets() -> dict[str, str]:
    """For the repository's own commands: no forge token, no model key, nothing like one."""
    plain = {name: value for name, value in os.environ.items() if not is_secret(name, value)}
    return plain | {INSIDE: "1"}


def for_model(login: tuple[str, ...]) -> dict[str, str]:
    """For a model's CLI, which keeps the proxy and the variables that start as in `login`."""
    return without_secrets() | {
        name: value
        for name, value in os.environ.items()
        if name.startswith(login) or _PROXY.fullmatch(name)
    }


def run_child(
    command: str | Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stdin: str = "",
) -> subprocess.CompletedProcess[str]:
    """Run a command, in the shell if it is a string, and leave none of its processes behind.

    Raises `subprocess.TimeoutExpired` after `timeout` seconds, and `OSError` if it cannot start.
    """
    # Files, because a pipe stays open for as long as any grandchild holds it.
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(stdin.encode(errors="replace"))
        given.seek(0)
        child = _start(command, cwd, env, given, out, err)
        try:
            code = child.wait(timeout)
        finally:
            _end(child)
        return subprocess.CompletedProcess(command, code, _written(out), _written(err))


class InteractiveProcess:
    """A running child that is written to, and read line by line."""

    def __init__(self, child: subprocess.Popen[bytes], errors: IO[bytes]) -> None:
        self.timed_out = False
        self.pid = child.pid
        self._child = child
        self._errors = errors

    def send(self, text: str, *, last: bool = False) -> None:
        """If the child has ended, `lines` ends too, and that is how the caller finds out."""
        stdin = cast("IO[bytes]", self._child.stdin)
        if stdin.closed:
            return
        with suppress(BrokenPipeError):
            stdin.write(text.encode(errors="replace"))
            stdin.flush()
        if last:
            with suppress(BrokenPipeError):
                stdin.close()

    def lines(self) -> Iterator[str]:
        return (line.decode(errors="replace") for line in self._child.stdout or ())

    def last_words(self) -> str:
        return " ".join(_written(self._errors).split())[-200:] or "it said nothing"

    def time_out(self) -> None:
        self.timed_out = True
        _end(self._child)


@contextmanager
def converse(
    command: Sequence[str], *, cwd: Path, env: Mapping[str, str], timeout: float
) -> Iterator[InteractiveProcess]:
    """The child and its processes are ended with the block, or after `timeout` seconds."""
    with (
        TemporaryFile() as errors,
        _start(command, cwd, env, subprocess.PIPE, subprocess.PIPE, errors) as child,
    ):
        conversation = InteractiveProcess(child, errors)
        timer = Timer(timeout, conversation.time_out)
        timer.daemon = True
        timer.start()
        try:
            yield conversation
        finally:
            timer.cancel()
            _end(child)
            # Closing would otherwise raise, if the child never read what was sent.
            conversation.send("", last=True)


def _start(
    command: str | Sequence[str], cwd: Path, env: Mapping[str, str], *streams: IO[bytes] | int
) -> subprocess.Popen[bytes]:
    stdin, stdout, stderr = streams
    child = subprocess.Popen(
        command,
        shell=isinstance(command, str),
        cwd=cwd,
        env={**env, "PWD": str(cwd.absolute())},
        stdin=stdin,
        stdout=stdout,
        stderr=stderr,
        start_new_session=True,
    )
    _running.add(child)
    return child


def _written(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def _end(child: subprocess.Popen[bytes]) -> None:
    if hasattr(os, "killpg"):
        # macOS refuses to signal a group that holds only finished processes.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)
    child.kill()
    child.wait()
    _running.discard(child)


@atexit.register
def _end_all() -> None:
    """Ctrl-C reaches neither other threads nor a child in a session of its own."""
    for child in _running.copy():
        _end(child)
