"""The command's own entry point, in a process that is killed at a write.

Each process is forked from one that has the imports loaded, so a hundred of them are quick.
"""

import json
import multiprocessing
import os
import signal
import sys
from pathlib import Path

import skillmend.wiring
from skillmend.main import main
from skillmend_core.text import digest

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.kills_warm"])
_GIT_WRITES = {"add", "commit", "fetch", "merge", "push", "reset", "revert", "update-ref"}
_OURS = ("skillmend", "skillmend_core", "reflector", "triage", "gates")


def start(git, world, *args, kills=None):
    """It dies before the first write that the file `kills` does not list, and lists it."""
    child = _FORKS.Process(target=_run, args=(git.root, dict(os.environ), world, args, kills))
    child.start()
    return child


def finish(child):
    child.join(timeout=300)
    return child.exitcode


def kill_at_every_write(git, world, *args, kills):
    """Run it again and again, each time to one write further. Gives the kinds of those writes."""
    kills.write_text("")
    while (code := finish(start(git, world, *args, kills=kills))) == -signal.SIGKILL:
        pass
    assert code == 0
    return [json.loads(line)[0] for line in kills.read_text().splitlines()]


def _run(folder, env, world, args, kills):
    os.setsid()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["skillmend", *map(str, args)]
    sys.dont_write_bytecode = True
    skillmend.wiring.open_model = lambda _: world.model()
    if kills:
        sys.addaudithook(_killer(kills))
    main()


def _killer(kills):
    done, record = set(kills.read_text().splitlines()), os.open(kills, os.O_WRONLY | os.O_APPEND)

    def hook(event, args):
        if (write := _write(event, args)) and (line := json.dumps([*write, _place()])) not in done:
            os.write(record, f"{line}\n".encode())
            # The group holds any git that another thread has started.
            os.killpg(0, signal.SIGKILL)

    return hook


def _write(event, args):
    """Its kind, and what tells it from the others that the same code makes."""
    if event == "subprocess.Popen" and (verbs := _GIT_WRITES.intersection(args[1])):
        return "git", min(verbs)
    if event == "http.client.send" and bytes(args[1]).startswith((b"POST", b"PATCH")):
        return "forge", bytes(args[1]).split()[1].decode()
    if event == "os.rename":
        page = Path(args[1]).suffix == ".md"
        return ("forge", Path(args[1]).name) if page else ("state", "rename")
    if event == "open" and str(args[0]).endswith(".jsonl") and args[1] == "a":
        return "state", "append"
    if event == "os.remove" and str(args[0]).endswith(".json"):
        return "state", "remove"
    return None


def _place():
    frame, lines = sys._getframe(), []
    while frame := frame.f_back:
        module = frame.f_globals.get("__name__", "")
        if module.partition(".")[0] in _OURS:
            lines.append(f"{module}:{frame.f_lineno}")
    return digest(*lines)
