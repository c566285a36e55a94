"""Frontmatter, by the Agent Skills spec and Claude Code's extra keys."""

import re
from collections.abc import Callable, Iterator
from difflib import get_close_matches
from functools import cache

from gates.skill_review.lint.clients import skipping_without
from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.targets.kinds import Kind
from skillmend_core.targets.target import Target

_NAME = re.compile(r"[^\W_]+(-[^\W_]+)*")
_TAG = re.compile(r"</?[A-Za-z][\w-]*( [^<>]{0,200})?/?>")
_HASH = re.compile(r" #\S")
_BOOLEANS = ("true", "false", "yes", "no", "on", "off", "1", "0")
_MAX_LISTED = 1536

# Each says what is wrong with a value, or nothing.
Check = Callable[[object], str | None]


def _text(limit: int | None = None) -> Check:
    def check(value: object) -> str | None:
        if isinstance(value, list | dict):
            return "is read as a list or a table, not as text. Put it in quotes"
        if limit and len(str(value).strip()) > limit:
            return f"is longer than the {limit:,} characters that the spec allows. Shorten it"
        return None

    return check


def _one_of(*words: str) -> Check:
    fault = f"is none of {', '.join(words)}"
    return lambda value: None if str(value).lower() in words else fault


def _table(value: object) -> str | None:
    return None if isinstance(value, dict) else "should be a table of `key: value` lines"


def _words(value: object) -> str | None:
    items = value if isinstance(value, list) else [value]
    return None if all(isinstance(i, str) for i in items) else "should be text, or a list of texts"


def _anything(_: object) -> None:
    """Claude Code shows `argument-hint: [file]` as it is written."""


_KEYS: dict[str, Check] = {
    "name": _text(64),
    "description": _text(1024),
    "license": _text(),
    "compatibility": _text(500),
    "metadata": _table,
    "allowed-tools": _words,
    "when_to_use": _text(),
    "argument-hint": _anything,
    "arguments": _words,
    "disable-model-invocation": _one_of(*_BOOLEANS),
    "user-invocable": _one_of(*_BOOLEANS),
    "disallowed-tools": _words,
    "model": _text(),
    "effort": _one_of("low", "medium", "high", "xhigh", "max"),
    "context": _one_of("fork"),
    "agent": _text(),
    "background": _one_of(*_BOOLEANS),
    "hooks": _table,
    "paths": _words,
    "shell": _one_of("bash", "powershell"),
}
_AGENT_KEYS: dict[str, Check] = {
    **dict.fromkeys(("name", "description", "model"), _text()),
    **dict.fromkeys(("tools", "disallowedTools", "skills"), _words),
    **dict.fromkeys(("permissionMode", "maxTurns", "mcpServers", "memory", "isolation"), _anything),
    **{key: _KEYS[key] for key in ("hooks", "background")},
}
# A skill's spelling, which a sub-agent definition ignores.
_AGENT_SPELLING = {"allowed-tools": "tools", "disallowed-tools": "disallowedTools"}


def loading(target: Target) -> Iterator[Problem]:
    file, header = target.main_file, target.header
    if "\0" in target.text[:100]:
        yield Problem(file, 1, "encoding", "error", "The file is not UTF-8. Save it as UTF-8.")
    elif header.error:
        message = f"The frontmatter {header.error}, so the {target.noun} loses its metadata."
        yield Problem(file, header.error_line, "frontmatter", "error", message)
    elif isinstance(target.frontmatter.get("description"), list | dict):
        message = "`description` is read as a list or a table, so it is lost. Put it in quotes."
        yield Problem(file, header.line_of("description"), "description", "error", message)
    elif target.kind != "instructions":
        yield from _required(target)


def _required(target: Target) -> Iterator[Problem]:
    """A file with no frontmatter at all may be a note that is kept beside the sub-agents."""
    is_agent = target.kind == "agent" and target.folder.parent.name == ".claude"
    for key in ("name", "description"):
        if not str(target.frontmatter.get(key) or "").strip():
            clients = skipping_without(key, target) if target.kind == "skill" else []
            if clients := clients + ["Claude Code"] * (is_agent and bool(target.header.end)):
                message = f"There is no `{key}`, so {' and '.join(clients)} will not load it."
                yield Problem(target.main_file, 1, key, "error", f"{message} Add one.")


def fields(target: Target) -> Iterator[Problem]:
    if any(loading(target)):
        return
    # Only skills are held to the spec, which is also what claude.ai asks of an upload.
    for check in (_quoting, _keys, *((_name, _description) if target.kind == "skill" else ())):
        for line, rule, message in check(target):
            yield warning(target.main_file, line, rule, message)


def _quoting(target: Target) -> Iterator[tuple[int, str, str]]:
    for name in target.header.unquoted:
        message = f"{quoted(name)} is not valid YAML, which only some readers forgive. Quote it."
        yield target.header.line_of(name), "frontmatter", message
    key = target.header.key("description")
    if key and target.text[key.end - 1] not in "'\"\n" and _HASH.match(target.text, key.end):
        yield key.line, "description", "YAML cuts `description` at its ` #`. Put it in quotes."


def _keys(target: Target) -> Iterator[tuple[int, str, str]]:
    seen, known = set(), _AGENT_KEYS if target.kind == "agent" else _KEYS
    for key in target.header.keys:
        name, value = quoted(key.name), target.frontmatter[key.name]
        if key.name in seen:
            yield key.line, "duplicate-key", f"{name} is set twice. Keep one."
        elif key.name not in known:
            if (meant := _meant(key.name, target.kind)) and meant not in target.frontmatter:
                yield key.line, "misspelt-key", f"{name} has no effect. Write `{meant}`."
        elif value is not None and (fault := known[key.name](value)):
            rule = key.name if key.name in ("name", "description") else "field"
            yield key.line, rule, f"{name} {fault}."
        seen.add(key.name)


@cache
def _meant(key: str, kind: Kind) -> str | None:
    """Keys of one's own, such as `version`, are common and harmless. A near miss is neither."""
    spelt = key[:40].lower().replace("_", "-")
    if kind == "agent" and spelt in _AGENT_SPELLING:
        return _AGENT_SPELLING[spelt]
    known = _AGENT_KEYS if kind == "agent" else _KEYS
    return next(iter(get_close_matches(spelt, known, 1, 0.8)), None)


def _name(target: Target) -> Iterator[tuple[int, str, str]]:
    value, line = target.frontmatter.get("name"), target.header.line_of("name")
    if isinstance(value, list | dict):
        return
    name = "" if value is None else str(value).strip()
    if not name:
        yield line, "name", "There is no `name`, which the spec requires. Add the folder's name."
    elif not _NAME.fullmatch(name) or name != name.lower():
        yield line, "name", "`name` may hold only lowercase letters, digits and single hyphens."
    elif name != target.name:
        yield line, "name", f"`name` differs from the folder's name, {quoted(target.name)}."
    if re.search("claude|anthropic", name, re.I):
        yield line, "name", "claude.ai refuses a `name` that holds `claude` or `anthropic`."


def _description(target: Target) -> Iterator[tuple[int, str, str]]:
    text, line = target.description, target.header.line_of("description")
    if not text:
        message = "There is no `description`. Say what the skill does and when to use it."
        yield line, "description", message
    if _TAG.search(text):
        yield line, "description", "claude.ai refuses a `description` that holds an XML tag."
    when = target.frontmatter.get("when_to_use")
    if isinstance(when, str) and len(text) + len(when) > _MAX_LISTED:
        message = f"`description` plus `when_to_use` is cut at {_MAX_LISTED:,} characters."
        yield line, "description", message
