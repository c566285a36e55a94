"""Each answer comes from its flag, else from the user at a terminal, else from what is there."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any

import typer

from skillmend.output import progress
from skillmend.setup import claude_settings
from skillmend.setup.answers import (
    Answers,
    ForgeName,
    Nightly,
    agent_clis,
    installed_source,
    is_listed,
    likely_forge,
)
from skillmend.setup.files import read
from skillmend_core.errors import UsageError
from skillmend_core.forge.github.address import locate, repository_name
from skillmend_core.models.connect import open_model
from skillmend_core.settings import Settings, UserSettings
from skillmend_core.system.git import Git

QUESTIONS = {
    "forge": "Where do issues and pull requests go?",
    "model": "Which model may read redacted excerpts of your logs?",
    "hook": "Look for findings whenever a Claude Code session ends?",
    "stop_hook": "Check changed skills before the agent stops?",
    "pre_push_hook": "Refuse pushes until they pass the checks and the review?",
    "workflow": "A nightly workflow? matrix has a job for each skill.",
    "review_workflow": "A workflow that reviews pull requests which touch skills?",
    "source": "Where does a workflow find skillmend? OWNER/NAME@COMMIT or ./FOLDER",
}


def present_answers(
    git: Git, settings: Settings, user: UserSettings, last: Answers | None
) -> Answers:
    """What the files say comes before what was answered last time."""
    forge = settings.forge if "forge" in settings.model_fields_set else likely_forge(git)
    file = git.root / claude_settings.PROJECT_FILE
    team = claude_settings.parse(file, read(file))
    found = {
        "forge": forge,
        "issues_repo": settings.issues_repo,
        "model": user.model,
        "file_publicly": user.file_publicly,
        "hook": last is None or is_listed(git, user),
        "stop_hook": bool(claude_settings.entries(team, claude_settings.STOP)),
        "pre_push_hook": bool(claude_settings.entries(team, claude_settings.PRE_PUSH)),
    }
    return Answers.model_validate((vars(last) if last else {"source": installed_source()}) | found)


def settle(
    git: Git, present: Answers, flags: Mapping[str, Any], *, first: bool, ask: bool
) -> Answers:
    answers = present.model_copy(update=flags)
    for name in (name for name in QUESTIONS if name not in flags):
        on_github = answers.forge == ForgeName.GITHUB
        if name == "workflow" and first and on_github and answers.source:
            answers.workflow = Nightly.SINGLE
        if name in ("workflow", "review_workflow") and not on_github:
            setattr(answers, name, Answers.model_fields[name].default)
        elif ask and (name != "source" or answers.wants_workflows):
            setattr(answers, name, _ask(name, getattr(answers, name)))
    if "issues_repo" in flags and answers.forge != ForgeName.GITHUB:
        raise UsageError("--issues-repo needs --forge github: local issues stay in this clone.")
    _check(git, answers)
    return answers


def _ask(name: str, default: Any) -> Any:
    question = QUESTIONS[name]
    if isinstance(default, bool):
        return typer.confirm(question, default, err=True)
    if name == "model":
        question += f" ({', '.join([*agent_clis(), 'api:PROVIDER:NAME', 'none'])})"
    elif isinstance(default, StrEnum):
        question += f" ({', '.join(type(default))})"
    while True:
        answer = typer.prompt(question, str(default) or None, err=True).strip()
        try:
            if name == "model":
                open_model(answer)
            return type(default)(answer.lower()) if isinstance(default, StrEnum) else answer
        except (ValueError, UsageError):
            progress("That is not one of the choices.")


def _check(git: Git, answers: Answers) -> None:
    open_model(answers.model)
    if answers.forge == ForgeName.GITHUB:
        locate(git)
    elif answers.wants_workflows:
        raise UsageError("A workflow needs --forge github: local issues vanish with the runner.")
    if answers.issues_repo is not None:
        repository_name(answers.issues_repo, "--issues-repo")
