"""The night."""

from dataclasses import replace
from functools import partial

from skillmend_core.errors import UsageError
from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.finding import digest
from skillmend_core.models.asker import run_in_threads
from skillmend_core.summary import Note
from triage.attempt import screen
from triage.context import Desk
from triage.issues import answer_strays, close_settled
from triage.pull_requests.sync import follow
from triage.selection import Item, choose, due_items, read_pin, write_pin
from triage.shards import INBOX, Shard
from triage.worker import work_side_by_side


def triage(desk: Desk, shard: Shard) -> None:
    project, shard = desk.project, shard.in_project(desk.project)
    _refuse_exposure(desk)
    if not project.skills:
        why = f"a SKILL.md that is committed on {project.forge.default_branch()}, and not excluded"
        desk.summary.waiting.append(Note("The night", why))
    desk = replace(desk, backlog=load_backlog(project.trust, project.skills))
    if shard.has(INBOX):
        answer_strays(desk)
    standing = follow(desk, shard.has)
    kind = "night" if project.publisher.withheld is None else "dry-run"
    pin_file = project.git.state_folder / f"{kind}-{digest(*shard.paths)}.json"
    pinned = read_pin(pin_file)
    due = [item for item in due_items(desk) if shard.has(item.skill.path)]
    items = choose(desk, standing, due, pinned, shard.findings)
    passed = run_in_threads(*(partial(_screen, desk, item) for item in items))
    accepted = [item for item, ok in zip(items, passed, strict=True) if ok]
    work_side_by_side(desk, standing, accepted, shard)
    close_settled(desk, shard.closes(desk))
    if not desk.summary.answers_pending:
        pin_file.unlink(missing_ok=True)
    elif items:
        write_pin(pin_file, pinned, items)


def _screen(desk: Desk, item: Item) -> bool:
    with desk.summary.noting(f"Finding {item.case.ref}"):
        return screen(desk, item)
    return False


def _refuse_exposure(desk: Desk) -> None:
    visibility = desk.project.forge.visibility()
    if visibility.skills_private and not visibility.issues_private:
        raise UsageError(
            "The issues are public and the skills are private, so comments would give the skills' "
            "text away. Set issues_repo to a private repository."
        )
