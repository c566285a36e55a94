"""Which repository on which host, and the token that belongs to that host."""

import os
import re
import subprocess
from dataclasses import dataclass
from urllib.parse import urlsplit

from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.system.git import Git

_CLOUD_TOKENS = ("GH_TOKEN", "GITHUB_TOKEN")
_ENTERPRISE_TOKENS = ("GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN")
_HOST = r"(?P<host>[\w.-]+|\[[0-9a-f:]+\])"
_URL = re.compile(rf"(?P<scheme>[a-z+]+)://(?:[^/]*@)?{_HOST}(?P<port>:\d+)?/(?P<path>.+)", re.I)
_SCP = re.compile(rf"(?:[^/@]+@)?{_HOST}:/?(?P<path>[^/].*)", re.I)
# In a Claude Code Routine, origin is a proxy to github.com that holds the credentials itself.
_ROUTINE = re.compile(r"http://local_proxy@127\.0\.0\.1:\d+/git/(?P<path>[^/]+/[^/]+)/?")


@dataclass(frozen=True)
class Address:
    api_url: str
    repository: str
    # The address through which git must fetch and push, if it cannot reach the host itself.
    git_proxy: str | None = None

    @property
    def host(self) -> str:
        """As `gh` names it."""
        host = urlsplit(self.api_url).hostname or ""
        return host.removeprefix("api.") if _is_cloud(host) else host

    @property
    def loopback(self) -> bool:
        return self.host in ("127.0.0.1", "::1", "localhost")


def locate(git: Git) -> Address:
    origin = parse_remote(git.origin_url() or "")
    api_url = os.environ.get("GITHUB_API_URL") or (origin and origin.api_url)
    # A workflow may check out another repository than its own.
    repository = origin.repository if origin else os.environ.get("GITHUB_REPOSITORY")
    if not api_url or not repository:
        # The remote's address may hold a password, so it is not shown.
        raise UsageError(
            "The remote `origin` does not name a GitHub repository. Point it at one, "
            "or set GITHUB_API_URL and GITHUB_REPOSITORY."
        )
    name = repository_name(repository, "GITHUB_REPOSITORY")
    address = Address(api_url.rstrip("/"), name, origin.git_proxy if origin else None)
    shaped = re.fullmatch(rf"(https?)://{_HOST}(:\d{{1,5}})?(/[\w/.-]*)?", api_url, re.I)
    if not shaped or not (shaped[1] == "https" or address.loopback):
        raise UsageError(
            "The token is only sent over https. Use an https or ssh address for `origin`, "
            "or set GITHUB_API_URL to one such as https://api.github.com."
        )
    return address


def parse_remote(url: str) -> Address | None:
    found = _ROUTINE.fullmatch(url) or _URL.fullmatch(url) or _SCP.fullmatch(url)
    if not found:
        return None
    repository = found["path"].rstrip("/").removesuffix(".git")
    if not _is_repository_name(repository):
        return None
    if found.re is _ROUTINE:
        return Address("https://api.github.com", repository, git_proxy=url)
    host, scheme = found["host"].lower(), found.groupdict().get("scheme", "ssh").lower()
    if _is_cloud(host):
        return Address(f"https://api.{re.sub(r'^(ssh|www)[.]', '', host)}", repository)
    if scheme in ("http", "https"):
        return Address(f"{scheme}://{host}{found['port'] or ''}/api/v3", repository)
    return Address(f"https://{host}/api/v3", repository)


def repository_name(name: str, source: str) -> str:
    if not _is_repository_name(name):
        raise UsageError(f"{source} is {name!r}. Write it as owner/name.")
    return name


def find_token(address: Address) -> str:
    names: tuple[str, ...] = _CLOUD_TOKENS if _is_cloud(address.host) else _ENTERPRISE_TOKENS
    # A runner's token is issued by the host that the runner names, whichever that is.
    on_runner = os.environ.get("GITHUB_ACTIONS") == "true"
    if os.environ.get("GITHUB_API_URL") and (on_runner or address.loopback):
        names += _CLOUD_TOKENS
    values = (os.environ.get(name, "").strip() for name in names)
    token = next(filter(None, values), "") or _ask_gh(address.host)
    if not token:
        raise SkillmendError(
            f"There is no token for {address.host}. Set {names[0]}, or run `gh auth login`. "
            "If that host is an ssh alias, set GITHUB_API_URL."
        )
    # The HTTP library would quote a malformed token in its error.
    if not re.fullmatch(r"[!-~]+", token):
        raise UsageError(f"The token holds a space or an odd character. Set {names[0]} again.")
    return token


def _ask_gh(host: str) -> str:
    # In a codespace, gh answers with GITHUB_TOKEN for any host.
    env = {name: value for name, value in os.environ.items() if name not in _CLOUD_TOKENS}
    command = ["gh", "auth", "token", "--hostname", host]
    try:
        done = subprocess.run(
            command, input="", capture_output=True, text=True, env=env, timeout=30
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.strip()


def _is_cloud(host: str) -> bool:
    return host == "github.com" or host.endswith((".github.com", ".ghe.com"))


def _is_repository_name(name: str) -> bool:
    return bool(re.fullmatch(r"[\w-][\w.-]*/(?!\.+$)[\w.-]+", name, re.ASCII))
