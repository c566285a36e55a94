"""The sandbox on Linux."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skillmend_core.sandbox import COMMAND_SECONDS, CommandResult, TaskFolder
from skillmend_core.sandbox.process import SHELL, run_limited

INSTALL = "Install bubblewrap, for example with `sudo apt-get install bubblewrap`."
REPAIR = (
    "bubblewrap needs user namespaces. On Ubuntu 24.04, allow them with "
    "`sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0`. "
    "In a container, use a seccomp profile that allows them."
)
# Most of /etc is left out, since it holds the machine's names and keys.
_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/openssl.cnf"),
)
# Container images often keep the project here.
_HIDDEN = ("/usr/src", "/usr/local/src", "/usr/local/etc")


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    name = "bubblewrap"

    def run(
        self,
        script: str,
        folder: TaskFolder,
        *,
        seconds: float = COMMAND_SECONDS,
        variables: Mapping[str, str] | None = None,
    ) -> CommandResult:
        command = [self.program, "--unshare-all", "--unshare-user", "--die-with-parent"]
        command += ["--new-session", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000"]
        command += ["--hostname", "localhost", *_mounts(folder), "--chdir", str(folder.work)]
        for name, value in (variables or {}).items():
            command += ["--setenv", name, value]
        return run_limited([*command, "--", *SHELL], script, folder, folder.environment, seconds)


def _mounts(folder: TaskFolder) -> list[str]:
    mounts = [word for path in _SYSTEM for word in ("--ro-bind-try", path, path)]
    in_memory = [path for path in _HIDDEN if Path(path).is_dir()]
    mounts += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    mounts += ["--bind", str(folder.tmp), "/tmp", "--bind", str(folder.tmp), "/dev/shm"]
    if folder.root.is_relative_to("/tmp"):
        # A mount point cannot be swapped for a symlink, which the next call's mounts would follow.
        in_memory.append(str(Path(*folder.root.parts[:3])))
    mounts += [word for path in in_memory for word in ("--tmpfs", path)]
    for option, path in (
        ("--bind", folder.home),
        ("--ro-bind", folder.bin),
        ("--ro-bind", folder.plugin),
    ):
        mounts += [option, str(path), str(path)]
    # Only what is in the task's folder is measured, so nothing else may be written.
    return [*mounts, *(w for path in (*in_memory, "/dev", "/") for w in ("--remount-ro", path))]
