"""The review of what one session of an agent changed, for the stop hook."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

from skillmend.wiring import open_run
from skillmend_core.errors import SkillmendError
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal
from skillmend_core.templates import render
from skillmend_core.text import digest
from triage.review.commits import empty_commit, parent_of
from triage.review.passes import record
from triage.review.reviewer import review
from triage.review.scope import work_since

_TIME = re.compile(rb'"timestamp": ?"([^"]+)"')
_FIRST_ROWS = 50


def objections_at_stop(folder: Path, session: str, log: Path, *, with_model: bool) -> str:
    """What to tell the agent. Empty if there is nothing that this session has not been told."""
    if not (git := Git.find(folder)):
        return ""
    run = open_run(git.root, None if with_model else "none")
    with git.with_temporary_objects() as run.git:
        report = review(run, work_since(run.git, _start(git, log)), run.has_model)
        record(run.git, report, run.settings.checks)
    objections = list(map(run.scanner().redact, report.objections(each_once=True)))
    if new := _untold(session, objections):
        return render(__package__, "stop", objections=new)
    if run.summary.errors:
        raise SkillmendError(run.scanner().redact(run.summary.errors[0].why, "credential"))
    if with_model and report.files and not report.failures and report.verdict != "pass":
        raise SkillmendError("The review is incomplete. Run `skillmend review` to see why.")
    return ""


def _start(git: Git, log: Path) -> str:
    """HEAD, less the commits that were made here since the session began."""
    if not (head := git.commit_of("HEAD")):
        return empty_commit(git)
    if not (began := _began(log)):
        return head
    since = f"--since={began:%Y-%m-%d %H:%M:%S %z}"
    own = git.run("rev-list", "--first-parent", since, head, "--not", "--remotes")
    return parent_of(git, own.split()[-1]) if own else head


def _began(log: Path) -> datetime | None:
    # A session may keep no log.
    with suppress(OSError, ValueError, OverflowError), log.open("rb") as rows:
        if found := _TIME.search(b"".join(islice(rows, _FIRST_ROWS))):
            # Git keeps whole seconds, and a script may commit just before it starts a session.
            return datetime.fromisoformat(found[1].decode()) + timedelta(seconds=1)
    return None


def _untold(session: str, objections: list[str]) -> list[str]:
    """`stop_hook_active` lasts for one turn, and the user may choose to leave a failure be."""
    if not (session and objections):
        return objections
    journal = Journal(home.cache_folder("stops") / f"{digest(session)}.jsonl", version=1)
    told = {row["objection"] for row in journal.rows()}
    keys = {digest(re.sub(r":\d+", "", text)): text for text in objections}
    for key in keys.keys() - told:
        journal.add(objection=key)
    return objections if keys.keys() - told else []
