"""At a terminal, the user sees each issue before it is filed."""

import os
import shlex
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from reflector.findings.outbox import Draft
from reflector.findings.quotation import has_passage
from skillmend.output import progress
from skillmend_core.finding import UnreadableIssue, read_findings, write_finding


def ask_at_terminal(draft: Draft) -> Draft | None:
    while True:
        progress(f"\n{_page(draft)}")
        private = [passage for passage in draft.forbidden if has_passage(draft.text, passage)]
        if private:
            progress(f"It cannot be filed with this private text: {'; '.join(private)}")
        choices = "[e]dit or [s]kip" if private else "[f]ile, [e]dit or [s]kip"
        answer = str(typer.prompt(choices, err=True)).strip().lower()
        if answer in ("f", "file") and not private:
            return draft
        if answer in ("s", "skip"):
            return None
        if answer in ("e", "edit"):
            draft = _edited(draft)


def _page(draft: Draft) -> str:
    return f"{draft.title}\n\n{write_finding(draft.finding)}"


def _edited(draft: Draft) -> Draft:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory() as folder:
        file = Path(folder, "issue.md")
        file.write_text(_page(draft), "utf-8")
        subprocess.run([*shlex.split(editor), file], check=False)
        title, _, body = file.read_text("utf-8-sig", "replace").strip().partition("\n")
    try:
        [finding] = read_findings(body)
    except (UnreadableIssue, ValueError):
        progress("The edit was not used: keep the title first, and one finding with its labels.")
        return draft
    finding = finding.model_copy(update={"skill": draft.finding.skill})
    return draft.model_copy(update={"title": title.strip(), "finding": finding})
