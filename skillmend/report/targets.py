"""Which uses are uses of one target? A name is not enough: many skills are called `commit`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from reflector.logs.events import MAIN_FILE, Use
from reflector.signals.model import Log

# Texts in two places are copies or versions of one target if they share so many of their lines.
_SHARED_LINES = 0.5


@dataclass(eq=False)
class UsedTarget:
    name: str
    kind: str
    # The project that holds it. Empty for a plugin's target, or for one of the user's own.
    project: str
    # Unique in the report. It is the name, unless another target has that too.
    label: str = ""
    uses: dict[str, Use] = field(default_factory=dict)

    def is_called(self, name: str) -> bool:
        names = (self.label, self.name, self.name.rpartition(":")[2])
        return name.lstrip("/$").lower() in map(str.lower, names)


def name_of(use: Use) -> str:
    return f"{use.plugin}:{use.name}" if use.plugin else use.name


def group_uses(logs: Iterable[Log], projects: Mapping[str, str]) -> list[UsedTarget]:
    by_place: dict[tuple[str, str, str, str], UsedTarget] = {}
    for log in logs:
        # A sub-agent's or a fork's trouble may be with a use in another log.
        owners = [each.use for each in log.signals] + [each.use for each in log.failures]
        for use in filter(None, (*log.uses, *owners)):
            project, folder = _place(use, log, projects[log.cwd])
            name = name_of(use)
            new = UsedTarget(name, use.kind, project)
            by_place.setdefault((name, use.kind, project, folder), new).uses[use.id] = use
    by_name: defaultdict[str, list[UsedTarget]] = defaultdict(list)
    for target in by_place.values():
        namesakes = by_name[target.name]
        if same := next((other for other in namesakes if _is_same(target, other)), None):
            same.uses |= target.uses
            same.project = same.project if same.project == target.project else ""
        else:
            namesakes.append(target)
    for namesakes in by_name.values():
        _label(namesakes)
    return [target for namesakes in by_name.values() for target in namesakes]


def _place(use: Use, log: Log, project: str) -> tuple[str, str]:
    folder, cwd = (use.folder or "").replace("\\", "/"), log.cwd.replace("\\", "/")
    if use.plugin:
        return "", ""
    if folder.startswith(f"{cwd}/") or not (folder.startswith(("/", "~")) or ":" in folder):
        return project, folder.removeprefix(f"{cwd}/")
    return "", folder


def _is_same(one: UsedTarget, other: UsedTarget) -> bool:
    if not one.uses.keys().isdisjoint(other.uses):
        return True
    if one.kind != other.kind:
        return False
    lines, others = _lines(one), _lines(other)
    if not (lines and others):
        return one.project == other.project
    return len(lines & others) >= _SHARED_LINES * min(len(lines), len(others))


def _lines(target: UsedTarget) -> set[str]:
    latest = next((use for use in reversed(target.uses.values()) if use.text), None)
    lines = latest.texts[MAIN_FILE].splitlines() if latest else []
    # Short lines and headings are alike in unrelated texts.
    return {line for line in map(str.strip, lines) if len(line) > 8 and not line.startswith("#")}


def _label(namesakes: list[UsedTarget]) -> None:
    kinds = Counter(target.kind for target in namesakes)
    taken: Counter[str] = Counter()
    for target in namesakes:
        notes = [target.kind] * (len(kinds) > 1)
        notes += [target.project.rpartition("/")[2] or "personal"] * (kinds[target.kind] > 1)
        label = f"{target.name} ({', '.join(notes)})" if notes else target.name
        taken[label] += 1
        target.label = label if taken[label] == 1 else f"{label} {taken[label]}"
