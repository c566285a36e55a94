"""The YAML between the two `---` lines that open a skill, a command or a sub-agent definition."""

import re
from dataclasses import dataclass, field, replace
from functools import partial

import yaml

from skillmend_core.markup.bounded_yaml import MAX_CHARACTERS, Key, UnusableYaml, load

_OPENING = re.compile(r"---[ \t]*\n")
_CLOSING = re.compile(r"^---[ \t]*$\n?", re.M)
_LATE_OPENING = re.compile(r"^[ \t]*---[ \t]*\n(?=(?:name|description):)", re.M)
# Invalid YAML that Claude Code, Codex and Gemini CLI all read as text, if it keeps to one line.
_UNQUOTED = re.compile(
    r"^([\w-]+):[ \t]++((?:[`@]|[^\s'\"\[{|>&*!#](?=.*: .)).*+)(?!\n[ \t]+\S)"
    r"|^(description|argument-hint):[ \t]++(\[(?=.*\]).*+)(?!\n[ \t]+\S)",
    re.M,
)


@dataclass(frozen=True)
class Frontmatter:
    fields: dict[str, object] = field(default_factory=dict)
    keys: tuple[Key, ...] = ()
    # Offsets of the YAML's end and the body's start. Both are 0 where there is no frontmatter.
    end: int = 0
    body_start: int = 0
    # Why a client would get no fields from it.
    error: str = ""
    error_line: int = 1
    # Keys whose values are not valid YAML without quotes, though clients forgive that.
    unquoted: tuple[str, ...] = ()

    @property
    def is_valid(self) -> bool:
        return not (self.error or self.unquoted)

    def key(self, name: str) -> Key | None:
        return next((key for key in reversed(self.keys) if key.name == name), None)

    def line_of(self, name: str) -> int:
        key = self.key(name)
        return key.line if key else 1


def read_frontmatter(text: str) -> Frontmatter:
    """The text has LF line ends and no BOM."""
    opening = _OPENING.match(text)
    if not opening:
        return Frontmatter(error="does not start on the first line" if _starts_late(text) else "")
    closing = _CLOSING.search(text, opening.end())
    if not closing:
        return Frontmatter(error="has no closing `---` line")
    source, offset = text[opening.end() : closing.start()], opening.end()
    strict = _read(source, offset, closing.end())
    return _forgiven(source, offset, closing.end()) or strict if strict.error else strict


def _forgiven(source: str, offset: int, body_start: int) -> Frontmatter | None:
    values = {}

    def masked(entry: re.Match[str]) -> str:
        """As long as the value, so that offsets hold."""
        key, value = entry[1] or entry[3], entry[2] or entry[4]
        if not _read(entry[0], 0, 0).error:
            return entry[0]
        values[key] = value.rstrip()
        return entry[0].removesuffix(value) + "x" * len(value)

    if len(source) > MAX_CHARACTERS:
        return None
    header = _read(_UNQUOTED.sub(masked, source), offset, body_start)
    if header.error:
        return None
    return replace(header, fields=header.fields | values, unquoted=tuple(values))


def _read(source: str, offset: int, body_start: int) -> Frontmatter:
    header = partial(Frontmatter, end=offset + len(source), body_start=body_start)
    try:
        fields, keys = load(source, offset)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        last = source.count("\n") + 1
        line = min(mark.line + 2, last) if mark else 1
        return header(error=f"is not valid YAML ({error.problem})", error_line=line)
    except (yaml.YAMLError, UnicodeError):
        return header(error="holds a character that YAML forbids")
    except UnusableYaml as error:
        return header(error=str(error))
    for key in keys:
        value = source[key.start - offset : key.end - offset]
        if value.startswith(("'", '"')) and re.search(r"\n\S", value):
            # PyYAML, Codex and Gemini CLI accept this. YAML 1.2 and Claude Code do not.
            fault = f"continues the quoted `{key.name[:40]}` on a line that is not indented"
            return header(error=fault, error_line=key.line)
    return header(fields=fields, keys=tuple(keys))


def is_true(value: object) -> bool:
    return str(value).lower() in ("true", "yes", "on", "1")


def _starts_late(text: str) -> bool:
    """Only a blank, a comment or a title may precede it: further down, it is an example."""
    if re.match(r"\s*---[ \t]*\n\s*[\w-]+:", text):
        return True
    late = _LATE_OPENING.search(text, 0, 2000)
    return bool(late and re.fullmatch(r"\s*(<!--.*-->|#[^\n]*)\s*", text[: late.start()], re.S))
