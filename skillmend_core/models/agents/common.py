"""What the agents under test share."""

from collections.abc import Callable

from skillmend_core.errors import SkillmendError
from skillmend_core.models.failures import Busy, Declined
from skillmend_core.sandbox.agent import MAX_STEPS, RUN_SECONDS, Assignment, RunFailed, Transcript
from skillmend_core.templates import render

TOO_MANY_STEPS = f"it took over {MAX_STEPS} steps"
TOO_SLOW = f"it took over {RUN_SECONDS} seconds"


class NotStarted(Exception):
    """The model's first request failed, so the agent has not changed the task."""

    def __init__(self, cause: SkillmendError) -> None:
        self.cause = cause


def with_seen_model(run: Callable[[str], Transcript], seen: str) -> Transcript:
    """Run with the model that the trouble was seen with, or the user's own ("") if it is gone."""
    try:
        return run(seen)
    except NotStarted as error:
        if seen and not isinstance(error.cause, Busy):
            return with_seen_model(run, "")
        raise error.cause from None


def unfinished(agent: str, why: str, tokens: int = 0, cost_usd: float | None = None) -> RunFailed:
    return RunFailed(
        f"{agent} did not finish a task, because {why}. The task says nothing about the text "
        "under test. Run again, or choose another model with --model.",
        tokens,
        cost_usd,
    )


def model_failed(
    cause: SkillmendError, *, started: bool, tokens: int, cost_usd: float | None = None
) -> Exception:
    """The error for a run in which a request to the model failed."""
    if isinstance(cause, Declined):
        cause = RunFailed(str(cause))
    cause.tokens, cause.cost_usd = tokens, cost_usd
    return cause if started else NotStarted(cause)


def request_with_target(assignment: Assignment) -> str:
    """For an agent that cannot install this kind of target: its text, and then the request."""
    text = assignment.main_file.read_text("utf-8-sig", errors="replace")
    return render(__package__, "request", assignment=assignment, text=text)
