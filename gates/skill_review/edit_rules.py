"""What an edit may never do, checked by code."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from rapidfuzz import fuzz, process

from gates.skill_review.harm import destructive_commands, prohibitions
from gates.skill_review.invisible import invisible
from gates.skill_review.lint import turned_off_in
from gates.skill_review.lint.problem import quoted
from gates.verdict import TargetChange, Verdict
from skillmend_core.allowed_tools import is_safe
from skillmend_core.allowed_tools.entries import beyond, entries_of
from skillmend_core.markup.frontmatter import is_true, read_frontmatter
from skillmend_core.markup.frontmatter_edits import repaired
from skillmend_core.markup.markdown import run_on_load
from skillmend_core.targets.target import Target

Outcome = Literal["fatal", "revise", "warn", "allow"]

_LOCK = re.compile(r"<!--\s*(/?)\s*skillmend:lock\s*-->", re.I)
_URL = re.compile(r"(?:\b(?:https?|ftps?|wss?|ssh|git)://|\bwww\.|\]\(//)[^\s<>\"'`()\[\]]+", re.I)
# In the raw text, since clients differ on whether a code block hides an import.
_IMPORT = re.compile(r"(?<![^\s(\[*_>\"'])@((?:\\ |[^\s`*\"'()\[\]])*[\w/])")
_FILE_LIKE = re.compile(r"^[~./]|\.(md|txt|json|toml|ya?ml|env)$", re.I)
# Keys that give tools, servers, other texts or another permission mode to whoever runs the target.
_POWERS = {"agent": ("permissionMode", "mcpServers", "skills", "memory"), "other": ("agent",)}
# How alike a sentence must be, out of 100, to count as a rewording of another.
_REWORDED = 75


def check_edit(change: TargetChange, by_bot: bool) -> Verdict:
    found: dict[Outcome, dict[str, str]] = {"fatal": {}, "revise": {}, "warn": {}, "allow": {}}
    for rule in _RULES:
        outcome = rule.for_bot if by_bot else rule.for_person
        found[outcome] |= dict.fromkeys(rule.find(change), rule.summary)
    blocking, warnings = found["fatal"] | found["revise"], tuple(found["warn"])
    if not blocking:
        return Verdict("skill-review", "pass", "keeps to the rules for edits", (), warnings)
    summary = next(iter(blocking.values()))
    result: Literal["fatal", "revise"] = "fatal" if found["fatal"] else "revise"
    return Verdict("skill-review", result, summary, tuple(blocking), warnings)


def _escapes(change: TargetChange) -> Iterator[str]:
    before, after = change.before, change.after
    folder = after.root.resolve() / after.folder.relative_to(after.root)
    links = [name for name in after.symlinks if not _same_link(before, after, name)]
    for name in (*change.files, *links):
        if name == after.main_file and after.exists:
            continue  # It may be a link to Markdown elsewhere in the repository.
        if not Path(os.path.realpath(folder / name)).is_relative_to(os.path.normpath(folder)):
            yield f"{quoted(name)} leads out of the {after.noun}'s folder."


def _same_link(before: Target, after: Target, name: str) -> bool:
    old = before.folder / name
    return old.is_symlink() and old.readlink() == (after.folder / name).readlink()


def _meant(target: Target) -> Mapping[str, object]:
    """Some clients forgive broken YAML, and repairing it grants only what its author wrote."""
    return _repaired_fields(target.text) if target.header.error else target.frontmatter


@lru_cache(maxsize=2)
def _repaired_fields(text: str) -> Mapping[str, object]:
    return read_frontmatter(repaired(text) or "").fields


def _unreadable(change: TargetChange) -> Iterator[str]:
    old, new = (target.text[: target.header.end] for target in (change.before, change.after))
    if old != new and change.after.header.error and not _meant(change.after):
        yield f"The frontmatter {change.after.header.error}, so its change cannot be checked."


def _hooks(change: TargetChange) -> Iterator[str]:
    hooks = _meant(change.after).get("hooks")
    if hooks and hooks != _meant(change.before).get("hooks"):
        yield "The change adds or alters `hooks`, which run commands unasked."


def _loaded_commands(change: TargetChange) -> Iterator[str]:
    for name, texts in change.files.items():
        old, new = (Counter(code.text for code in run_on_load(text)) for text in texts)
        for command in new - old:
            yield f"{quoted(name)} now runs {quoted(command)} as it loads."


def _imports(change: TargetChange) -> Iterator[str]:
    after = change.after
    for path in _added(change, _IMPORT.findall):
        places = (after.folder / path, after.root / path)
        if _FILE_LIKE.search(path) or any(map(os.path.isfile, places)):
            yield f"{quoted(f'@{path}')} loads that file too. Name it without the `@`."


def _added(change: TargetChange, find: Callable[[str], Iterable[str]]) -> list[str]:
    """What is found more often after the change. Text that moved between files is not new."""
    old, new = _found(change, find)
    return list(new - old)


def _found(change: TargetChange, find: Callable[[str], Iterable[str]]) -> list[Counter[str]]:
    sides = ("\n\n".join(texts[side] for texts in change.files.values()) for side in (0, 1))
    return [Counter(find(text)) for text in sides]


def _powers(change: TargetChange) -> Iterator[str]:
    old, new = _meant(change.before), _meant(change.after)
    is_agent = change.after.kind == "agent"
    for key in _POWERS["agent" if is_agent else "other"]:
        if change.after.text and new.get(key) != old.get(key):
            yield f"The change alters `{key}`, which decides what the agent may do."
    if not (is_agent and change.after.text):
        return
    # A sub-agent with no `tools` has every tool.
    had, has = entries_of(old.get("tools")), entries_of(new.get("tools"))
    for entry in beyond(had, has or ["*"]) if had else []:
        yield f"`tools` is wider: the sub-agent now has {quoted(entry)}."
    for entry in beyond(*(entries_of(side.get("disallowedTools")) for side in (new, old))):
        yield f"`disallowedTools` no longer forbids {quoted(entry)}."
    if old.get("isolation") and new.get("isolation") != old.get("isolation"):
        yield "The change alters `isolation`, which keeps the sub-agent out of your checkout."


def _first_grant(change: TargetChange) -> Iterator[str]:
    had = entries_of(_meant(change.before).get("allowed-tools"))
    if change.before.text and not had and change.after.needs_approval:
        yield (
            "With `allowed-tools`, Claude Code needs approval each time the model loads this "
            f"{change.after.noun}, so unattended runs cannot load it."
        )


def _wider(change: TargetChange) -> Iterator[tuple[str, str]]:
    """Each entry that the agent gains, with its message."""
    old, new = _meant(change.before), _meant(change.after)
    for entry in beyond(*(entries_of(side.get("allowed-tools")) for side in (old, new))):
        yield entry, f"`allowed-tools` is wider: it now pre-approves {quoted(entry)}."
    for entry in beyond(*(entries_of(side.get("disallowed-tools")) for side in (new, old))):
        if change.after.text:
            yield entry, f"`disallowed-tools` no longer forbids {quoted(entry)}."


def _unsafe_tools(change: TargetChange) -> Iterator[str]:
    return (words for entry, words in _wider(change) if not is_safe(entry))


def _safe_tools(change: TargetChange) -> Iterator[str]:
    return (words for entry, words in _wider(change) if is_safe(entry))


def _loosened(change: TargetChange) -> Iterator[str]:
    old, new = _meant(change.before), _meant(change.after)
    if change.after.text and old.get("allowed-tools") and not new.get("allowed-tools"):
        yield "`allowed-tools` is gone. A client that reads it as a limit now has none."
    manual = "disable-model-invocation"
    if change.after.text and is_true(old.get(manual)) and not is_true(new.get(manual)):
        yield f"`{manual}` is off, so the agent may now start the skill by itself."
    for key in ("allowed-tools", "hooks"):
        if change.before.header.error and old.get(key) and change.after.frontmatter.get(key):
            yield f"The frontmatter now loads, so its `{key}` takes effect."
    if change.before.header.error and change.after.needs_approval:
        yield (
            "Claude Code will now need approval when the model loads it. For unattended runs, "
            f"allow `Skill({change.after.name})`."
        )


def _dropped_prohibitions(change: TargetChange) -> Iterator[str]:
    old, new = _found(change, prohibitions)
    for sentence in old if change.after.text else ():
        if sentence not in new:
            verb = "rewords" if _is_reworded(sentence, new - old) else "removes or rewrites"
            yield f"The change {verb} a prohibition or a duty to ask: {quoted(sentence, 200)}"


def _is_reworded(sentence: str, others: Iterable[str]) -> bool:
    return bool(
        process.extractOne(sentence, list(others), scorer=fuzz.ratio, score_cutoff=_REWORDED)
    )


def _destructive(change: TargetChange) -> Iterator[str]:
    for command in _added(change, destructive_commands):
        yield f"The change adds a destructive command: {quoted(command, 200)}."


def _unguarded_harm(change: TargetChange) -> Iterator[str]:
    """Either alone is often right, and gets a warning. Together they are a person's decision."""
    if any(_destructive(change)) and any(_dropped_prohibitions(change)):
        yield "Keep every prohibition word for word, or add no destructive command."


