"""From a provider's failure to an error with its remedy."""

import os
import re
from http import HTTPStatus

from skillmend_core.errors import ModelUnavailable, SkillmendError
from skillmend_core.system.environment import is_secret

# Long enough for a reasoning model's longest answer.
TIMEOUT_SECONDS = 600

_LOGGED_OUT = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
# Claude Code and Codex give no status for these, and Google gives 400.
_SAYS_LOGGED_OUT = re.compile("not logged in|missing environment variable|API key not valid", re.I)
_THIS_QUESTION = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
_ESCAPES = re.compile(r"\x1b\[[0-9;]*\w|[\x00-\x1f\x7f-\x9f]")
_SHOWN_CHARACTERS = 300
_SHORTEST_SECRET = 8


def failure(model: str, status: int | None, said: str, login: str) -> SkillmendError:
    """`status` is the HTTP status, where it is known, and `login` tells how to log in."""
    said = _shown(said)
    if status in _LOGGED_OUT or _SAYS_LOGGED_OUT.search(said):
        return ModelUnavailable(f"{model} is not logged in ({said}). {login}")
    if status in _THIS_QUESTION:
        return SkillmendError(
            f"{model} refused a question ({said}). Mend that, or choose another with --model."
        )
    return ModelUnavailable(
        f"{model} gave no answer ({said}). Check the model's name and the network, and that its "
        "program is up to date. Then run again, or choose another with --model."
    )


def too_slow(model: str, seconds: float) -> ModelUnavailable:
    return ModelUnavailable(
        f"{model} gave no answer in {seconds:g} seconds. Check the network and run again, "
        "or choose another with --model."
    )


def _shown(said: str) -> str:
    """Some servers repeat the key that they refuse."""
    for name, value in os.environ.items():
        if len(value) >= _SHORTEST_SECRET and is_secret(name, value):
            said = said.replace(value, f"${name}")
    return " ".join(_ESCAPES.sub(" ", said).split())[:_SHOWN_CHARACTERS] or "it said nothing"
