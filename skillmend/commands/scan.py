"""`skillmend scan`: the leak scan on files, folders, standard input or a change."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

import click

from skillmend import options
from skillmend.annotations import (
    Annotation,
    Style,
    check_one_output,
    format_option,
    print_annotations,
)
from skillmend.output import print_json, progress
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.leaks import Leak, Scanner, documents
from skillmend_core.leaks.documents import Document
from skillmend_core.leaks.survey import Survey, shown
from skillmend_core.settings import load_settings, load_user_settings
from skillmend_core.system.git import Git, repository_of

_STDIN = "-"
_ADVICE = {
    "credential": "A credential. Remove it, and revoke it if it was ever shared.",
    "home_path": "A person's home folder. Write ~ or a relative path.",
    "internal_host": "An internal host. Use a name under example.com.",
    "private_ip": "A private address. Use one in 192.0.2.0/24.",
    "email": "An e-mail address. Use one at example.com.",
    "phone": "A phone number. Remove it, or use one kept for fiction, such as 202-555-0100.",
    "card_number": "A payment card number. Remove it, or use your provider's test number.",
    "account_number": "A bank account or identity number. Remove it.",
    "private_word": "One of your private words. Say it in general terms.",
    "forbidden": "A text or file that must never be committed. Remove it.",
}


@click.command()
@click.argument(
    "paths", nargs=-1, help="Files and folders, or - for standard input. By default, this folder."
)
@click.option("--staged", is_flag=True, help="Only what the next commit adds.")
@click.option("--diff", metavar="REF", help="Only what was added since leaving REF.")
@format_option
@options.as_json
def command(
    paths: Sequence[str], staged: bool, diff: str | None, format: Style, as_json: bool
) -> None:
    """Look for credentials, home folders, internal hosts, personal details and private words.

    Exits with 1 if there is a leak, and else with 3 if a file could not be read.
    """
    check_one_output(format, as_json)
    words = load_user_settings().private_words
    scanner_for = cache(lambda git: Scanner(load_settings(git).leaks, words))
    survey = Survey()
    for git, found in _sources(paths, staged, diff):
        survey.add(scanner_for(git), found)
    _print(survey, format, as_json)
    sys.exit(1 if survey.leaks else SkillmendError.exit_code if survey.unread else 0)


def _sources(
    names: Sequence[str], staged: bool, diff: str | None
) -> Iterator[tuple[Git | None, Iterable[Document]]]:
    """Documents, with the repository whose settings judge them."""
    here = repository_of(Path.cwd())
    paths = [Path(name) for name in names if name != _STDIN]
    if staged + (diff is not None) + (_STDIN in names) > 1:
        raise UsageError("Give only one of --staged, --diff and -.")
    for path in paths:
        if not (path.exists() or path.is_symlink()):
            raise UsageError(
                f"{shown(str(path))} does not exist. Name a file or folder, or pipe text to -."
            )
    if staged or diff is not None:
        if here is None:
            raise UsageError("--staged and --diff need a git repository. Run this inside one.")
        if diff is None:
            yield here, documents.staged(here, paths)
        else:
            yield here, documents.changed_since(here, diff, paths)
        return
    if _STDIN in names:
        yield here, [Document(_STDIN, "", partial(documents.read_stream, sys.stdin.buffer))]
    for path in paths if names else [Path()]:
        git = repository_of((path if path.is_dir() else path.parent).resolve())
        yield git or here, documents.documents_at(path, git)


def _print(survey: Survey, format: Style, as_json: bool) -> None:
    leaks = sorted(survey.leaks, key=lambda found: (found[0], found[1].start, found[1].rule))
    unread = sorted(survey.unread.items())
    if as_json:
        print_json(
            {
                "files": survey.files,
                "leaks": [
                    {"file": file, "line": leak.line, "category": leak.category, "rule": leak.rule}
                    for file, leak in leaks
                ],
                "unread": [{"file": file, "reason": reason} for file, reason in unread],
            }
        )
    else:
        notes = [_annotation(file, leak) for file, leak in leaks]
        notes += [Annotation(f, 1, "unread", "error", f"Not scanned: {why}") for f, why in unread]
        print_annotations(notes, format, "skillmend scan")
    progress(f"Files scanned: {survey.files}. Leaks: {len(leaks)}. Unread: {len(unread)}.")
    if leaks:
        progress("If one is public, add it to leaks.allow in the default branch's skillmend.toml.")


def _annotation(file: str, leak: Leak) -> Annotation:
    rule = f"{leak.category}/{leak.rule}"
    return Annotation(file, leak.line, rule, "error", _ADVICE[leak.category])
