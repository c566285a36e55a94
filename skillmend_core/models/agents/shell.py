"""An agent's shell commands, run in our sandbox. As a program, it is Claude Code's `bash`."""

import json
import pickle
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

from skillmend_core.sandbox import CommandResult, Sandbox, TaskFolder

BROKEN = "the sandbox stopped working, or the project's folder was removed"
COMMAND_SECONDS = 120
_STARTED = "[sandbox started]\n"
# Claude Code ends each command by saving the working folder, in a place that the sandbox hides.
_SAVES_FOLDER = re.compile(r"pwd -P >\|(?!.*pwd -P >\|).*\Z")
_FOLDER_FILE = '"${TMPDIR:-/tmp}/.cwd"'


def run_command(script: str, folder: TaskFolder, sandbox: Sandbox) -> CommandResult | None:
    """None if the command never ran, so that a broken sandbox is not taken for its failure."""
    result = sandbox.run(f"echo '{_STARTED.strip()}'\n{script}", folder, seconds=COMMAND_SECONDS)
    if folder.work.is_symlink():
        # A CLI's own file tools would follow it.
        folder.work.unlink()
        return None
    _, started, output = result.output.partition(_STARTED)
    return replace(result, output=output) if started else None


def install(private: Path, folder: TaskFolder, sandbox: Sandbox) -> Path:
    """Write a program named bash that runs its commands in the sandbox."""
    (private / "sandbox.pickle").write_bytes(pickle.dumps((folder, sandbox)))
    (private / "commands.jsonl").touch()
    # With -I, Python imports nothing from the task's folder, where the CLI starts it.
    command = shlex.join([sys.executable, "-I", "-m", __name__, str(private)])
    program = private / "bash"
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o700)
    return program


def exit_codes(private: Path) -> list[int | None]:
    """One for each command that the installed program was given. None if it did not run."""
    return list(map(json.loads, (private / "commands.jsonl").read_text().splitlines()))


def _main(private: Path, script: str) -> int:
    script, is_command = _SAVES_FOLDER.subn(f"pwd -P >| {_FOLDER_FILE}", script)
    if not is_command:
        # The CLI also asks its shell for a copy of the user's aliases and functions.
        return 1
    result = None
    try:
        folder, sandbox = pickle.loads((private / "sandbox.pickle").read_bytes())
        back = f'{{ cd "$(<{_FOLDER_FILE})"; }} 2>/dev/null'
        result = run_command(f"{back}\n{script}", folder, sandbox)
    finally:
        with (private / "commands.jsonl").open("a") as log:
            print(json.dumps(result and result.code), file=log)
    sys.stdout.buffer.write((result.output if result else BROKEN).encode())
    return result.code if result else 1


if __name__ == "__main__":
    sys.exit(_main(Path(sys.argv[1]), sys.argv[-1]))
