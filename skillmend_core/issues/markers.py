"""All lasting state: JSON in an HTML comment, on the first line of an issue, comment or request."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Annotated, Literal

from pydantic import (
    BaseModel,
    Field,
    JsonValue,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from skillmend_core.errors import SkillmendError
from skillmend_core.issues.status import Status
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.mechanical import Fault

# Version 2 added to attempts alone, so the other kinds are still written as version 1.
VERSION = 2
# The signal that a recurring failure is counted as.
FAILED_CALL = "failed call"
_MARKER = re.compile(r"\ufeff?<!-- skillmend:(\d{1,6}) (\{.*\}) -->[ \t\r]*$", re.M)


class Evidence(BaseModel, frozen=True):
    kind: Literal["replayed", "proven", "simulated", "reviewed"]
    # The check that was replayed, or why there is no proof. Written by code.
    detail: str = ""
    # Good outcomes on each text, out of `plays`.
    old: int = 0
    new: int = 0
    plays: int = 0
    # The real agent that did the tasks of a proof, and its model.
    agent: str = ""
    model: str = ""
    # One short outcome, or a command's output, on each text.
    before: str = ""
    after: str = ""
    # Whether tasks showed the problem. None if none was tried.
    reproduced: bool | None = None
    # How to get stronger evidence.
    remedy: str = ""

    @model_validator(mode="before")
    @classmethod
    def _needs_an_agent(cls, data: object) -> object:
        """Version 1 called a simulation `proven`."""
        if isinstance(data, dict) and data.get("kind") == "proven" and not data.get("agent"):
            return data | {"kind": "simulated"}
        return data

    @property
    def is_unproven(self) -> bool:
        return self.kind in ("simulated", "reviewed")


class Fix(BaseModel, frozen=True):
    """All that is needed to commit a change and describe it, on any machine."""

    title: str
    # What went wrong. It is kept here because the issue's text may change.
    problem: str
    edits: list[Edit]
    evidence: Evidence
    verdicts: dict[str, str]
    warnings: list[str] = []
    notes: list[str] = []
    scenario: dict[str, JsonValue] | None = None
    # In characters, over all of the target's files.
    growth: int = 0
    model: str = ""
    calls: int = 0
    tokens: int = 0
    # Of the agent under test.
    runs: int = 0
    run_tokens: int = 0

    @field_validator("verdicts")
    @classmethod
    def _claims_only_the_diff(cls, verdicts: dict[str, str]) -> dict[str, str]:
        """Version 1 claimed more than its reviewer had read."""
        claim = r"saw no private detail(?! in)"
        return {gate: re.sub(claim, r"\g<0> in the diff", text) for gate, text in verdicts.items()}

    def is_in(self, texts: Mapping[str, str]) -> bool:
        """Whether these files have the new wording."""
        return all(_was_applied(edit, texts.get(edit.file, "")) for edit in self.edits)

    def is_left_out(self, texts: Mapping[str, str]) -> bool:
        """Whether they still have the old wording instead. A person's rewording is neither."""
        old = all(edit.old in texts.get(edit.file, "") for edit in self.edits)
        return old and not self.is_in(texts)

    def is_reworded(self, before: Mapping[str, str], now: Mapping[str, str]) -> bool:
        """Whether other words stand where it only added some. The old wording cannot tell."""
        return any(
            _gained_text(*sides)
            for edit in self.edits
            if edit.old in edit.new
            for sides in zip(_lines_beside(edit, before), _lines_beside(edit, now), strict=True)
        )


def _lines_beside(edit: Edit, texts: Mapping[str, str]) -> list[list[str]]:
    """On each side where the edit adds text: the rest of the line, then those beyond it."""
    text = texts.get(edit.file, "").replace("\r\n", "\n")
    head, _, tail = text.partition(edit.old) if edit.old else ("", "", text)
    return [
        [] if edit.new.startswith(edit.old) else head.split("\n")[::-1],
        [] if edit.old and edit.new.endswith(edit.old) else tail.split("\n"),
    ]


def _gained_text(old: list[str], new: list[str]) -> bool:
    """On the first line, or in new lines that at most one line parts from it."""
    changes = SequenceMatcher(None, old, new).get_opcodes()
    grew = any(i1 <= 2 and j2 - j1 > i2 - i1 for _, i1, i2, j1, j2 in changes)
    return grew or old[:1] != new[:1]


