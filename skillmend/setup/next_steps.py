"""What is left for the user after init."""

import shlex

from skillmend.setup.answers import Answers, ForgeName, Nightly, agent_clis
from skillmend.setup.claude_settings import PROJECT_FILE
from skillmend.setup.plan import WHOLE_FILES, workflows_for
from skillmend_core.forge.github.api import LET_ACTIONS_PROPOSE
from skillmend_core.settings import FILE
from skillmend_core.system.git import Git


def next_steps(git: Git, answers: Answers) -> list[str]:
    on_github = answers.forge == ForgeName.GITHUB
    steps = []
    ours = (FILE, *WHOLE_FILES, PROJECT_FILE)
    if files := [name for name in ours if git.run("status", "--porcelain", "--", name)]:
        push = ", and push" if on_github else ""
        steps.append(
            f"Commit {shlex.join(files)} on {git.default_branch}{push}. "
            "Settings count only once they are on the default branch."
        )
    if answers.model.lower() == "none":
        model = next(iter(agent_clis()), "MODEL")
        steps.append(
            f"To mend more than mechanical findings, run `skillmend init --model {model}`."
        )
    if answers.wants_workflows:
        steps += _for_actions(answers)
    if answers.workflow == Nightly.NONE:
        workflow = " For Actions, run `skillmend init --workflow single --source SOURCE`."
        steps.append(
            f"For nights on this machine, run `skillmend schedule`.{workflow if on_github else ''}"
        )
    return [*steps, "Run `skillmend doctor`."]


def _for_actions(answers: Answers) -> list[str]:
    steps = []
    if keys := workflows_for(answers).keys:
        steps.append(f"Add the Actions secret {' or '.join(keys)}.")
    if answers.issues_repo:
        steps.append("Add the Actions secret SKILLMEND_TOKEN, a token for both repositories.")
    elif answers.workflow != Nightly.NONE:
        steps.append(LET_ACTIONS_PROPOSE)
    return steps
