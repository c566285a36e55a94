"""Every use of a repository's skills, kept so that a later fix has its "before"."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec import Struct, ValidationError, convert, to_builtins

from reflector.findings.ledger import private_folder
from reflector.findings.ownership import Owners
from reflector.findings.phase import Texts, Wordings, phase
from reflector.fixes.counts import Counts, count_uses
from reflector.signals.model import Log
from skillmend_core.issues.finding import digest
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal


class _Use(Struct, array_like=True):
    skill: str
    # The hash of the text that was loaded, for each file.
    files: dict[str, str]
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
            texts = use.texts
            is_news = not known or (use.id in troubled and not known.troubled)
            is_news = is_news or bool(known and texts.keys() - known.files.keys())
            if is_news and use.text and (skill := owners.skill_of(use, cwd)):
                files = {file: digest(text) for file, text in texts.items()}
                new.texts |= {k: texts[f] for f, k in files.items() if k not in self._known.texts}
                had_trouble = use.id in troubled or bool(known and known.troubled)
                new.uses[use.id] = _Use(skill.path, files, had_trouble)
        self._learn(new)
        if new.uses and not self._read_only:
            self._journal.add(**to_builtins(new))

    def counts(self, skill: str, wordings: Wordings) -> Counts:
        own = (use for use in self._known.uses.values() if use.skill == skill)
        return count_uses((phase(wordings, self._texts(use)), use.troubled) for use in own)

    def _texts(self, use: _Use) -> Texts:
        return {file: self._known.texts.get(key, "") for file, key in use.files.items()}

    def _learn(self, row: _Row) -> None:
        self._known.texts |= row.texts
        self._known.uses |= row.uses
