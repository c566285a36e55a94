"""The one way to publish.

Everything passes the leak scan. An issue's findings and an attempt's record are refused unless
their words have passed `screen`. So is each value in a pull request or a notice. Commits and kept
tests are made from records.
"""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import TypeVar

from pydantic import BaseModel

from skillmend_core.errors import LeakError, SkillmendError
from skillmend_core.forge import LABEL, Comment, Forge, Issue, IssueState, PullRequest, Thread
from skillmend_core.issues.backlog import Trust
from skillmend_core.issues.finding import read_findings
from skillmend_core.issues.markers import (
    Attempt,
    IssueHeader,
    Marker,
    Notice,
    PullRequestHeader,
    Sightings,
    UsageCounts,
    read_marker,
    with_marker,
)
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.leaks import Leak, Scanner
from skillmend_core.models.asker import Asker
from skillmend_core.privacy import WITHHELD, public_versions
from skillmend_core.system.git import Git
from skillmend_core.templates import render
from skillmend_core.text import digest, map_strings

NOTIFY_VARIABLE = "SKILLMEND_NOTIFY"
# The fields of a record that hold no model's words, and its edits, which the gate has read.
# Any other field is screened, so a new one is safe without being named here.
_NOT_PROSE = {"kind", "status", "uid", "skill", "branch", "days", "grounds", "category", "edits"}
_NOT_PROSE |= {"verdicts", "model", "agent", "fate"}

M = TypeVar("M", bound=BaseModel)


class AnotherRun(SkillmendError):
    """A record on the forge changed under this run."""


class TemplateText:
    """A template and its values. The publisher fills it in, so that it can check each value."""

    def __init__(self, package: str | None, name: str, /, **values: object) -> None:
        self.package, self.name, self.values = package, name, values


@dataclass(frozen=True)
class Vouched:
    """A value that holds no unread words of a model, such as a path or our own message."""

    value: object


