"""`skillmend init`: show what would change, ask, then change it."""

import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Option, confirm

from skillmend.options import Json, ModelName, Repo
from skillmend.output import print_json, progress, say
from skillmend.setup.agent_hooks import agent_clis
from skillmend.setup.answers import Answers, ForgeName, Nightly, working_settings
from skillmend.setup.interview import complete_answers, present_answers
from skillmend.setup.next_steps import count_kinds, init_command, next_steps
from skillmend.setup.plan import Plan
from skillmend.setup.receipt import Receipt
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge import LABEL
from skillmend_core.forge.connect import open_forge
from skillmend_core.issues.backlog import Trust
from skillmend_core.leaks import Scanner
from skillmend_core.publisher import Publisher
from skillmend_core.settings import load_user_settings
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets

Switch = bool | None
Text = str | None


def command(
    repo: Repo = Path(),
    forge: Annotated[
        ForgeName | None, Option(case_sensitive=False, help="Where issues and pull requests go.")
    ] = None,
    issues_repo: Annotated[Text, Option(help="Keep issues in this OWNER/NAME instead.")] = None,
    model: ModelName = None,
    hook: Annotated[Switch, Option(help="Reflect when an agent's session ends.")] = None,
    file_publicly: Annotated[Switch, Option(help="File public issues without asking.")] = None,
    stop_hook: Annotated[Switch, Option(help="Check changes before the agent stops.")] = None,
    pre_push_hook: Annotated[Switch, Option(help="Refuse unreviewed pushes.")] = None,
    workflow: Annotated[
        Nightly | None,
        Option(case_sensitive=False, help="The nightly workflow: one job, or one for each skill."),
    ] = None,
    review_workflow: Annotated[Switch, Option(help="Review pull requests in Actions.")] = None,
    workflow_model: Annotated[Text, Option(help="The model in Actions. By default, yours.")] = None,
    source: Annotated[
        Text, Option(help="Where a workflow finds skillmend: OWNER/NAME@COMMIT, or ./FOLDER.")
    ] = None,
    at: Annotated[
        datetime | None, Option(formats=["%H:%M"], help="When the workflow runs, in UTC.")
    ] = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Ask nothing.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would change.")] = False,
    undo: Annotated[bool, Option("--undo", help="Undo what init did.")] = False,
    as_json: Json = False,
) -> None:
    """Write the settings, the hooks, the label, the issue form and the workflows.

    Run it again with a flag to change one answer. The others stay as they are.
    """
    flags = {k: v for k, v in locals().items() if k in Answers.model_fields and v is not None}
    if at:
        flags["at"] = at.time()
    if undo and flags:
        raise UsageError("--undo cannot go with a flag that sets something. Give only one of them.")
    git = Git.open(repo)
    ask = not (yes or as_json) and sys.stdin.isatty()
    plan = _plan(git, None if undo else flags, ask=ask)
    answers, tell = plan.receipt.answers, progress if as_json else say
    for line in _preview(plan):
        tell(line)
    if plan.changes and not (yes or dry_run):
        if not ask:
            raise UsageError("Nothing was changed. To make these changes, add --yes.")
        confirm("Make these changes?", default=True, abort=True, err=True)
    steps = [] if dry_run else _carry_out(plan)
    if as_json:
        changes = [{"file": str(c.file), "action": c.action, "what": c.what} for c in plan.changes]
        kept = list(map(str, plan.kept))
        print_json({"changes": changes, "kept": kept, "next": steps, "dry_run": dry_run})
    elif dry_run:
        say("This was a dry run: nothing was changed.")
    elif answers:
        say("\nNext:\n" + "\n".join(f"{n}. {step}" for n, step in enumerate(steps, 1)))
    else:
        say("\n".join(steps))


def _plan(git: Git, flags: dict[str, object] | None, *, ask: bool) -> Plan:
    """Without flags, the plan to undo."""
    settings, user = working_settings(git), load_user_settings()
    plan = Plan(git, Receipt.load(git))
    if flags is None:
        plan.undo()
        return plan
    targets = find_targets(git.root, settings)
    clis = ", ".join(agent_clis()) or "none"
    progress(
        f"Found {count_kinds(targets) or 'nothing to mend'} in {git.root}. Agent CLIs: {clis}."
    )
    last = plan.receipt.answers
    present = present_answers(git, settings, user, last)
    plan.set_up(
        complete_answers(git, present, flags, first=last is None, ask=ask),
        [t.path for t in targets],
    )
    return plan


def _preview(plan: Plan) -> list[str]:
    lines = [f"{change.action:<6}  {change.file}: {change.what}" for change in plan.changes]
    if plan.receipt.answers and plan.receipt.answers.forge == ForgeName.GITHUB and lines:
        lines.append(f"create  the label `{LABEL}` on GitHub, unless it is there")
    kept = [f"keep    {file}: {why}" for file, why in plan.kept.items()]
    return (lines or ["Nothing to change."]) + kept


def _carry_out(plan: Plan) -> list[str]:
    """Gives what is left to do."""
    plan.carry_out()
    if (answers := plan.receipt.answers) is None:
        left = "Commit what changed here. Issues, branches and the label stay."
        return [left] if plan.changes else []
    steps = next_steps(plan, answers)
    if answers.forge == ForgeName.GITHUB:
        settings = working_settings(plan.git)
        try:
            trust = Trust(open_forge(plan.git, settings), settings)
            Publisher(trust, plan.git, Scanner(settings.leaks)).create_labels()
        except SkillmendError as error:
            steps.insert(0, f"The label was not made. {error} Then run {init_command(plan.git)}.")
    return steps
