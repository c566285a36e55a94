"""`skillmend file`: a finding in one line."""

from pathlib import Path

import click

from skillmend import options
from skillmend.runs.summary import print_summary
from skillmend.wiring import open_run
from skillmend_core.errors import UsageError
from skillmend_core.forge import Issue
from skillmend_core.issues.finding import Finding, write_finding
from skillmend_core.issues.markers import IssueHeader
from skillmend_core.project import Project, open_project
from skillmend_core.summary import IssueLine
from skillmend_core.targets.discovery import matching
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, inert, printable

MAX_CHARACTERS = 20_000


@click.command()
@click.argument(
    "name",
    metavar="TARGET",
    help="The name or path of a skill, command, agent or instructions file.",
)
@click.argument("text", help="What goes wrong, in quotes.")
@options.repo
@options.dry_run
@options.as_json
def command(name: str, text: str, repo: Path, dry_run: bool, as_json: bool) -> None:
    """File an issue about one target, for the next run to work on. Needs no model."""
    if not (text := " ".join(printable(text).split())):
        raise UsageError("The finding is empty. Say what goes wrong, in quotes.")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"The finding has over {MAX_CHARACTERS:,} characters. Shorten it.")
    run = open_run(repo, "none", dry_run=dry_run)
    with open_project(run) as project:
        _file(project, project.target_called(name), text)
    print_summary(run, as_json=as_json)


def _file(project: Project, target: Target, text: str) -> None:
    summary, publisher, known = project.summary, project.publisher, project.known(target.path)
    is_unique = len(matching(project.targets, target.name)) == 1
    name = target.name if is_unique else target.path
    typed = Finding(skill=name, category="other", description=text, direction="")
    finding = publisher.screen(typed, None, known)
    if finding != typed:
        summary.progress("The text held something private, which was masked.")
    for tracked in project.backlog.findings:
        if tracked.finding == finding and isinstance(tracked.thread, Issue):
            summary.note_issue(tracked.thread, "already filed")
            return
    title = inert(brief(f"{target.name}: {finding.description}", 100))
    if issue := publisher.file_issue(
        title, IssueHeader(skill=target.path), write_finding(finding), known
    ):
        summary.note_issue(issue, "filed")
    else:
        summary.issues.append(IssueLine(None, title, "", "filed"))