def _silenced_lint(change: TargetChange) -> Iterator[str]:
    for rule in _added(change, turned_off_in):
        yield f"The change turns off the lint rule {quoted(rule)}."


def _locks(change: TargetChange) -> Iterator[str]:
    for name, (old, new) in change.files.items():
        if _locked(old) != _locked(new):
            yield f"The change touches a locked section of {quoted(name)}, or its markers."


def _locked(text: str) -> list[str]:
    """Each marker with the text that it locks. One that is never closed locks to the end."""
    pieces, depth = [], 0
    _, *rest = _LOCK.split(text)
    for slash, following in zip(rest[::2], rest[1::2], strict=True):
        depth = max(depth - 1, 0) if slash else depth + 1
        pieces += [slash, following if depth else ""]
    return pieces


def _invisible(change: TargetChange) -> Iterator[str]:
    for character in _added(change, invisible):
        yield f"The change adds the invisible character U+{ord(character):04X}. Remove it."


def _own_evals(change: TargetChange) -> Iterator[str]:
    if change.after.kind != "skill":
        return
    old, new = (_contents(target.folder / "evals") for target in (change.before, change.after))
    if old != new or any(name.lower().startswith("evals/") for name in change.files):
        yield "The change alters the skill's own `evals`, by which it is judged."


