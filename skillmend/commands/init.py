"""`skillmend init`: show what would change, ask, then change it."""

import sys
from pathlib import Path
from typing import Any

import click

from skillmend import options
from skillmend.output import print_json, progress, say
from skillmend.setup.agent_hooks import agent_clis
from skillmend.setup.answers import ForgeName, Nightly, working_settings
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


@click.command()
@options.repo
@click.option(
    "--forge",
    type=click.Choice(ForgeName, case_sensitive=False),
    help="Where issues and pull requests go.",
)
@click.option("--issues-repo", help="Keep issues in this OWNER/NAME instead.")
@options.model
@click.option("--hook/--no-hook", default=None, help="Reflect when an agent's session ends.")
@click.option(
    "--file-publicly/--no-file-publicly", default=None, help="File public issues without asking."
)
@click.option(
    "--stop-hook/--no-stop-hook", default=None, help="Check changes before the agent stops."
)
@click.option("--pre-push-hook/--no-pre-push-hook", default=None, help="Refuse unreviewed pushes.")
@click.option(
    "--workflow",
    type=click.Choice(Nightly, case_sensitive=False),
    help="The nightly workflow: one job, or one for each skill.",
)
@click.option(
    "--review-workflow/--no-review-workflow", default=None, help="Review pull requests in Actions."
)
@click.option("--workflow-model", help="The model in Actions. By default, yours.")
@click.option("--source", help="Where a workflow finds skillmend: OWNER/NAME@COMMIT, or ./FOLDER.")
@click.option("--at", type=click.DateTime(["%H:%M"]), help="When the workflow runs, in UTC.")
@click.option("--yes", "-y", is_flag=True, help="Ask nothing.")
@click.option("--dry-run", is_flag=True, help="Only show what would change.")
@click.option("--undo", is_flag=True, help="Undo what init did.")
@options.as_json
def command(repo: Path, yes: bool, dry_run: bool, undo: bool, as_json: bool, **given: Any) -> None:
    """Write the settings, the hooks, the label, the issue form and the workflows.

    Run it again with a flag to change one answer. The others stay as they are.
    """
    flags = {name: value for name, value in given.items() if value is not None}
    if at := flags.get("at"):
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
        click.confirm("Make these changes?", default=True, abort=True, err=True)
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
