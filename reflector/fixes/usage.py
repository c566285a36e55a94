"""Every use of a repository's skills, kept so that a later fix has its "before"."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct, ValidationError, convert, to_builtins

from reflector.findings.ledger import private_folder
from reflector.findings.ownership import Owners
from reflector.findings.phase import Wordings, phase
from reflector.fixes.counts import Counts, count_uses
from reflector.signals.model import Log
from skillmend_core.finding import digest
from skillmend_core.git import Git
from skillmend_core.journal import Journal


class _Use(Struct, array_like=True):
    skill: str
    # The hash of the text that was loaded.
    text: str
    troubled: bool


class _Row(Struct):
    texts: dict[str, str] = {}
    uses: dict[str, _Use] = {}


class Usage:
    def __init__(self, git: Git, *, read_only: bool = False) -> None:
        self._journal = Journal(private_folder(git) / "uses.jsonl", 1)
        self._read_only = read_only
        self._known = _Row()
        for row in self._journal.rows():
            with suppress(ValidationError):
                self._learn(convert(row, _Row))

    def __bool__(self) -> bool:
        return bool(self._known.uses)

    def add(self, logs: Sequence[Log], owners: Owners) -> None:
        troubled = {signal.use.id for log in logs for signal in log.signals if signal.use}
        new = _Row()
        for cwd, use in ((log.cwd, use) for log in logs for use in log.uses):
            known = self._known.uses.get(use.id)
            is_news = not known or (use.id in troubled and not known.troubled)
            if is_news and use.text and (skill := owners.skill_of(use, cwd)):
                # Claude Code appends what the user typed after the skill's name.
                text = use.text.partition("\nARGUMENTS: ")[0]
                if (key := digest(text)) not in self._known.texts:
                    new.texts[key] = text
                new.uses[use.id] = _Use(skill.path, key, use.id in troubled)
        self._learn(new)
        if new.uses and not self._read_only:
            self._journal.add(**to_builtins(new))

    def counts(self, skill: str, wordings: Wordings) -> Counts:
        texts, own = self._known.texts, (u for u in self._known.uses.values() if u.skill == skill)
        return count_uses((phase(wordings, texts.get(u.text, "")), u.troubled) for u in own)

    def _learn(self, row: _Row) -> None:
        self._known.texts |= row.texts
        self._known.uses |= row.uses
