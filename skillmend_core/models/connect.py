"""Open the model that `--model` names."""

from importlib.util import find_spec

from skillmend_core.errors import NoModel, UsageError
from skillmend_core.models import A, Model, Question, Reply
from skillmend_core.models.claude import Claude
from skillmend_core.models.codex import Codex
from skillmend_core.models.gemini import Gemini
from skillmend_core.models.handoff import HandoffModel

_CLIS = {cli.program: cli for cli in (Claude, Codex, Gemini)}


class _Nobody:
    name = "none"
    family = "none"

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        raise NoModel("This needs a model. Choose one with --model.")


def open_model(spec: str) -> Model:
    kind, *rest = (part.strip() for part in spec.split(":"))
    match kind.lower(), rest:
        case "none", []:
            return _Nobody()
        case "handoff", []:
            return HandoffModel()
        case program, name if program in _CLIS and all(name):
            return _CLIS[program](":".join(name))
        case "api", [provider, *name] if name and all(rest):
            return _open_api(provider.lower(), ":".join(name))
    raise UsageError(
        f"There is no model {spec!r}. Use none, handoff, claude, codex or gemini "
        "(the last three also as claude:NAME), or api:PROVIDER:NAME."
    )


def check_login(model: Model) -> None:
    """Raise `ModelUnavailable`, with the remedy, if the model is not installed or has no login.

    It asks no question and costs nothing, so it cannot tell that a key was revoked.
    """
    if hasattr(model, "check_login"):
        model.check_login()


def _open_api(provider: str, name: str) -> Model:
    if not find_spec("pydantic_ai"):
        raise UsageError("The api: models need an extra. Install skillmend as 'skillmend[api]'.")
    from skillmend_core.models.api import Api

    return Api(provider, name)
