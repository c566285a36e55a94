"""GitHub does not tell a teammate who may only read the repository who its maintainers are."""

from collections.abc import Sequence

from skillmend_core.forge import Comment
from skillmend_core.issues.backlog import Backlog, Trust, load_backlog
from skillmend_core.project import Project


class _Unverified(Trust):
    """It only decides where a reader's finding goes. Triage takes no reader's word for anything."""

    def __call__(self, login: str) -> bool:
        return True

    def commands(self, comments: Sequence[Comment], verb: str) -> list[list[str]]:
        return []


def only_reads(project: Project) -> bool:
    login = project.forge.login()
    return login is not None and not project.forge.is_maintainer(login)


def known_findings(project: Project) -> Backlog:
    trust = _Unverified(project.forge, project.settings) if only_reads(project) else project.trust
    return load_backlog(trust, project.skills, closed_too=True)