@dataclass
class Publisher:
    """`known` is text that is published already, such as the skill: to repeat it leaks nothing."""

    trust: Trust
    git: Git
    scanner: Scanner
    # In a dry run: takes what would have been published, as (what, text).
    withheld: list[tuple[str, str]] | None = None
    closed: bool = False
    _screened: set[str] = field(default_factory=set)

    @property
    def _forge(self) -> Forge:
        return self.trust.forge

    def masked(self, text: str, known: str = "") -> str:
        return masked(self.scanner, text, known)

    def screen(self, record: M, asker: Asker | None, known: str = "") -> M:
        """The record as it may be published, after publicity-review has read its words.

        `asker` is None only for text that no model wrote.
        """
        texts = _prose_of(record)
        in_tests = set(texts) - set(_prose_of(_map_prose(record, str, tests=False)))
        public = public_versions(asker, texts, known, in_tests) if asker else {}
        screened = _map_prose(record, lambda text: self.masked(public.get(text, text), known))
        self._screened.update(map(_letters, _prose_of(screened)))
        return screened

    def _require_screened(self, values: object, published: Sequence[BaseModel] = ()) -> None:
        """Only numbers, screened text, and findings as the forge has them, pass unvouched."""
        parts = list(_flattened(values))
        on_forge = (a for part in parts if isinstance(part, TrackedFinding) for a in part.attempts)
        read = {_letters(text) for record in (*published, *on_forge) for text in _prose_of(record)}
        read |= {"", *self._screened}
        for part in parts:
            if not (part is None or isinstance(part, int | float | Vouched | TrackedFinding)):
                texts = _prose_of(part) if isinstance(part, BaseModel) else [part]
                if not all(isinstance(text, str) and _letters(text) in read for text in texts):
                    raise LeakError(
                        "publicity-review has not read this text. Report this as a bug."
                    )

    def fill(self, page: TemplateText) -> str:
        self._require_screened(list(page.values.values()))
        values = {k: v.value if isinstance(v, Vouched) else v for k, v in page.values.items()}
        return render(page.package, page.name, **values)

    def create_labels(self) -> None:
        if self._clear("a label", LABEL):
            self._forge.create_labels({LABEL: "A problem in a skill, for skillmend to mend"})

    def file_issue(self, title: str, marker: IssueHeader, text: str, known: str) -> Issue | None:
        for finding in [] if marker.fault else read_findings(text):
            self._require_screened(finding)
        if self._clear("an issue", f"{title}\n\n{text}", known, marker):
            return self._forge.create_issue(title, with_marker(marker, text), [LABEL])
        return None

    def set_state(self, issue: Issue, state: IssueState) -> None:
        if self._clear(f"the state of issue {issue.number}", state):
            self._forge.set_issue_state(issue, state)

    def post(
        self,
        thread: Thread,
        marker: Attempt | Sightings | UsageCounts,
        text: str,
        known: str = "",
        previous: Attempt | None = None,
    ) -> None:
        """A record, and the text that presents it.

        An attempt is rewritten only from the `previous` state that the caller saw.
        """
        if isinstance(marker, Attempt):
            self._require_screened(marker, [previous] if previous else [])
        self._comment(thread, marker, text, known, previous)

    def post_notice(
        self, thread: Thread, notice: Notice, page: TemplateText, known: str = ""
    ) -> None:
        self._comment(thread, notice, self.fill(page), known)

    def _comment(
        self, thread: Thread, marker: Marker, text: str, known: str, previous: Attempt | None = None
    ) -> None:
        """Add the comment, or rewrite the one with this marker's key."""
        if not self._clear(f"a comment on {thread.number}", text, known, marker):
            return
        body = with_marker(marker, text)
        comment, found = self._only(thread, marker)
        if comment is None and previous is None:
            self._forge.add_comment(thread, body)
            # Another machine may have added one in the same moment.
            found = self._only(thread, marker)[1] or marker
        if isinstance(marker, Attempt) and found not in (previous, marker):
            raise AnotherRun(f"Another run is at work on {thread.number}. Let it finish.")
        if comment and comment.body.strip() != body.strip():
            self._forge.edit_comment(thread, comment, body)

    def find(self, thread: Thread, like: Marker) -> Marker | None:
        """The marker that `post` would rewrite. Each person has sightings of their own."""
        return next((marker for _, marker in self._like(thread, like)), None)

    def _only(self, thread: Thread, like: Marker) -> tuple[Comment, Marker] | tuple[None, None]:
        """The first comment holds. Those that our own account posted after it are taken back."""
        found = list(self._like(thread, like))
        for spare, marker in found[1:]:
            me = self._forge.login()
            ours = spare.author == me or (me is None and spare.author.endswith("[bot]"))
            # Sightings add up, so a second comment of them is no copy.
            if ours and not isinstance(marker, Sightings):
                self._forge.delete_comment(thread, spare)
        return found[0] if found else (None, None)

    def _like(self, thread: Thread, like: Marker) -> Iterator[tuple[Comment, Marker]]:
        for comment in self._forge.thread_comments(thread):
            marker = read_marker(comment.body, trusted=False)
            if marker and (marker.kind, marker.key) == (like.kind, like.key):
                me = self._forge.login()
                shared = me is None or not isinstance(like, Sightings)
                if comment.author == me or (shared and self.trust(comment.author)):
                    yield comment, marker
                # An app cannot ask for its own name, and would repeat its comments every night.
                elif me is None and comment.author.endswith("[bot]"):
                    raise SkillmendError(
                        f"{comment.author} wrote a record on {thread.number}, and is not trusted. "
                        "If skillmend runs as that app, add it to trusted_logins in skillmend.toml."
                    )

    def push(self, branch: str, commit: str, expected: str | None, base: str, known: str) -> None:
        """Scan the branch's name and each commit that is new, then move the branch."""
        published = [base, expected] if expected else [base]
        for new in self.git.run("rev-list", commit, "--not", *published).split():
            self._refuse("a commit", self._leaks_in(new, known))
        if self._clear(f"the branch {branch}", branch, known):
            try:
                self._forge.push(branch, commit, expected)
            except SkillmendError:
                self._require_room_for(branch)
                raise

    def _require_room_for(self, branch: str) -> None:
        """Git cannot hold both `a` and `a/b`."""
        for folder in map(str, PurePosixPath(branch).parents[:-1]):
            if self._forge.fetch(folder):
                raise SkillmendError(
                    f"Git cannot make the branch {branch} while there is one called {folder}. "
                    "Rename or delete that one, then run again."
                )

    def propose(
        self,
        branch: str,
        pull: PullRequest | None,
        heading: TemplateText,
        marker: PullRequestHeader,
        description: TemplateText,
        known: str,
    ) -> PullRequest | None:
        """Open the branch's pull request, or bring the open one up to date."""
        title, text = self.fill(heading).strip(), self.fill(description)
        marker = marker.model_copy(update={"digest": digest(title, text)})
        if pull and read_marker(pull.body, trusted=False) == marker:
            return pull
        body = with_marker(marker, text)
        if not self._clear("a pull request", f"{title}\n\n{text}", known, marker):
            return pull
        if pull is None:
            return self._forge.open_pull_request(branch, title, body)
        self._forge.edit_pull_request(pull, title, body)
        return self._forge.pull_request(pull.number)

    def withdraw(self, pull: PullRequest) -> None:
        if self._clear(f"the state of pull request {pull.number}", "closed"):
            self._forge.close_pull_request(pull)

    def _leaks_in(self, commit: str, known: str) -> list[Leak]:
        shown = self.git.run("show", "-s", "--format=%P%n%an <%ae>%n%cn <%ce>%n%B", commit)
        parents, _, header = shown.partition("\n")
        listing = ("-r", "-z", "-c", "--no-commit-id", "--name-only", "--diff-filter=d")
        names = self.git.run("diff-tree", *listing, commit)
        files = [name for name in names.split("\0") if name]
        leaks = self.scanner.new_leaks("\n".join([header, *files]), known)
        old = self.git.files_at(parents.split()[0], files) if parents else {}
        for file, data in self.git.files_at(commit, files).items():
            before, after = (b.decode(errors="surrogateescape") for b in (old.get(file, b""), data))
            # What the skill already says may be repeated in its scenarios and its mirrors.
            leaks += self.scanner.added(f"{before}\n{known}", after, file)
        return leaks

    def _clear(self, what: str, text: str, known: str = "", marker: Marker | None = None) -> bool:
        """Raise on a leak. Else say whether the write is to be made."""
        if self.closed:
            raise SkillmendError(f"The run has ended, so {what} was not published. Run again.")
        body = with_marker(marker, text) if marker else text
        # JSON and Markdown both double the backslashes of what they quote.
        escaped = known.replace("\\", "\\\\") if "\\" in body else ""
        self._refuse(what, self.scanner.new_leaks(body, f"{known}\n{escaped}"))
        if self.withheld is not None:
            self.withheld.append((what, text))
        return self.withheld is None

    def _refuse(self, what: str, leaks: Sequence[Leak]) -> None:
        if leaks:
            kinds = ", ".join(sorted({leak.category for leak in leaks}))
            raise LeakError(
                f"The leak scan stopped {self.masked(what)} ({kinds}). "
                "If that text is public, add it to leaks.allow in skillmend.toml."
            )


