"""`skillmend report`: the problems that recur in your logs, and where they belong."""

import sys
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import click

from reflector.fixes.snapshot import load_fixes
from reflector.logs.discovery import all_logs, named_logs, parse_since
from reflector.signals.judgments import load_judgments
from reflector.signals.model import Log
from reflector.signals.projects import is_project, name_projects
from reflector.signals.read import keep_since, read_logs
from skillmend import options
from skillmend.output import print_json, progress, say
from skillmend.report.data import as_data
from skillmend.report.overview import survey
from skillmend_core.errors import UsageError
from skillmend_core.system import home


@click.command()
@options.logs
@options.since
@options.everything
@click.option(
    "--skill", metavar="NAME", help="Only this skill, command or agent, with each signal."
)
@click.option(
    "--project", metavar="NAME", help="Only this project: its name, or a folder such as `.`"
)
@click.option(
    "--html",
    "page",
    type=options.PATH,
    metavar="FILE",
    help="Also write one page, with charts and excerpts.",
)
@options.as_json
def command(
    paths: Sequence[Path],
    since: str | None,
    everything: bool,
    skill: str | None,
    project: str | None,
    page: Path | None,
    as_json: bool,
) -> None:
    """Show which skills fail, and where. Needs no model, network or repository."""
    if page:
        _check_page(page)
    logs = gather(paths, parse_since(since) if since else None, everything)
    projects = name_projects(logs)
    if project is not None:
        logs = _in_project(project, logs, projects)
        projects = {log.cwd: projects[log.cwd] for log in logs}
    warnings = [log.warning for log in logs if log.warning]
    for warning in warnings:
        progress(warning)
    overview = survey(logs, projects, load_judgments(), load_fixes(), skill)
    if page:
        from skillmend.report.page import as_page

        home.write_whole(page.resolve(), as_page(overview))
    if as_json:
        print_json(as_data(overview) | {"warnings": warnings})
    else:
        from skillmend.report.terminal import as_text

        named = [] if everything else paths
        say(as_text(overview, named, page, detail=bool(skill or project)).rstrip())


def _check_page(page: Path) -> None:
    """In `--html LOG`, a log would be taken for the page and overwritten."""
    if page.is_dir() or (page.exists() and page.suffix.lower() not in (".html", ".htm")):
        raise UsageError(f"{page} exists and is no page. Give --html a name such as report.html.")


def gather(paths: Sequence[Path], since: datetime | None, everything: bool) -> list[Log]:
    own = all_logs(since) if everything or not paths else []
    files = list(dict.fromkeys([*own, *named_logs(paths, since)]))
    logs = read_logs(files, _show_progress)
    if paths and logs and not any(log.client for log in logs):
        raise UsageError(logs[0].warning)
    if since:
        for log in logs:
            keep_since(log, since)
    return logs


def _in_project(wanted: str, logs: list[Log], projects: dict[str, str]) -> list[Log]:
    chosen = {project for cwd, project in projects.items() if is_project(wanted, cwd, project)}
    if not chosen:
        raise UsageError(
            f"None of these logs is from the project {wanted}. "
            "Give --project the name of a repository, or a folder in which an agent has worked."
        )
    return [log for log in logs if projects[log.cwd] in chosen]


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        text = f"Reading logs: {done} of {total}" if done < total else ""
        print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
