"""Git over https with the token alone. No ref, setting or file of the user's is written."""

import os
import time
from base64 import b64encode
from subprocess import CompletedProcess
from threading import Lock

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import OWN_PREFIX, rules
from skillmend_core.system.git import Git

_FETCH = (
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head"),
    *("--no-recurse-submodules", "--no-auto-maintenance"),
)
_PUSH = ("push", "--porcelain", "--no-follow-tags", "--no-signed", "--recurse-submodules=no")
_FETCHING = Lock()
READ_TRIES = 3
EXEMPT_OUR_BRANCHES = (
    "A rule requires signed commits on skillmend's branches, and its commits are not signed. "
    f"Exclude `{OWN_PREFIX}**/*` from that rule, in the repository's Settings > Rules."
)


class Remote:
    def __init__(self, git: Git, url: str, token: str | None, pause: float) -> None:
        self._git, self._url, self._pause = git, url, pause
        self._env = _environment(url, token) if token else {}

    def fetch(self, ref: str) -> str | None:
        if tip := self._tip(ref):
            with _FETCHING:
                # A shallow checkout, as in Actions, cannot tell where two branches part.
                if self._git.run("rev-parse", "--is-shallow-repository") == "true":
                    self._run(*_FETCH, "--unshallow", "--", self._url, tip)
                elif not self._has(tip):
                    self._run(*_FETCH, "--", self._url, tip)
        return tip

    def push(self, branch: str, commit: str, expected: str | None) -> None:
        ref = rules.branch_ref(branch)
        lease = f"--force-with-lease={ref}:{expected or ''}"
        done = self._git.call(*_PUSH, lease, "--", self._url, f"{commit}:{ref}", env=self._env)
        if not done.returncode or (tip := self._tip(ref)) == commit:
            return
        if tip != expected:
            raise rules.branch_moved(branch)
        cause = _cause(done)
        raise SkillmendError(f"The push to {branch} failed: {cause}. {_push_remedy(cause)}")

    def require_push(self) -> None:
        """GitHub checks the right before git finds that there is nothing to send."""
        probe = ("--dry-run", "--", self._url, "refs/skillmend/none/*:refs/skillmend/none/*")
        if (done := self._git.call(*_PUSH, *probe, env=self._env)).returncode:
            cause = _cause(done)
            raise SkillmendError(f"A push would fail: {cause}. {_push_remedy(cause)}")

    def _has(self, commit: str) -> bool:
        """A killed fetch can leave a commit without its files. Any doubt costs only a fetch."""
        walk = ("rev-list", "--quiet", "--objects", commit, "--not", "--all")
        return not self._git.call(*walk).returncode

    def tips(self, pattern: str) -> dict[str, str]:
        """Commits by ref. Git matches the pattern against the end of each name."""
        rows = self._run("ls-remote", "--", self._url, pattern).split("\n")
        return {ref: commit for commit, ref in (row.split("\t") for row in rows if row)}

    def _tip(self, ref: str) -> str | None:
        return self.tips(ref).get(ref)

    def _run(self, *args: str) -> str:
        for tried in range(READ_TRIES):
            time.sleep(tried * self._pause)
            if not (done := self._git.call(*args, env=self._env)).returncode:
                return done.stdout.decode(errors="surrogateescape")
        raise SkillmendError(
            f"Could not fetch from {self._url}: {_cause(done)}. "
            "Check the network, and that the token may read the repository's contents."
        )


def _push_remedy(cause: str) -> str:
    if "create or update workflow" in cause:
        return (
            "The default branch's workflows changed since this branch began, which the token "
            "may not push. Update the branch from its pull request's page, then run again."
        )
    if "verified signatures" in cause:
        return EXEMPT_OUR_BRANCHES
    if "remote rejected" in cause:
        return "Check the repository's branch rules and push protection."
    if "error: 403" in cause or "HTTP 403" in cause:
        return (
            "Give the token write access to contents. "
            "In a Claude Code Routine, allow unrestricted branch pushes."
        )
    return "Check the network and the token, then run again."


def _environment(url: str, token: str) -> dict[str, str]:
    """Other users can read a process's arguments, but not its environment."""
    secret = b64encode(f"x-access-token:{token}".encode()).decode()
    config = [
        # An empty value drops what is set elsewhere, such as the header of actions/checkout.
        (f"http.{url}.extraHeader", ""),
        (f"http.{url}.extraHeader", f"Authorization: Basic {secret}"),
        ("credential.helper", ""),
        # Git would take the header along to wherever it is sent.
        (f"http.{url}.followRedirects", "false"),
        (f"http.{url}.lowSpeedLimit", "1"),
        (f"http.{url}.lowSpeedTime", "120"),
        # The longest match wins, so a rule that turns https into ssh does not apply.
        (f"url.{url}.insteadOf", url),
        (f"url.{url}.pushInsteadOf", url),
    ]
    first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    env = {"GIT_CONFIG_COUNT": str(first + len(config)), "GIT_ASKPASS": "", "GIT_TRACE_REDACT": "1"}
    for index, (key, value) in enumerate(config, first):
        env |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return env


def _cause(done: CompletedProcess[bytes]) -> str:
    rejected = [line for line in done.stdout.splitlines() if line.startswith(b"!")]
    return " ".join(b" ".join([*rejected, done.stderr]).decode(errors="replace").split())
