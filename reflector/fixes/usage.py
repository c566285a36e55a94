"""Every use of a repository's targets, kept so that a later fix has its "before"."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

from msgspec import Struct, ValidationError, convert, to_builtins
from msgspec.structs import replace

from reflector.findings.ledger import private_folder
from reflector.findings.moments import instructions_use, session_of
from reflector.findings.ownership import Owners, uses_in
from reflector.logs.events import MAIN_FILE, Use
from reflector.signals.model import Log
from skillmend_core.system.git import Git
from skillmend_core.system.journal import Journal
from skillmend_core.text import digest


class StoredUse(Struct, array_like=True):
    # Empty for a plugin's text, which is kept for a report to its author.
    target: str
    # The hash of the text that was loaded, for each file.
    files: dict[str, str]
    # Whether it had a signal of any kind.
    troubled: bool
    # The first version stored none of the rest.
    session: str = ""
    time: datetime | None = None
    # Whether a model has read all of its moments.
    judged: bool = True


class _Row(Struct):
    texts: dict[str, str] = {}
    uses: dict[str, StoredUse] = {}


class Usage:
    def __init__(self, git: Git, *, read_only: bool = False) -> None:
        self._journal = Journal(private_folder(git) / "uses.jsonl", 1)
        self._read_only = read_only
        self._known, self._new = _Row(), _Row()
        for row in self._journal.rows():
            with suppress(ValidationError):
                self._learn(convert(row, _Row))

    def __bool__(self) -> bool:
        return any(use.target for use in self._known.uses.values())

    def add(self, logs: Sequence[Log], owners: Owners) -> None:
        """The uses in these logs. `save` stores them."""
        troubled = {signal.use.id for log in logs for signal in log.signals if signal.use}
        for log in logs:
            session = session_of(log)
            for use in uses_in(log):
                target = owners.target_of(use, log)
                if target or (use.plugin and owners.is_here(log)):
                    path, had_signal = target.path if target else "", use.id in troubled
                    texts = use.texts
                    if target and _is_defined_in_checkout(use, log):
                        texts = {MAIN_FILE: owners.instructions_text(log, target)}
                    self._add(use.id, StoredUse(path, {}, had_signal, session, use.time), texts)
            if log.human_turns and not log.agent and (file := owners.instructions_for(log)):
                stored = StoredUse(file.path, {}, bool(log.signals), session, log.started)
                texts = {MAIN_FILE: owners.instructions_text(log, file)}
                self._add(instructions_use(session, file.path), stored, texts)

    def save(self, unjudged: set[str]) -> None:
        uses = {k: replace(use, judged=k not in unjudged) for k, use in self._new.uses.items()}
        news = _Row(
            self._new.texts, {k: u for k, u in uses.items() if u != self._known.uses.get(k)}
        )
        self._learn(news)
        if news.uses and not self._read_only:
            self._journal.add(**to_builtins(news))

    def of_target(self, path: str) -> dict[str, StoredUse]:
        return {key: use for key, use in self._known.uses.items() if use.target == path}

    def texts(self, use: str) -> dict[str, str]:
        """What the use had loaded, as far as that is known."""
        stored = self._new.uses.get(use) or self._known.uses.get(use)
        files = stored.files if stored else {}
        return {f: self._new.texts.get(k) or self._known.texts.get(k, "") for f, k in files.items()}

    def _add(self, key: str, use: StoredUse, texts: dict[str, str]) -> None:
        for file, text in texts.items():
            if text:
                use.files[file] = digest(text)
                if use.files[file] not in self._known.texts:
                    self._new.texts[use.files[file]] = text
        if known := self._new.uses.get(key) or self._known.uses.get(key):
            use.files |= known.files
            use.troubled |= known.troubled
            use.session = known.session or use.session
        self._new.uses[key] = use

    def _learn(self, row: _Row) -> None:
        self._known.texts |= row.texts
        self._known.uses |= row.uses


def _is_defined_in_checkout(use: Use, log: Log) -> bool:
    """Whether a sub-agent's definition was read from the checkout as this log's session began.

    A plugin's comes from its installed copy, which may be older.
    """
    is_main_session = log.client == "claude-code" and not log.agent
    return is_main_session and use.kind == "agent" and not use.plugin and use in log.uses
