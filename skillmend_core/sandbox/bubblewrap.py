"""The sandbox on Linux."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skillmend_core.sandbox import COMMAND_SECONDS, Result, TaskFolder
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
    ) -> Result:
        command = [self.program, "--unshare-all", "--unshare-user", "--die-with-parent"]
        command += ["--new-session", "--cap-drop", "ALL", "--uid", "1000", "--gid", "1000"]
        command += ["--hostname", "localhost", *_mounts(folder), "--chdir", str(folder.work)]
        for name, value in (variables or {}).items():
            command += ["--setenv", name, value]
        return run_limited([*command, "--", *SHELL], script, folder.environment, seconds, _count)


def _mounts(folder: TaskFolder) -> list[str]:
    mounts = [word for path in _SYSTEM for word in ("--ro-bind-try", path, path)]
    mounts += [word for path in _HIDDEN if Path(path).is_dir() for word in ("--tmpfs", path)]
    mounts += ["--proc", "/proc", "--remount-ro", "/proc", "--dev", "/dev"]
    mounts += ["--bind", str(folder.tmp), "/tmp"]
    if folder.root.is_relative_to("/tmp"):
        # A mount point cannot be swapped for a symlink, which the next call's mounts would follow.
        mounts += ["--tmpfs", str(Path(*folder.root.parts[:3]))]
    for option, path in (
        ("--bind", folder.home),
        ("--ro-bind", folder.bin),
        ("--ro-bind", folder.plugin),
    ):
        mounts += [option, str(path), str(path)]
    return [*mounts, "--remount-ro", "/"]


def _count(pid: int) -> int:
    """The processes in the sandbox's own /proc. `ulimit -u` does not bind root."""
    try:
        first = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]
        inside = Path(f"/proc/{first}/root/proc")
        # Until the mounts are made, that is still the machine's /proc.
        if inside.stat().st_dev == Path("/proc").stat().st_dev:
            return 0
        return sum(entry.name.isdigit() for entry in inside.iterdir())
    except (OSError, IndexError):
        return 0
