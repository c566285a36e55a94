"""At a terminal, the user sees each issue before it is filed."""

import os
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from reflector.findings.outbox import OutboxDraft
from skillmend.output import progress
from skillmend_core.issues.finding import UnreadableIssue, read_findings, write_finding


def ask_at_terminal(draft: OutboxDraft) -> OutboxDraft | None:
    # An edit that could not be used is offered again, so that no typing is lost.
    page = _page(draft)
    while True:
        progress(f"\n{_page(draft)}")
        if private := draft.private_passages:
            progress(f"It cannot be filed with this private text: {'; '.join(private)}")
        choices = "[e]dit or [s]kip" if private else "[f]ile, [e]dit or [s]kip"
        answer = str(click.prompt(choices, err=True)).strip().lower()
        if answer in ("f", "file") and not private:
            return draft
        if answer in ("s", "skip"):
            return None
        if answer in ("e", "edit"):
            page = _edited(page)
            draft = _reworded(draft, page)


def _page(draft: OutboxDraft) -> str:
    return f"{draft.title}\n\n{write_finding(draft.finding)}"


def _edited(page: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory() as folder:
        file = Path(folder, "issue.md")
        file.write_text(page, "utf-8")
        try:
            subprocess.run([*shlex.split(editor), file], check=True)
        except (OSError, ValueError, subprocess.CalledProcessError):
            progress(f"The editor `{editor}` failed or was cancelled. $EDITOR chooses another.")
            return page
        return file.read_text("utf-8-sig", "replace")


def _reworded(draft: OutboxDraft, page: str) -> OutboxDraft:
    title, _, body = page.strip().partition("\n")
    try:
        [finding] = read_findings(body)
    except (UnreadableIssue, ValueError):
        progress("The edit was not used: keep the title first, and one finding with its labels.")
        return draft
    finding = finding.model_copy(update={"skill": draft.finding.skill})
    title = draft.title if title.startswith("### Finding") else title.strip()
    return draft.model_copy(update={"title": title, "finding": finding})
