"""Changes to frontmatter that keep the rest of the file, and its style, as they are."""

import json
import re
from collections.abc import Iterator

from skillmend_core.allowed_tools.entries import entries_of
from skillmend_core.markup.bounded_yaml import MAX_CHARACTERS
from skillmend_core.markup.frontmatter import read_frontmatter

# A top-level key with a value on its line, and the indented lines that continue it.
_ENTRY = re.compile(r"^([\w-]+):[ \t]+(\S.*(?:\n[ \t]+\S.*)*)", re.M)
# Fields that run up to the body's first heading, with no `---` after them.
_UNCLOSED = re.compile(r"\A---[ \t]*\n(?>(?:(?:[\w-]+:|[ \t]+\S|- ).*\n)+)(?=\n*#+ )")
# A quoted value over several lines, of which none could be a key.
_WRAPPED = re.compile(
    r"""^[\w-]+:[ \t]+(["'])(?>(?:\\.|''|(?!\1)[^\\\n]|\n(?![\w-]+:\s))*)\1[ \t]*$""", re.M
)
# Keys that hold text. Under any other, quotes could turn a broken list or table into a string.
_TEXT_KEYS = {"name", "description", "when_to_use", "argument-hint", "compatibility", "license"}


def repaired(text: str) -> str | None:
    """The text with frontmatter that loads, where what its author meant is sure."""
    text = text.lstrip()
    if not read_frontmatter(text).end:
        text = _UNCLOSED.sub(r"\g<0>---\n", text)
    broken = read_frontmatter(text)
    if broken.end > MAX_CHARACTERS:
        return None
    head, rest = text[: broken.end], text[broken.end :]
    if not broken.is_valid:
        head = _WRAPPED.sub(lambda entry: re.sub(r"\n(?=\S)", "\n  ", entry[0]), head)
        head = _ENTRY.sub(_quoted_if_broken, head)
    if read_frontmatter(head + rest).error and not re.search(r"^ ", head, re.M):
        # Beside indents of spaces, the width of a tab would be a guess.
        head = re.sub(r"^\t+", lambda tabs: "  " * len(tabs[0]), head, flags=re.M)
    fixed = read_frontmatter(head + rest)
    return head + rest if fixed.fields and fixed.is_valid else None


def _quoted_if_broken(entry: re.Match[str]) -> str:
    key, value = entry[1], entry[2].rstrip()
    if read_frontmatter(f"---\n{entry[0]}\n---\n").is_valid or not _is_text(key, value):
        return entry[0]
    if value[0] in "'\"" and value[-1] == value[0]:
        value = value[1:-1]
    single = "'" + value.replace("'", "''") + "'"
    quoted = single if re.search(r'["\\]', value) else f'"{value}"'
    return entry[0][: entry.start(2) - entry.start()] + quoted


def _is_text(key: str, value: str) -> bool:
    first, *more = value.split("\n")
    if any(re.match(r"\s+([a-z][\w-]*:(\s|$)|- )", line) for line in more):
        return False  # It may be a key or a list that is indented by mistake.
    if value[0] in "'\"":
        unescaped = "\\" + value[0] not in value and "''" not in value
        whole = value[-1] == value[0] and len(value) > 1
        return unescaped and value.count(value[0]) % (1 if whole else 2) == 0
    if first[0] in "|>" or value.count("[") != value.count("]"):
        return False
    if key in _TEXT_KEYS:
        return value.count("{") == value.count("}")
    return value[0] not in "[{-" and key not in ("metadata", "hooks")


def with_allowed_tool(text: str, entry: str) -> str | None:
    """The text with one more entry in `allowed-tools`, and every other field as it was."""
    old = read_frontmatter(text).fields
    wanted = [*entries_of(old.get("allowed-tools")), entry]
    for candidate in _additions(text, entry) if old else ():
        new = read_frontmatter(candidate).fields
        others_kept = {**new, "allowed-tools": None} == {**old, "allowed-tools": None}
        if others_kept and entries_of(new.get("allowed-tools")) == wanted:
            return candidate
    return None


def _additions(text: str, entry: str) -> Iterator[str]:
    frontmatter = read_frontmatter(text)
    key = frontmatter.key("allowed-tools")
    if key is None:
        yield f"{text[: frontmatter.end]}allowed-tools: {entry}\n{text[frontmatter.end :]}"
        return
    source = text[key.start : key.end].rstrip()
    if not source:
        yield f"{text[: key.start].rstrip(' ')} {entry}{text[key.start :]}"
        return
    if isinstance(frontmatter.fields["allowed-tools"], list):
        for spelling in (_quoted_like(source, entry), json.dumps(entry)):
            at, addition = _list_addition(text, key.start, source, spelling)
            yield text[:at] + addition + text[at:]
        return
    quoted = source.startswith(("'", '"'))
    at = key.start + len(source) - quoted
    outside = re.sub(r"\([^()]*\)", "", source)
    separator = ", " if ", " in outside or ",\n" in outside else "," if "," in outside else " "
    if source[:1] in ("|", ">") and (indent := re.search(r"\n *(?=.*\Z)", source)):
        separator = separator.strip() + indent[0]
    if quoted and len(source) == 2:
        separator = ""
    yield text[:at] + separator + entry + text[at:]


def _quoted_like(source: str, entry: str) -> str:
    last = source.rstrip("], \n")[-1:]
    return f"{last}{entry}{last}" if last in ("'", '"') else entry


def _list_addition(text: str, start: int, source: str, entry: str) -> tuple[int, str]:
    if not source.startswith("["):
        dashes = re.findall(r"^ *- +", text[text.rfind("\n", 0, start) : start + len(source)], re.M)
        return text.index("\n", start + len(source)), f"\n{dashes[0] if dashes else '- '}{entry}"
    items = source[:-1].rstrip(", \n")
    line_break = re.search(r"\n *(?=.*\Z)", items)
    separator = "" if items == "[" else "," + (line_break[0] if line_break else " ")
    return start + len(items), separator + entry
