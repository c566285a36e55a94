"""The night, step by step."""

from skillmend_core.errors import UsageError
from skillmend_core.project import Project
from skillmend_core.summary import Note
from triage.attempt import decide_all
from triage.issues import close_finished, reply_to_unusable
from triage.pull_requests.sync import sync_pull_requests
from triage.selection import select
from triage.shards import UNASSIGNED, Shard
from triage.worker import fix_all


def triage(project: Project, shard: Shard) -> None:
    shard = shard.in_project(project)
    _check_setup(project)
    if shard.has(UNASSIGNED):
        reply_to_unusable(project)
    branches = sync_pull_requests(project, shard.has)
    with select(project, branches, shard) as selected:
        accepted = decide_all(project, selected)
        fix_all(project, branches, accepted, shard)
    close_finished(project, shard.closes(project))


def _check_setup(project: Project) -> None:
    visibility = project.forge.visibility()
    if visibility.skills_private and not visibility.issues_private:
        raise UsageError(
            "The issues are public and the skills are private, so comments would give the skills' "
            "text away. Set issues_repo to a private repository."
        )
    if not project.targets:
        branch = project.forge.default_branch()
        why = f"a skill on {branch}. Commit a SKILL.md there, or check `exclude`"
        project.summary.waiting.append(Note("Triage", why))
