"""Whose trouble is it? A target's job lasts from its load until the log shows that it is over."""

import re
import sys
from dataclasses import dataclass

from reflector.logs.events import MAIN_FILE, Called, Returned, Use
from reflector.logs.files_read import files_read, without_line_numbers
from reflector.signals.agent_turn import AgentTurn
from reflector.signals.commands import is_mentioned, program_of

_MOST_LOADED = 5
_FIRST_CALLS = 15
# For so many human turns after the last job, a model may still find a target's trouble in them.
_SCREENED_TURNS = 6
_DELIVERS = re.compile(r"g(?:it (?:-\S+ \S+ )?commit|h pr create|lab mr create)\b")
_ABOUT_DELIVERY = re.compile(
    r"\b(?:commit|push|pr\b|pull request|branch|staged?\b|amend|co-?author|sign-?off|trailer"
    r"|subject line|(?:the|that|your) (?:message|title|description|prefix|scope))"
    r"|コミット|プルリク|커밋|提交|分支",
    re.I,
)
GO_AHEAD = re.compile(
    r"(?:(?:yes|yeah|yep|ok(?:ay)?|sure|please|continue|proceed|go (?:on|ahead)|resume|approved?"
    r"|done|next|retry|try again|lgtm|looks good|[a-d\d]|好的?|继续|繼續|はい|続けて|네|계속)"
    r"(?:\W+|$)){1,4}$",
    re.I,
)
_NEW_REQUEST = re.compile(
    r"(?:(?:ok(?:ay)?|thanks|great|good|please)\W+)*(?:now|next|new task|something else|unrelated"
    r"|never ?mind|forget (?:it|that)|commit|push|(?:create|open) (?:a|the) (?:draft )?pr)\b",
    re.I,
)
_CHANGES_FILES = re.compile(
    r"\b(?:edit|fix|writ|implement|updat|creat|chang|appl|add\b|refactor|sav|generat|remov|bump)"
    r"|[^\x00-\u2fff]",
    re.I,
)
_SKILL_NAME = re.compile(
    r"\b(?:the|your|my) `?/?([\w:-]+)`? skill\b|`/?([\w:-]+)` skill\b|([\w-]+)/SKILL\.md", re.I
)
_NO_NAME = frozenset(
    {"same", "current", "loaded", "active", "whole", "entire", "original", "new", "updated", "own"}
)


@dataclass(eq=False)
class _Job:
    use: Use
    # Edits and sub-agents: before its load, of its own, and of its own since the user last wrote.
    earlier_work: int = 0
    work: int = 0
    recent_work: int = 0
    calls: int = 0
    # It has made a commit or a pull request.
    delivered: bool = False

    @property
    def only_delivered(self) -> bool:
        """What it committed is mostly not its own work, so a fault in that is not its fault."""
        return self.delivered and self.work <= self.earlier_work

    def is_subject_of(self, words: str) -> bool:
        if self.delivered and _ABOUT_DELIVERY.search(words):
            return True
        stems = (word[:6] for word in re.findall(r"[a-z]{4,}", self.use.name.lower()))
        return not self.only_delivered and any(re.search(rf"(?i)\b{s}", words) for s in stems)


