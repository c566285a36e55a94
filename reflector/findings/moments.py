"""The moments in logs that may teach this repository something. Their text is masked."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from reflector.findings.ownership import Owners
from reflector.logs.events import MAIN_FILE, Use
from reflector.signals.excerpts import clip
from reflector.signals.jobs import GO_AHEAD
from reflector.signals.model import Denial, Failure, Log, Signal
from reflector.signals.recurring import is_about_the_machine
from skillmend_core.issues.markers import FAILED_CALL
from skillmend_core.leaks import Scanner
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.targets.excerpt import all_text
from skillmend_core.text import digest

# A human turn that no detector flagged. A model screens it all the same.
TURN = "turn"
_PURPOSE = 160
# Issues name the model. A fine-tuned model's name, or a cloud's address for one, can be private.
_PUBLIC_MODEL = re.compile(r"(?:[a-z-]+/)?[a-z][\w.\[\]-]{0,60}", re.I)


class Source(Struct, frozen=True, omit_defaults=True):
    """A skill, command or sub-agent that a session had loaded."""

    use: str
    name: str
    kind: str
    purpose: str = ""
    # Its path in this repository. Empty if it is someone else's.
    target: str = ""
    plugin: str = ""
    folder: str = ""


class Moment(Struct, frozen=True, omit_defaults=True):
    id: str
    kind: str
    session: str
    file: str
    line: int
    time: str
    client: str
    model: str
    excerpt: str
    # What the log reveals, and no finding may repeat.
    names: tuple[str, ...] = ()
    # The latest first.
    loaded: tuple[Source, ...] = ()
    # The one whose job was going on, by the rules.
    during: Source | None = None
    # Whether the session ran in this repository, and the instructions file that it then read.
    is_here: bool = False
    instructions: str = ""
    denial: Denial | None = None
    # For a failed call: the same for the same failure in any log.
    signature: str = ""
    about_the_machine: bool = False

    @property
    def key(self) -> str:
        """It is judged again if another of its sources becomes a target of this repository."""
        return digest(self.id, self.instructions, *(source.target for source in self.loaded))

    @property
    def uses(self) -> list[str]:
        """Those that it may belong to."""
        return [self.use_of(self.instructions), *(source.use for source in self.loaded)]

    def use_of(self, target: str) -> str:
        """The id of the use of that target in which it arose."""
        if target == self.instructions:
            return instructions_use(self.session, target)
        return next((source.use for source in self.loaded if source.target == target), "")


def session_of(log: Log) -> str:
    """How issues know a session. A sub-agent's log is no second witness."""
    return digest(log.conversation)


def instructions_use(session: str, path: str) -> str:
    """Each session is one use of the instructions."""
    return digest(session, path)


def sessions_in(moments: Sequence[Moment]) -> int:
    return len({moment.session for moment in moments})


def private_names(scanner: Scanner, names: set[str], known: str) -> list[str]:
    """A name that the target itself uses is no secret, and the model needs it."""
    return sorted(name for name in names if scanner.with_words([name]).new_leaks(name, known))


def moments_in(log: Log, owners: Owners, scanner: Scanner) -> Iterator[Moment]:
    """Those with one of our targets loaded, and those of a session in this repository."""
    by_id = {signal.id: signal for signal in (*log.turns, *log.signals)}
    signals = (each for each in by_id.values() if not _only_agrees(each))
    items: list[Signal | Failure] = [*signals, *log.failures]
    items = [item for item in items if not _is_our_own_work(item)]
    items.sort(key=lambda item: item.line)
    uses = {use.id: use for item in items for use in (item.use, *item.loaded) if use}
    ours = {key: target for key, use in uses.items() if (target := owners.target_of(use, log))}
    instructions = owners.instructions_for(log)
    if not (items and (ours or owners.is_here(log))):
        return
    known = "\n".join(map(all_text, {*ours.values(), *filter(None, [instructions])}))
    mask = scanner.with_words(private_names(scanner, set(log.names), known)).redact

    def source(use: Use) -> Source:
        target = ours.get(use.id)
        text = target.text if target else use.texts[MAIN_FILE]
        return Source(
            use.id,
            f"{use.plugin}:{use.name}" if use.plugin else use.name,
            use.kind,
            clip(" ".join(mask(clip(_purpose(text), 1000)).split()), _PURPOSE),
            target.path if target else "",
            use.plugin or "",
            use.folder or "",
        )

    sources = {key: source(use) for key, use in uses.items()}
    for item in items:
        loaded = tuple({u.id: sources[u.id] for u in (item.use, *item.loaded) if u}.values())
        if not (instructions or any(each.target or owners.is_here(log) for each in loaded)):
            continue
        failure = item if isinstance(item, Failure) else None
        yield Moment(
            id=item.id,
            kind=item.kind if isinstance(item, Signal) else FAILED_CALL,
            session=session_of(log),
            file=str(log.file.resolve()),
            line=item.line,
            time=item.time.isoformat() if item.time else "",
            client=log.client or "",
            model=item.model if _is_public(item.model, scanner) else "",
            excerpt=mask(item.excerpt if isinstance(item, Signal) else _describe(item)),
            names=tuple(sorted(log.names)),
            loaded=loaded,
            during=sources[item.use.id] if item.use else None,
            is_here=owners.is_here(log),
            instructions=instructions.path if instructions else "",
            denial=item.denial if isinstance(item, Signal) else None,
            signature=failure.signature if failure else "",
            about_the_machine=failure is not None and is_about_the_machine([failure]),
        )


def _is_our_own_work(item: Signal | Failure) -> bool:
    """Our plugin reflects on the session that runs it, so each round would bring a new question."""
    by_person = isinstance(item, Signal) and item.kind in (TURN, "correction")
    return item.use is not None and item.use.plugin == "skillmend" and not by_person


def _only_agrees(signal: Signal) -> bool:
    words = signal.excerpt.rpartition("User: ")[2]
    return signal.kind == TURN and not signal.denial and bool(GO_AHEAD.match(words))


def _purpose(text: str) -> str:
    header = read_frontmatter(text)
    description = header.fields.get("description")
    return description if isinstance(description, str) else text[header.body_start :].lstrip("# \n")


def _is_public(model: str, scanner: Scanner) -> bool:
    return bool(_PUBLIC_MODEL.fullmatch(model)) and not scanner.scan(model)


def _describe(failure: Failure) -> str:
    lines = [f"Agent ran {failure.tool}: {failure.command}", f"Failed: {failure.error}"]
    lines += [f"Then this worked: {failure.worked}"] * bool(failure.worked)
    return "\n".join(line.replace("\n", "\n  ") for line in lines)
