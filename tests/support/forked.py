"""The command's entry point, in a process of its own that has already done its imports.

Importing takes most of a short command's time, and seconds with a provider's SDK. So one server
imports everything, and forks for each command. `pytest --installed` starts the program instead.
"""

import atexit
import gc
import json
import os
import signal
import subprocess
import sys
import threading
import traceback
from functools import cache
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

TIMEOUT_SECONDS = 300
_STREAMS = ("stdin", "stdout", "stderr")
_ON_DEMAND = (
    *("skillmend.hooks.pre_push", "skillmend.hooks.session_review", "skillmend.runs.failures"),
    *("skillmend_core.forge.github", "skillmend_core.forge.local", "skillmend_core.models.api"),
    *("skillmend.report.page", "skillmend.report.terminal", "skillmend.status.story"),
    *("openai.resources.chat", "pydantic_ai.providers.openai", "genai_prices.data"),
    *("httpcore2", "anyio._backends._asyncio", "hyperscan", "concurrent.futures.thread"),
)
_in_use = threading.Lock()


def run(argv, cwd, stdin, env):
    """Like `subprocess.run`. None if another thread has the server."""
    if not _in_use.acquire(blocking=False):
        return None
    try:
        with TemporaryDirectory() as folder:
            Path(folder, "stdin").write_text(stdin)
            request = [argv, os.fspath(Path(cwd or ".").absolute()), env, folder]
            print(json.dumps(request, default=os.fspath), file=_server().stdin, flush=True)
            code = int(_server().stdout.readline())
            output = (Path(folder, name).read_text() for name in _STREAMS[1:])
            return subprocess.CompletedProcess(argv, code, *output)
    finally:
        _in_use.release()


@cache
def _server():
    command, pipe = [sys.executable, "-P", __file__], subprocess.PIPE
    server = subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd="/", text=True)
    atexit.register(server.communicate)
    return server


def _serve():
    """Templates are compiled ahead too."""
    from skillmend.main import VERBS, main
    from skillmend_core import templates

    for name in (*(f"skillmend.commands.{verb}" for verb in VERBS), *_ON_DEMAND):
        import_module(name)
    root = Path(templates.__file__).parents[1]
    for package in ("gates", "reflector", "skillmend", "skillmend_core", "triage"):
        for file in (root / package).glob("**/templates/*.j2"):
            owner = ".".join(file.relative_to(root).parts[:-2])
            templates._environment(owner).get_template(file.name)
    os.fsync = lambda _: None
    gc.freeze()
    for line in sys.stdin:
        if (child := os.fork()) == 0:
            _become(*json.loads(line))
            _exit_after(main)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)


def _become(argv, cwd, env, folder):
    signal.alarm(TIMEOUT_SECONDS)
    for number, name in enumerate(_STREAMS):
        with Path(folder, name).open("ab" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = argv
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.modules["tempfile"].tempdir = None


def _exit_after(main):
    """As the interpreter ends, less the slow freeing of every module."""
    code = 0
    try:
        main()
    except SystemExit as end:
        code = end.code or 0
    except BaseException:  # noqa: BLE001
        traceback.print_exc()
        code = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    os._exit(code)


if __name__ == "__main__":
    _serve()
