"""From what `--model` says to a model."""

from pathlib import Path

from skillmend_core.errors import NoModel, UsageError
from skillmend_core.models import A, Model, Question, Reply


class _Nobody:
    name = "none"
    family = "none"

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        raise NoModel("This needs a model. Choose one with --model.")


def open_model(spec: str, *, handoff_folder: Path | None = None) -> Model:
    match spec.strip().split(":", 1):
        case ["none"]:
            return _Nobody()
        case ["handoff"]:
            from skillmend_core.models.handoff import HandoffModel

            return HandoffModel(handoff_folder)
        case ["claude", *name] if all(name):
            from skillmend_core.models.claude import Claude

            return Claude(*name)
    raise UsageError(
        f"There is no model {spec!r}. Use none, handoff, claude, codex or gemini "
        "(the last three also as claude:NAME), or api:PROVIDER:NAME."
    )
