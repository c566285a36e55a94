"""What a run did, what waits, and what could not be done."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from skillmend_core.errors import AnswerPending, NoModel, SkillmendError
from skillmend_core.forge import Issue

NO_MODEL = "a model; choose one with --model"

_Errors = type[Exception] | tuple[type[Exception], ...]


@dataclass
class IssueLine:
    # None in a dry run, for an issue that would be filed.
    number: int | None
    title: str
    url: str
    # The last thing that happened to it, such as `filed` or `rejected`.
    status: str
    reason: str = ""


@dataclass(frozen=True)
class PullRequestLine:
    branch: str
    number: int | None
    title: str
    url: str
    status: str


@dataclass(frozen=True)
class Note:
    what: str
    why: str


@dataclass
class Summary:
    progress: Callable[[str], None] = lambda _: None
    issues: list[IssueLine] = field(default_factory=list)
    # Issues that were there already, and gained an occurrence.
    occurrences: list[int] = field(default_factory=list)
    pull_requests: dict[str, PullRequestLine] = field(default_factory=dict)
    waiting: list[Note] = field(default_factory=list)
    needs_person: list[Note] = field(default_factory=list)
    errors: list[Note] = field(default_factory=list)
    # For the user to read: findings that were not filed, and problems that no file here can fix.
    advice: list[Note] = field(default_factory=list)
    # What a dry run would have published, as (what, text).
    withheld: list[tuple[str, str]] = field(default_factory=list)
    answers_pending: bool = False
    # The issues are more private than the repository whose CI may show this.
    issues_more_private: bool = False

    def note_issue(self, issue: Issue, status: str, reason: str = "") -> None:
        known = next((line for line in self.issues if line.number == issue.number), None)
        if known:
            known.status, known.reason = status, reason
        else:
            self.issues.append(IssueLine(issue.number, issue.title, issue.url, status, reason))

    @contextmanager
    def noting(self, what: str, unless: _Errors = ()) -> Iterator[None]:
        """One piece of work that cannot finish does not hold up the others."""
        try:
            yield
        except unless:
            raise
        except AnswerPending:
            self.answers_pending = True
        except NoModel:
            self.waiting.append(Note(what, NO_MODEL))
        except (SkillmendError, OSError) as error:
            self.errors.append(Note(what, str(error)))

    @property
    def exit_code(self) -> int:
        if self.answers_pending:
            return AnswerPending.exit_code
        return SkillmendError.exit_code if self.errors else 0
