"""Turn a provider's failure into an error that names its remedy."""

import os
import re
from http import HTTPStatus

from skillmend_core.errors import ModelUnavailable, QuestionRefused, SkillmendError
from skillmend_core.system.environment import is_secret

# Long enough for a reasoning model's longest answer.
TIMEOUT_SECONDS = 600

_LOGGED_OUT = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600))
_REJECTED = (HTTPStatus.BAD_REQUEST, HTTPStatus.UNPROCESSABLE_ENTITY)
# The CLIs often give no status, and providers use 400 and 429 for several causes.
_SAYS_LOGGED_OUT = re.compile("not logged in|missing environment variable|API key not valid", re.I)
_SAYS_NO_CREDIT = re.compile(
    r"credit balance|insufficient.(quota|credit|funds|balance)|(usage|spend(ing)?|billing).(hard.)?"
    r"limit|hit your \w* ?limit|quota exceeded\. check your plan",
    re.I,
)
_SAYS_BUSY = re.compile("overloaded|high demand|at capacity|rate.limit", re.I)
_SAYS_DECLINED = re.compile(
    "usage polic|content.(filter|policy|management)|flagged|(due to|for) (safety|recitation)"
    "|too long|context.(window|length|size)",
    re.I,
)
_ESCAPES = re.compile(r"\x1b\[[0-9;]*\w|[\x00-\x1f\x7f-\x9f]")
_SHOWN_CHARACTERS = 300
_SHORTEST_SECRET = 8


class Declined(QuestionRefused):
    """The model or its provider will not answer this question."""

    def __init__(self, model: str, said: str, tokens: int = 0, cost_usd: float | None = None):
        super().__init__(
            f"{model} refused a question ({_shown(said)}). Reword or shorten the issue, "
            "or choose another model with --model."
        )
        self.said = _shown(said)
        self.tokens = tokens
        self.cost_usd = cost_usd


class Rejected(Declined):
    """A bad request for an unknown reason, which may be this question or the whole account."""


class Busy(ModelUnavailable):
    """The provider is overloaded or limits our rate, which usually passes."""


def failure(model: str, status: int | None, said: str, login: str) -> SkillmendError:
    """`status` is the HTTP status, where it is known, and `login` tells how to log in."""
    shown = _shown(said)
    if status == HTTPStatus.PAYMENT_REQUIRED or _SAYS_NO_CREDIT.search(said):
        return ModelUnavailable(
            f"{model} has no credit or quota left ({shown}). Add credit or wait for the limit to "
            "reset, or choose another model with --model."
        )
    if status in _LOGGED_OUT or _SAYS_LOGGED_OUT.search(said):
        return ModelUnavailable(f"{model} is not logged in ({shown}). {login}")
    if status in _BUSY or _SAYS_BUSY.search(said):
        return Busy(
            f"{model} is overloaded or rate-limited ({shown}). Run again later, "
            "or choose another model with --model."
        )
    if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _SAYS_DECLINED.search(said):
        return Declined(model, said)
    if status in _REJECTED:
        return Rejected(model, said)
    return ModelUnavailable(
        f"{model} gave no answer ({shown}). Check the model's name and the network, and that its "
        "program is up to date. Then run again, or choose another model with --model."
    )


def too_slow(model: str, seconds: float) -> ModelUnavailable:
    return ModelUnavailable(
        f"{model} gave no answer in {seconds:g} seconds. Check the network and run again, "
        "or choose another model with --model."
    )


def _shown(said: str) -> str:
    """Some servers repeat the key that they refuse."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and is_secret(name, value):
            said = said.replace(value, f"${name}")
    return " ".join(_ESCAPES.sub(" ", said).split())[:_SHOWN_CHARACTERS] or "it said nothing"