class Jobs:
    """The open jobs of one conversation. A target that another one loads is nested inside it."""

    def __init__(self, inherited: Use | None = None) -> None:
        self._open = [_Job(inherited)] if inherited else []
        self._known = {inherited.name: inherited} if inherited else {}
        self._work = 0
        self._turns_since = 0

    @property
    def current(self) -> Use | None:
        return self._open[-1].use if self._open else None

    @property
    def loaded(self) -> tuple[Use, ...]:
        return tuple(reversed(self._known.values()))[:_MOST_LOADED]

    @property
    def is_recent(self) -> bool:
        return bool(self._known) and self._turns_since <= _SCREENED_TURNS

    @property
    def meant(self) -> Use | None:
        """What "the skill" means: the current one, or the only one of late."""
        skills = [use for use in self._known.values() if use.kind != "agent"]
        return self.current or (skills[0] if len(skills) == 1 and self.is_recent else None)

    def remember(self, use: Use) -> None:
        self._known.pop(use.name, None)
        self._known[use.name] = use
        self._turns_since = 0

    def start(self, use: Use, *, nested: bool) -> None:
        outer = (job for job in self._open if job.use.name != use.name and not job.only_delivered)
        self._open = [*(outer if nested else ()), _Job(use, self._work)][-_MOST_LOADED:]
        self.remember(use)

    def cancel(self, use: Use) -> None:
        """The load failed."""
        self._known.pop(use.name, None)
        self._open = [job for job in self._open if job.use is not use]

    def resume(self, loaded_name: str) -> None:
        """The client says that the agent follows this target."""
        names = [job.use.name for job in self._open]
        if loaded_name in names:
            del self._open[names.index(loaded_name) + 1 :]
        elif use := self._known.get(loaded_name):
            self.start(use, nested=True)

    def end(self) -> None:
        self._open = []

    def note_work(self) -> None:
        """An edit or a sub-agent. It shows that a job which changes no files is over."""
        while self._open and self._is_over_at_an_edit(self._open[-1]):
            self._open.pop()
        self._work += 1
        if self._open:
            self._open[-1].work += 1
            self._open[-1].recent_work += 1

    def _is_over_at_an_edit(self, job: _Job) -> bool:
        if job.delivered:
            return job.only_delivered and not job.work
        text = job.use.text
        return len(self._open) > 1 and bool(text) and not _CHANGES_FILES.search(text or "")

    def note_success(self, call: Called, result: Returned) -> None:
        if not self._open:
            return
        job = self._open[-1]
        job.calls += 1
        self.note_delivery(call)
        if job.use.folder and b".md" in call.head:
            _note_references(job.use, call, result)

    def note_delivery(self, call: Called) -> None:
        job = self._open[-1] if self._open and call.action == "shell" else None
        # A long list of files may come before the commit.
        if job and not job.delivered and (b"git " in (head := call.head) or b" create" in head):
            job.delivered = bool(_DELIVERS.search(call.subject))

    def user_wrote(self, words: str, after: AgentTurn, *, complains: bool) -> Use | None:
        """The target that the words are about. Ends the jobs that do not go on past them."""
        if after.is_unfinished:
            job = self._open[-1] if self._open else None
            job = job if job and (job.is_subject_of(words) or not job.only_delivered) else None
        else:
            job = self._subject_of(words)
        if job and (complains or _goes_on(job, words, after)):
            del self._open[self._open.index(job) + 1 :]
            for each in self._open:
                each.recent_work = 0
        else:
            self.end()
        self._turns_since = 0 if job else self._turns_since + 1
        return job.use if job else None

    def _subject_of(self, words: str) -> _Job | None:
        """The job that the words name, or else the one that did most of what the user just saw."""
        latest_first = self._open[::-1]
        if named := [job for job in latest_first if job.is_subject_of(words[:600])]:
            return named[0]
        authors = (job for job in latest_first if not job.only_delivered)
        return max(authors, key=lambda job: job.recent_work, default=None)

    def owner_of_command(self, command: str) -> Use | None:
        """The open job whose text gives the command, or else the current one."""
        for job in reversed(self._open):
            if is_mentioned(command, job.use):
                return job.use
        if self._open and self._open[-1].only_delivered and not command.startswith(("git", "gh ")):
            return None
        return self.current

    def owner_of_failure(self, command: str) -> Use | None:
        """Far into a long job, a call is the target's only if its text speaks of that program."""
        use = self.owner_of_command(command)
        if use and use.text and use is self.current and self._open[-1].calls > _FIRST_CALLS:
            program = re.compile(rf"\b{re.escape(program_of(command))}\b")
            return use if is_mentioned(command, use) or program.search(use.text) else None
        return use

    def named_in(self, text: str, otherwise: Use | None) -> Use | None:
        """The loaded target that the text names. None if it names a skill that was not loaded."""
        text = text[:4000]
        named = [
            use
            for loaded_name, use in self._known.items()
            if loaded_name in text and _names(text, loaded_name)
        ]
        if named:
            return named[0] if len(named) == 1 else otherwise if otherwise in named else None
        if not otherwise or "skill" not in text.lower():
            return otherwise
        others = {"".join(groups).lower() for groups in _SKILL_NAME.findall(text)} - _NO_NAME
        if others and not any(name in otherwise.name.lower() for name in others):
            return None
        return otherwise


def _goes_on(job: _Job, words: str, after: AgentTurn) -> bool:
    """Whether words that are no complaint belong to the job, and are no new request."""
    if GO_AHEAD.match(words) or (after.is_unfinished and not after.stopped):
        return True
    steers = after.stopped or after.awaits_answer
    return steers and not job.delivered and not _NEW_REQUEST.match(words)


def _note_references(use: Use, call: Called, result: Returned) -> None:
    """The first reading of a file counts: a later one may show the agent's own edit."""
    folder = (use.folder or "").replace("\\", "/").rstrip("/").rpartition("/")[2]
    for file in files_read(call):
        _, inside, name = f"/{file}".lower().rpartition(f"/{folder.lower()}/")
        if inside and name != MAIN_FILE:
            use.references.setdefault(name, sys.intern(without_line_numbers(result.text)))


def _names(text: str, loaded_name: str) -> bool:
    name = re.escape(loaded_name)
    # A name of several words is never used by chance. One such as `commit` needs a mark.
    if "-" in loaded_name and re.search(rf"(?<![\w/.-]){name}(?![\w/-]|\.\w)", text, re.A):
        return True
    called = (
        rf"(?<![\w/.])[/$]{name}(?![\w/-])|(?<![\w-]){name}`?"
        rf"(?: (?:skill|command|(?:sub-?)?agent)\b|/SKILL\.md)|skills/{name}/"
    )
    return bool(re.search(called, text))
