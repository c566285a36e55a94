"""Read one log, or many."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from reflector.logs.copies import copied_lines
from reflector.logs.events import Header, Switched, Use, moment
from reflector.logs.formats import OpenLog, is_own, open_log
from reflector.logs.lines import NotALog
from reflector.logs.names import revealed_names
from reflector.logs.reference import LogRef
from reflector.signals.conversation import Conversation
from reflector.signals.model import Failure, Log, Signal, Spawn
from skillmend_core.system.processes import usable_cores

# A session of this many lines in which nobody typed means that the format has changed.
_BIG_LOG = 50
# Below this many bytes, starting processes costs more than it saves.
_PARALLEL_BYTES = 64 * 2**20
_MAX_WORKERS = 4
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


def read_log(log: LogRef | Path) -> Log:
    """One log alone. Raises NotALog, a UsageError, for a file that is no agent log."""
    return _read(LogRef.of(log))[0]


def read_logs(
    references: Sequence[LogRef | Path],
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Log]:
    """A Log for each reference, in order. What was copied stays only in the first log that has it.

    `progress` gets the number of logs read so far, and of all logs.
    """
    logs: list[Log] = []
    headers: list[Header] = []
    progress(0, len(references))
    for log, header in _read_each([LogRef.of(each) for each in references]):
        logs.append(log)
        headers.append(header)
        progress(len(logs), len(references))
    _inherit_targets(logs)
    for log, last_line in zip(logs, copied_lines(headers), strict=True):
        _drop_until(log, last_line)
    seen: set[str] = set()
    # Codex's sub-agents replay their parent's history.
    for log in sorted(logs, key=lambda log: bool(log.agent)):
        _drop_seen(log, seen)
    return logs


def _read(reference: LogRef) -> tuple[Log, Header]:
    source, path = open_log(reference), reference.path
    log, header = Log(path, source.client), source.header
    _follow(source, log)
    if is_own(header):
        log = Log(path, source.client, own=True)
    log.session, log.cwd, log.started = header.session, header.cwd, moment(header.started)
    log.agent, log.parent, log.repository = header.agent, header.parent, header.repository
    log.names = revealed_names(header, log.uses)
    log.lines, log.skipped_lines = source.lines.count, source.lines.skipped
    if log.lines >= _BIG_LOG and not (log.human_turns or log.own or log.agent or header.scripted):
        log.warning = (
            f"{path} has {log.lines} lines but no human turn, so it is not known to be clean. "
            "If a person typed in it, the client's format has changed: update skillmend."
        )
    _drop_seen(log, set())
    return log, header


def keep_since(log: Log, since: datetime) -> bool:
    """Drop what happened earlier, and say whether there was any. What has no time stays."""
    return _keep(log, lambda item: not item.time or item.time >= since)


def _follow(source: OpenLog, log: Log) -> None:
    main = Conversation(log, source.header)
    threads = {"": main}
    handlers = main.handlers
    for event in source.events:
        if handler := handlers.get(type(event)):
            handler(event)
        elif isinstance(event, Switched):
            if event.key not in threads:
                threads[event.key] = main.for_subagent(event.key)
            handlers = threads[event.key].handlers


def _read_each(logs: Sequence[LogRef]) -> Iterator[tuple[Log, Header]]:
    workers = min(usable_cores(), _MAX_WORKERS, len(logs))
    paths = {log.path for log in logs}
    if workers < 2 or sum(p.stat().st_size for p in paths if p.exists()) < _PARALLEL_BYTES:
        yield from map(_read_or_warn, logs)
        return
    from concurrent.futures import ProcessPoolExecutor

    with ProcessPoolExecutor(workers) as pool:
        yield from pool.map(_read_or_warn, logs, chunksize=1 + len(logs) // 100)


def _read_or_warn(log: LogRef) -> tuple[Log, Header]:
    try:
        return _read(log)
    except NotALog as error:
        warning = str(error)
    except OSError as error:
        warning = f"{log.path} could not be read: {error.strerror}."
    except RecursionError:
        # Python can parse values that are too deep for it to print or compare.
        warning = f"{log.path} could not be read: it nests too deeply."
    return Log(log.path, None, warning=warning), Header()


def _inherit_targets(logs: list[Log]) -> None:
    """A sub-agent works for its own definition, or else for the target that sent it."""
    sent: defaultdict[str, list[Spawn]] = defaultdict(list)
    for log in sorted(logs, key=lambda log: (bool(log.agent), log.started or _LONG_AGO)):
        if log.agent and (spawn := _spawn_of(log, sent[log.parent])):
            heirs: list[Signal | Failure | Spawn] = [*log.signals, *log.failures, *log.spawns]
            for heir in heirs:
                heir.use = heir.use or spawn.use
                heir.loaded += spawn.loaded
        sent[log.session] += log.spawns


def _spawn_of(log: Log, spawns: list[Spawn]) -> Spawn | None:
    """The one that names this sub-agent, or else the last before it started."""
    named = [spawn for spawn in spawns if spawn.agent == log.agent]
    earlier = [one for one in spawns if one.time and log.started and one.time <= log.started]
    return max(named or earlier, key=lambda spawn: spawn.time or _LONG_AGO, default=None)


def _drop_until(log: Log, line: int) -> None:
    _keep(log, lambda item: item.line > line)


def _drop_seen(log: Log, seen: set[str]) -> None:
    def is_new(item: Use | Signal | Failure) -> bool:
        # A turn that is a signal too has that signal's id.
        key = f"turn {item.id}" if isinstance(item, Signal) and item.kind == "turn" else item.id
        known = len(seen)
        seen.add(key)
        return len(seen) > known

    _keep(log, is_new)


def _keep(log: Log, wanted: Callable[[Use | Signal | Failure], bool]) -> bool:
    """Whether anything was dropped."""
    lists = (log.uses, log.signals, log.turns, log.failures)
    log.uses = list(filter(wanted, log.uses))
    log.signals = list(filter(wanted, log.signals))
    log.turns = list(filter(wanted, log.turns))
    log.failures = list(filter(wanted, log.failures))
    return lists != (log.uses, log.signals, log.turns, log.failures)
