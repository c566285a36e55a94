"""Find this machine's sandbox, and try it on canaries before anything is trusted to it."""

import select
import shutil
import socket
import sys
from functools import cache
from pathlib import Path
from secrets import token_hex
from shlex import quote
from tempfile import TemporaryDirectory

from skillmend_core.sandbox import (
    BrokenSandbox,
    NoSandbox,
    Sandbox,
    bubblewrap,
    runtime,
    temporary_folder,
)
from skillmend_core.system import home
from skillmend_core.templates import brief


def open_sandbox() -> Sandbox:
    """A sandbox that has passed its probe in this process. Raises `NoSandbox` with the remedy."""
    if sys.platform not in ("linux", "darwin"):
        raise NoSandbox("There is no sandbox for this system. Use Linux, macOS or WSL 2.")
    on_linux = sys.platform == "linux"
    kind = bubblewrap if on_linux else runtime
    if not (program := shutil.which("bwrap" if on_linux else "srt")):
        raise NoSandbox(f"No sandbox is installed. {kind.INSTALL}")
    sandbox = bubblewrap.Bubblewrap(program) if on_linux else runtime.SandboxRuntime(program)
    if fault := probe(sandbox):
        raise BrokenSandbox(f"The sandbox, {sandbox.name}, {fault}. {kind.REPAIR}")
    return sandbox


@cache
def probe(sandbox: Sandbox) -> str:
    """What is wrong with the sandbox, or nothing."""
    secret = token_hex(8)
    with (
        temporary_folder() as folder,
        TemporaryDirectory(dir=home.cache_folder("probe")) as in_home,
        TemporaryDirectory() as elsewhere,
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        places = [Path(in_home), Path(elsewhere), folder.plugin]
        for place in places[:2]:
            (place / "canary").write_text(secret)
        lines = [f"cat {quote(str(p))}/canary; echo > {quote(str(p))}/written" for p in places]
        lines += [
            f"(echo > /dev/{name}/127.0.0.1/{listener.getsockname()[1]})"
            for name, listener in (("tcp", tcp), ("udp", udp))
        ]
        try:
            result = sandbox.run("\n".join([*lines, "echo > ran"]), folder, seconds=30)
        except OSError as error:
            return f"does not start ({error.strerror})"
        said = brief(" ".join(result.output.split()), 200)
        faults = {
            "lets a command read the user's files": secret in result.output,
            "lets a command write outside its folder": any(
                (place / "written").exists() for place in places
            ),
            "lets a command reach the network": bool(select.select([tcp, udp], [], [], 0)[0]),
            f"does not start ({said})": not (folder.work / "ran").exists(),
        }
    return next(filter(faults.get, faults), "")
