"""Failures that the user can act on. Each message names the cause and the remedy."""


class SkillmendError(Exception):
    """Something could not be done or checked. It is never a verdict."""

    exit_code = 3
    # What a model had used up before it failed.
    tokens = 0
    cost_usd: float | None = None


class UsageError(SkillmendError):
    """The arguments, the settings or an input file are wrong."""

    exit_code = 2


class LeakError(SkillmendError):
    """The publisher refused a text. The message never holds what leaked."""


class ModelUnavailable(SkillmendError):
    """The model answers nothing for now: logged out, not installed, or out of reach."""


class FailedControls(ModelUnavailable):
    """The model got a control question wrong, so its answers in that role do not count."""


class QuestionRefused(SkillmendError):
    """One question gets no answer: the model declined it, or it is too long. Others can go on."""


class LimitReached(SkillmendError):
    """The night's calls, tokens, spend or time ran out."""


class NoModel(SkillmendError):
    """A question came up under `--model none`. Work that waits for this is no error."""


class AnswerPending(SkillmendError):
    """A handoff question was written, and has no answer yet."""

    exit_code = 75
