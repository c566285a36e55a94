"""The sandbox on macOS: Anthropic's sandbox-runtime, which drives the system's Seatbelt."""

import json
import os
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skillmend_core.sandbox import COMMAND_SECONDS, CommandResult, TaskFolder
from skillmend_core.sandbox.process import SHELL, run_limited
from skillmend_core.system.home import write_whole

INSTALL = "Install sandbox-runtime with `npm install -g @anthropic-ai/sandbox-runtime`."
REPAIR = f"It needs Node 20.11 or later, and cannot run inside another sandbox. {INSTALL}"
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64", "/dev", "/etc/alternatives", "/System/Library"),
    *("/Library/Developer", "/Applications/Xcode.app", "/private/var/select"),
    *(f"/opt/homebrew/{name}" for name in ("bin", "lib", "opt", "Cellar")),
)


@dataclass(frozen=True)
class SandboxRuntime:
    program: str
    name = "sandbox-runtime"

    def run(
        self,
        script: str,
        folder: TaskFolder,
        *,
        seconds: float = COMMAND_SECONDS,
        variables: Mapping[str, str] | None = None,
    ) -> CommandResult:
        package = Path(self.program).resolve().parent.parent
        readable = [
            *map(Path, _SYSTEM),
            package,
            folder.home,
            folder.tmp,
            folder.bin,
            folder.plugin,
        ]
        files = {
            "denyRead": ["/"],
            "allowRead": [str(path) for path in readable if path.exists()],
            "allowWrite": [str(folder.home), str(folder.tmp)],
            "denyWrite": [],
            "allowGitConfig": True,
        }
        network: dict[str, list[str]] = {"allowedDomains": [], "deniedDomains": []}
        settings = folder.root / "srt.json"
        write_whole(settings, json.dumps({"network": network, "filesystem": files}))
        inside = {**folder.environment, "TMPDIR": str(folder.tmp), **(variables or {})}
        shell = ["/usr/bin/env", "-i", *(f"{k}={v}" for k, v in inside.items()), *SHELL]
        line = f"cd {shlex.quote(str(folder.work))} && {shlex.join(shell)}"
        # The stand-ins must not be on the PATH of srt itself, which runs outside the sandbox.
        outside = {"PATH": os.environ.get("PATH", os.defpath), "HOME": str(folder.root)}
        command = [self.program, "--settings", str(settings), "-c", line]
        return run_limited(command, script, folder, outside, seconds)