def _flattened(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple):
        for inner in value:
            yield from _flattened(inner)
    else:
        yield value


def _map_prose(record: M, change: Callable[[str], str], *, tests: bool = True) -> M:
    """A kept test is dropped whole if any of its text is withheld."""

    def mapped(value: object) -> object:
        if isinstance(value, BaseModel):
            return _map_prose(value, change, tests=tests)
        if isinstance(value, list):
            return list(map(mapped, value))
        if isinstance(value, dict):
            parts = map_strings(value, change, but={"uid"}) if tests else None
            return None if WITHHELD in str(parts) else parts
        return change(value) if isinstance(value, str) else value

    return record.model_copy(update={k: mapped(v) for k, v in record if k not in _NOT_PROSE})


def _prose_of(record: BaseModel) -> list[str]:
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    _map_prose(record, collect)
    return texts


def _letters(text: str) -> str:
    """What stays the same when a text is escaped and read back."""
    return re.sub(r"[\W_]+", "", text)


def masked(scanner: Scanner, text: str, known: str) -> str:
    """For text that is still of use with a leak blanked, such as a reason or CI output."""
    return scanner.redact(text) if scanner.new_leaks(text, known) else text


def notify(scanner: Scanner, title: str, text: str) -> None:
    """Send a notice to the apprise URLs in the environment, if there are any."""
    if not (urls := os.environ.get(NOTIFY_VARIABLE, "").split()):
        return
    try:
        from apprise import Apprise, NotifyFormat
    except ImportError as error:
        raise SkillmendError(f"{NOTIFY_VARIABLE} needs the `notify` extra. Install it.") from error
    service = Apprise()
    title, text = scanner.redact(title), scanner.redact(text)
    added = [service.add(url) for url in urls]
    if not (service.notify(text, title, body_format=NotifyFormat.TEXT) and all(added)):
        raise SkillmendError(f"A notice could not be sent. Check the URLs in {NOTIFY_VARIABLE}.")
