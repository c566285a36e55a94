"""Requests to GitHub: one at a time, with bounded waits, and no write that could land twice."""

import time
from collections.abc import Callable, Mapping
from http import HTTPStatus
from json import JSONDecodeError
from threading import RLock
from typing import TypeVar

from github import Auth, Github, GithubException
from requests.exceptions import InvalidJSONError, RequestException
from urllib3 import Retry

from skillmend_core.errors import SkillmendError
from skillmend_core.forge.github.address import Address

T = TypeVar("T")

PAGE = 100
TIMEOUT_SECONDS = 30
# All the waiting in one run.
RATE_LIMIT_SECONDS = 300
RATE_LIMIT_TRIES = 4

LET_ACTIONS_PROPOSE = (
    'Turn on "Allow GitHub Actions to create and approve pull requests" '
    "in the repository's Settings > Actions > General, or use an app's token."
)
_REMEDIES = {
    "not permitted to create": LET_ACTIONS_PROPOSE,
    "issues are disabled": "Turn on Issues in the repository's settings, or set issues_repo.",
    "issues has been disabled": "Turn on Issues in the repository's settings, or set issues_repo.",
    "saml": "Authorise the token for the organisation's single sign-on.",
    "archived": "Unarchive the repository.",
    "is locked": "Unlock the conversation.",
    "must have push access": "Use a maintainer's token, or that of GitHub Actions.",
    "too long": "Shorten the text.",
    "already exists": "Run again to pick it up.",
    "no commits between": "Push a change first.",
    "head invalid": "There is no such branch. Push it first.",
}
_REMEDY_BY_STATUS = {
    401: "The token is wrong or has expired. Set a new one, or run `gh auth login`.",
    403: "Give the token write access to contents, issues and pull requests.",
    404: "Check the name or number, and that the token has access to the repository.",
    410: "It was deleted. Check the number.",
}


class RequestRefused(SkillmendError):
    """GitHub said no, so nothing was written."""

    def __init__(self, doing: str, status: int, reason: str) -> None:
        known = (remedy for words, remedy in _REMEDIES.items() if words in reason.lower())
        remedy = next(known, _REMEDY_BY_STATUS.get(status, "Mend that, then run again."))
        super().__init__(f"GitHub refused to {doing} ({status}: {reason}). {remedy}")
        self.status, self.reason = status, reason


class UnknownOutcome(SkillmendError):
    """A write may or may not have taken effect."""


class GitHubApi:
    def __init__(self, address: Address, token: str) -> None:
        self._host = address.host
        self.pause = 0 if address.loopback else 1
        # PyGithub's connection holds one request at a time, and GitHub asks for no more.
        self._lock = RLock()
        self._waited = self._limited_until = 0.0
        self.client = Github(
            base_url=address.api_url,
            auth=Auth.Token(token),
            user_agent="skillmend",
            per_page=PAGE,
            timeout=TIMEOUT_SECONDS,
            lazy=True,
            seconds_between_requests=None,
            seconds_between_writes=self.pause,
            # PyGithub's own policy sends a POST again.
            retry=Retry(
                total=3,
                other=0,
                allowed_methods={"GET"},
                status_forcelist=range(500, 600),
                backoff_factor=self.pause,
                raise_on_status=False,
                respect_retry_after_header=False,
            ),
        )
        # PyGithub takes a redirected write, or a proxy's page, for success. This sees each answer.
        self.client.requester.DEBUG_ON_RESPONSE = _require_json  # type: ignore[method-assign]

    def call(self, doing: str, request: Callable[[], T]) -> T:
        """PyGithub's objects load on first use, so `request` must return plain values."""
        with self._lock:
            for _ in range(RATE_LIMIT_TRIES):
                self._wait_for_quota(doing)
                try:
                    return request()
                except GithubException as error:
                    if (wait := _rate_limit_wait(error)) is None:
                        raise self._failure(doing, error) from error
                    self._limited_until = time.time() + wait
                # PyGithub raises RuntimeError for a redirect to another host.
                except (RequestException, JSONDecodeError, RuntimeError) as error:
                    raise UnknownOutcome(
                        f"Could not {doing}: no proper answer from {self._host} "
                        f"({type(error).__name__}). Check the network and proxy, then run again."
                    ) from error
            raise self._used_up(doing)

    def write(self, doing: str, request: Callable[[], T], look: Callable[[], T | None]) -> T:
        """When no answer comes, `look` gives what the write made, if it took effect."""
        with self._lock:
            try:
                return self.call(doing, request)
            except UnknownOutcome:
                time.sleep(2 * self.pause)
                if made := self.call(doing, look):
                    return made
                raise

    def _wait_for_quota(self, doing: str) -> None:
        """GitHub may ban a token that goes on sending while it is limited."""
        if (wait := self._limited_until - time.time()) > 0:
            if self._waited + wait > RATE_LIMIT_SECONDS:
                raise self._used_up(doing)
            self._waited += wait
            time.sleep(wait)

    def _used_up(self, doing: str) -> SkillmendError:
        minutes = max(self._limited_until - time.time(), 0) // 60 + 1
        return SkillmendError(
            f"Could not {doing}: GitHub's rate limit is used up. Run again in {minutes:.0f} min."
        )

    def _failure(self, doing: str, error: GithubException) -> SkillmendError:
        if error.status >= 500:
            return UnknownOutcome(
                f"Could not {doing}: {self._host} failed ({error.status}). Run again."
            )
        return RequestRefused(doing, error.status, _reason(error))


def _require_json(statusCode: int, responseHeader: Mapping[str, object], data: str) -> None:
    proper = statusCode == HTTPStatus.NO_CONTENT or data.lstrip().startswith(("{", "["))
    if statusCode < 400 and (statusCode >= 300 or not proper):
        raise InvalidJSONError


def _reason(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = [
        fault.get("message") or f"{fault.get('field')} {fault.get('code')}"
        if isinstance(fault, dict)
        else str(fault)
        for fault in data.get("errors") or ()
    ]
    return ": ".join([data.get("message") or "no reason given", *details]).rstrip(".")


def _rate_limit_wait(error: GithubException) -> float | None:
    headers = error.headers or {}
    limited = "retry-after" in headers or "rate limit" in _reason(error).lower()
    if not (error.status == 429 or (error.status == 403 and limited)):
        return None
    after, reset = str(headers.get("retry-after")), str(headers.get("x-ratelimit-reset"))
    if after.isdecimal():
        return int(after)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return int(reset) + 1 - time.time()
    return 60
