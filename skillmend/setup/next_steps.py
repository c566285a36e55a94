"""What is left for the user after init, and the advice that doctor shares."""

import shlex
from collections import Counter
from collections.abc import Sequence

from skillmend.output import as_typed
from skillmend.setup.agent_hooks import CLIENTS, CODEX, TRUST_IN_CODEX, agent_clis
from skillmend.setup.answers import Answers, ForgeName, Nightly
from skillmend.setup.plan import GENERATED_FILES, Plan, workflows_for
from skillmend_core.forge.github.api import LET_ACTIONS_PROPOSE
from skillmend_core.settings import FILE
from skillmend_core.system.git import Git
from skillmend_core.targets.target import Target
from skillmend_core.templates import count


def next_steps(plan: Plan, answers: Answers) -> list[str]:
    git, steps = plan.git, []
    ours = (FILE, *GENERATED_FILES, *(client.project_file for client in CLIENTS))
    if files := [name for name in ours if git.run("status", "--porcelain", "--", name)]:
        push = ", and push" if answers.forge == ForgeName.GITHUB else ""
        steps.append(
            f"Commit {shlex.join(files)} on {git.default_branch}{push}. "
            "Settings apply only once they are on the default branch."
        )
    if any(change.new and change.file.name == CODEX.file_name for change in plan.changes):
        steps.append(TRUST_IN_CODEX)
    if answers.model.lower() == "none":
        steps.append(choose_a_model(git))
    if answers.wants_workflows:
        steps += _for_actions(answers)
    if answers.workflow == Nightly.NONE:
        steps.append(start_a_schedule(git))
    return [*steps, f"To check the set-up, run {as_typed(git.root, 'doctor')}."]


def init_command(git: Git, *flags: str) -> str:
    return as_typed(git.root, "init", "--yes", *flags)


def choose_a_model(git: Git) -> str:
    clis = agent_clis()
    how = f"run {init_command(git, '--model', clis[0] if clis else 'claude')}"
    if not clis:
        how = f"install Claude Code and {how}, or do the same with codex or gemini"
    return f"With no model, only mechanical faults are fixed. To choose one, {how}."


def start_a_schedule(git: Git) -> str:
    return (
        f"To run every night, add the line that {as_typed(git.root, 'schedule', '--crontab')} "
        "prints to your crontab. For GitHub Actions, see `skillmend init --help`."
    )


def count_kinds(targets: Sequence[Target]) -> str:
    """Such as `3 skills, 1 instructions file`."""
    kinds = Counter(target.noun for target in targets)
    return ", ".join(count(number, noun) for noun, number in kinds.items())


def _for_actions(answers: Answers) -> list[str]:
    steps = []
    if keys := workflows_for(answers).keys:
        steps.append(f"Add the Actions secret {' or '.join(keys)}.")
    if answers.issues_repo:
        steps.append("Add the Actions secret SKILLMEND_TOKEN, a token for both repositories.")
    elif answers.workflow != Nightly.NONE:
        steps.append(LET_ACTIONS_PROPOSE)
    return steps
