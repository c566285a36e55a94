"""Each answer comes from its flag, else from the user at a terminal, else from what is there."""

from collections.abc import Callable, Mapping
from typing import Any

import click

from skillmend.output import progress
from skillmend.setup.agent_hooks import PRE_PUSH, STOP, agent_clis, team_hooks_in
from skillmend.setup.answers import (
    Answers,
    ForgeName,
    Nightly,
    installed_source,
    is_listed,
    likely_forge,
    names_forge,
)
from skillmend_core.errors import UsageError
from skillmend_core.forge.github.address import locate, repository_name
from skillmend_core.models.connect import open_model
from skillmend_core.settings import Settings, UserSettings
from skillmend_core.system.git import Git
from skillmend_core.templates import render


def present_answers(
    git: Git, settings: Settings, user: UserSettings, last: Answers | None
) -> Answers:
    """What the files say comes before what was answered last time."""
    forge = settings.forge if names_forge(git) else likely_forge(git)
    team = team_hooks_in(git.root)
    found = {
        "forge": forge,
        "issues_repo": settings.issues_repo,
        "model": user.model,
        "file_publicly": user.file_publicly,
        "hook": last is None or is_listed(git, user),
        "stop_hook": STOP.name in team,
        "pre_push_hook": PRE_PUSH.name in team,
    }
    return Answers.model_validate((vars(last) if last else {"source": installed_source()}) | found)


def complete_answers(
    git: Git, present: Answers, flags: Mapping[str, Any], *, first: bool, ask: bool
) -> Answers:
    """It asks only on the first run, and only what has no safe default. The rest have flags."""
    answers = present.model_copy(update=flags)
    if ask and first:
        is_chosen = "forge" in flags or names_forge(git)
        if answers.forge == ForgeName.GITHUB and not is_chosen:
            answers.forge = ForgeName(_ask("forge", answers.forge, ForgeName).lower())
        if answers.model == "none" and "model" not in flags:
            answers.model = _ask("model", answers.model, open_model)
    if answers.forge != ForgeName.GITHUB:
        answers.workflow = flags.get("workflow", Nightly.NONE)
        answers.review_workflow = flags.get("review_workflow", False)
    elif first and answers.source and "workflow" not in flags:
        answers.workflow = Nightly.SINGLE
    if "issues_repo" in flags and answers.forge != ForgeName.GITHUB:
        raise UsageError("--issues-repo needs --forge github: local issues stay in this clone.")
    _check(git, answers)
    return answers


def _ask(name: str, default: str, check: Callable[[str], object]) -> str:
    text = render(__package__, f"ask_{name}", clis=agent_clis())
    explanation, _, question = text.rstrip().rpartition("\n")
    progress(f"\n{explanation}")
    while True:
        answer = str(click.prompt(question, str(default), err=True)).strip()
        try:
            check(answer.lower())
            return answer
        except ValueError:
            progress("That is not one of the choices.")
        except UsageError as error:
            progress(str(error))


def _check(git: Git, answers: Answers) -> None:
    open_model(answers.model)
    if answers.forge == ForgeName.GITHUB:
        locate(git)
    elif answers.wants_workflows:
        raise UsageError("A workflow needs --forge github: a runner cannot see local issues.")
    if answers.issues_repo is not None:
        repository_name(answers.issues_repo, "--issues-repo")