def _was_applied(edit: Edit, text: str) -> bool:
    old, new, text = (" ".join(each.split()) for each in (edit.old, edit.new, text))
    # After a pure deletion, the new wording is part of the old.
    return new in text and not (new in old and old in text)


class RetryBasis(BaseModel, frozen=True):
    """What was known at an attempt. Only a change in these earns another."""

    text: str = ""
    logs: int = 0
    requests: int = 0


class Attempt(BaseModel, frozen=True):
    """One try at one finding. Its comment is rewritten as the status changes."""

    kind: Literal["attempt"] = "attempt"
    finding: int
    number: int
    status: Status
    # See `TrackedFinding.uid`. Version 1 had none.
    uid: str = ""
    # The target's path, where it is known.
    skill: str = ""
    grounds: RetryBasis = RetryBasis()
    reason: str = ""
    objections: list[str] = []
    # The days on which it, or with no room its trim, was begun and not finished.
    days: list[str] = []
    # With no room: the target's tokens then, and whether a trim was tried for it.
    size: int = 0
    trim_tried: bool = False
    fix: Fix | None = None
    branch: str = ""
    # On a pull request: the review comments that it answers.
    comments: list[int] = []

    @property
    def key(self) -> str:
        return f"{self.finding}/{self.number}"


class Sighting(BaseModel, frozen=True):
    """The trouble in one log: counts, and none of its text."""

    signals: dict[str, int]
    # The attempt whose merged fix the loaded target already had, or 0.
    after_fix: int = 0
    # What the trouble was seen with, where the log says.
    client: str = ""
    model: str = ""


class IssueHeader(BaseModel, frozen=True):
    """Heads an issue that the reflector filed. Logs are known by a hash."""

    kind: Literal["report"] = "report"
    skill: str
    fault: Fault | None = None
    logs: dict[str, Sighting] = {}

    @property
    def key(self) -> str:
        return self.skill


class Sightings(BaseModel, frozen=True):
    """One person's further occurrences of a finding."""

    kind: Literal["sightings"] = "sightings"
    finding: int
    logs: dict[str, Sighting]
    # How often they made the reflector reopen the issue, which is no maintainer's request.
    reopenings: int = 0

    @property
    def key(self) -> str:
        return str(self.finding)


_Count = Annotated[int, Field(ge=0, le=10**9)]


class UsageCounts(BaseModel, frozen=True):
    """One teammate's counts around an issue's merged fixes. The key is a hash of their login."""

    kind: Literal["tallies"] = "tallies"
    key: str
    # By attempt, then machine: uses before, those with trouble, uses after, those with trouble.
    counts: dict[str, dict[str, tuple[_Count, _Count, _Count, _Count]]]


class Notice(BaseModel, frozen=True):
    """A comment of which there is only one."""

    kind: Literal["notice"] = "notice"
    key: str


class PullRequestHeader(BaseModel, frozen=True):
    """Heads a pull request of ours."""

    kind: Literal["proposal"] = "proposal"
    skill: str
    trim: bool = False
    # Of the title and text that we last wrote. A person's edits stand until we have news.
    digest: str = ""

    @property
    def key(self) -> str:
        return self.skill


Marker = Attempt | IssueHeader | Sightings | UsageCounts | Notice | PullRequestHeader
_MARKERS: TypeAdapter[Marker] = TypeAdapter(Annotated[Marker, Field(discriminator="kind")])


def with_marker(marker: Marker, text: str) -> str:
    fields = {"kind": marker.kind, **marker.model_dump(mode="json", exclude_defaults=True)}
    data = json.dumps(fields, ensure_ascii=False, separators=(",", ":"))
    data = data.replace("<", r"\u003c").replace(">", r"\u003e")
    version = VERSION if isinstance(marker, Attempt) else 1
    return f"<!-- skillmend:{version} {data} -->\n{text}"


def has_marker(body: str) -> bool:
    return _MARKER.match(body) is not None


def read_marker(body: str, *, trusted: bool) -> Marker | None:
    """A trusted marker that cannot be read is an error: to pass over it would redo its work."""
    match = _MARKER.match(body)
    if match is None:
        return None
    if 1 <= int(match[1]) <= VERSION:
        with suppress(ValidationError):
            return _MARKERS.validate_json(match[2])
    if trusted:
        raise SkillmendError(
            "A hidden skillmend marker is damaged, or from a newer skillmend. Upgrade skillmend, "
            "or restore the comment from its edit history."
        )
    return None