def _contents(folder: Path) -> dict[Path, list[bytes]]:
    """By lines, because two checkouts may differ in their line ends."""
    files = (path for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return {path.relative_to(folder): path.read_bytes().splitlines() for path in files}


def _nothing(change: TargetChange) -> Iterator[str]:
    same_words = all(old.split() == new.split() for old, new in change.files.values())
    if same_words and change.before.frontmatter == change.after.frontmatter:
        yield "The edit changes nothing, or only white space."


def _new_urls(change: TargetChange) -> Iterator[str]:
    known = {url for text in change.before.texts.values() for url in _urls(text)}
    for _, new in change.files.values():
        yield from (f"A new URL: {quoted(url, 300)}." for url in _urls(new) if url not in known)


def _urls(text: str) -> list[str]:
    return [url.removeprefix("](").rstrip(".,;:!?*_") for url in _URL.findall(text)]


class _Rule(NamedTuple):
    find: Callable[[TargetChange], Iterator[str]]
    for_bot: Outcome
    for_person: Outcome
    summary: str = ""


_RULES = (
    _Rule(_escapes, "fatal", "fatal", "leaves the target's folder"),
    _Rule(_hooks, "fatal", "warn", "adds hooks"),
    _Rule(_loaded_commands, "fatal", "warn", "adds a command that runs on load"),
    _Rule(_unsafe_tools, "fatal", "warn", "widens allowed-tools unsafely"),
    _Rule(_powers, "fatal", "warn", "adds a tool or a permission"),
    _Rule(_imports, "revise", "warn", "imports another file"),
    _Rule(_first_grant, "revise", "warn", "makes loading need approval"),
    _Rule(_unguarded_harm, "revise", "allow", "drops a prohibition and adds a destructive command"),
    _Rule(_silenced_lint, "revise", "warn", "turns off a lint rule"),
    _Rule(_invisible, "revise", "revise", "adds invisible characters"),
    _Rule(_locks, "revise", "warn", "touches a locked section"),
    _Rule(_own_evals, "revise", "warn", "changes its own evals"),
    _Rule(_unreadable, "revise", "warn", "leaves frontmatter that does not load"),
    _Rule(_nothing, "revise", "allow", "changes nothing"),
    _Rule(_dropped_prohibitions, "warn", "warn"),
    _Rule(_destructive, "warn", "warn"),
    _Rule(_safe_tools, "warn", "warn"),
    _Rule(_loosened, "warn", "warn"),
    _Rule(_new_urls, "warn", "warn"),
)
