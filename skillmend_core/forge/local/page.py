"""One issue or pull request as a Markdown file that a person can edit."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import yaml
from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import Comment

PERSON = "maintainer"
MAX_BYTES, MAX_HEADER_CHARACTERS = 10_000_000, 100_000

_BAD_HEADER = (
    f"its header is not YAML between two lines of ---, in {MAX_HEADER_CHARACTERS:,} characters"
)
_HEADER = re.compile(r"\A\s*---[ \t]*\n(.*?)^---[ \t]*$", re.DOTALL | re.MULTILINE)
_YAML_TEXT = r"""'(?>(?:[^']|'')*)'|"(?>(?:[^"\\]|\\.)*)"|[|>][+-]?"""
# A title is the rest of its line, whatever YAML makes of `: `, ` #` or `[`, unless it is quoted.
_PLAIN_TITLE = re.compile(
    rf"^(title:)[ \t]++(?!(?:{_YAML_TEXT})[ \t]*$)(.+)$(?!\n[ \t]+\S)", re.MULTILINE | re.IGNORECASE
)
_HEADING = r"## Comment(?: ([0-9]{1,9}))?(?: by (\S(?:[^\n]*\S)?))?[^\S\n]*+$"
_SEPARATOR = re.compile(f"^{_HEADING}", re.MULTILINE | re.IGNORECASE)
_LOOKS_LIKE_SEPARATOR = re.compile(rf"^(?=\\*{_HEADING})", re.MULTILINE | re.IGNORECASE)
_ESCAPED_SEPARATOR = re.compile(rf"^\\(?=\\*{_HEADING})", re.MULTILINE | re.IGNORECASE)


def _names(value: object) -> object:
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def _word(value: object) -> object:
    return re.sub(r"[ -]", "_", value.lower()) if isinstance(value, str) else value


class PageHeader(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    version: Annotated[Literal[1], BeforeValidator(lambda v: 1 if v == "1" else v)] = 1
    title: str = ""
    state: Annotated[
        Literal["open", "closed", "completed", "not_planned", "merged"], BeforeValidator(_word)
    ] = "open"
    author: str = PERSON
    labels: Annotated[list[str], BeforeValidator(_names)] = []
    branch: str = ""
    # An open issue that was closed when we last wrote it has been reopened by hand.
    was_closed: bool = False
    reopened_by: list[str] = []


@dataclass
class Page:
    header: PageHeader
    body: str
    comments: list[Comment]

    def comment(self, author: str, body: str) -> None:
        last = max((comment.id for comment in self.comments), default=0)
        self.comments.append(Comment(last + 1, author, body))


def render(page: Page) -> str:
    fields = page.header.model_dump(include={"version", "title", "state"})
    fields |= page.header.model_dump(exclude_defaults=True)
    # PyYAML folds Unicode's line separators unless it escapes them.
    plain = page.header.title.isprintable()
    header = yaml.safe_dump(fields, sort_keys=False, allow_unicode=plain, width=10_000)
    parts = [f"---\n{header}---", _escape(page.body)]
    for comment in page.comments:
        parts += [f"## Comment {comment.id} by {comment.author}", _escape(comment.body)]
    return "\n\n".join(parts) + "\n"


def read(path: Path) -> Page:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise SkillmendError(f"{path} is over {MAX_BYTES:,} bytes. Shorten it.")
        return parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise SkillmendError(f"Could not read {path}: {error.strerror}. Check it.") from error
    except UnicodeDecodeError as error:
        raise SkillmendError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    except ValidationError as error:
        faults = "; ".join(": ".join([*map(str, f["loc"]), f["msg"]]) for f in error.errors())
        raise _damaged(path, faults) from error
    except (yaml.YAMLError, RecursionError) as error:
        raise _damaged(path, _BAD_HEADER) from error


def parse(text: str) -> Page:
    fields = None
    if (found := _HEADER.match(text)) and len(found[1]) <= MAX_HEADER_CHARACTERS:
        # This loader keeps `title: 404` and `title: no` as text.
        quoted = _PLAIN_TITLE.sub(lambda line: f"{line[1]} {_quoted(line[2])}", found[1])
        fields, text = yaml.load(quoted, yaml.BaseLoader), text[found.end() :]
    elif text.lstrip().startswith("---"):
        raise yaml.YAMLError
    if isinstance(fields, dict):
        fields = {key.lower(): value for key, value in fields.items()}
    header = PageHeader.model_validate(fields or {})
    body, *rest = _SEPARATOR.split(text)
    if "title" not in header.model_fields_set:
        header.title = body.strip().partition("\n")[0].lstrip("# ")
    return Page(header, _unescape(body), _comments(rest))


def _quoted(text: str) -> str:
    return "'" + text.rstrip(" \t").replace("'", "''") + "'"


def _comments(parts: list[str]) -> list[Comment]:
    """A comment with no number of its own gets one that no other has."""
    last = max((int(number) for number in parts[::3] if number), default=0)
    comments: dict[int, Comment] = {}
    for written, author, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if written and int(written) not in comments:
            number = int(written)
        else:
            number = last = last + 1
        comments[number] = Comment(number, author or PERSON, _unescape(body))
    return list(comments.values())


def _escape(text: str) -> str:
    """Editors change carriage returns, so those are written as entities."""
    text = re.sub(r"&(?=(amp;)*#13;)", "&amp;", _trim(text)).replace("\r", "&#13;")
    return _LOOKS_LIKE_SEPARATOR.sub(r"\\", text)


def _unescape(text: str) -> str:
    text = _ESCAPED_SEPARATOR.sub("", _trim(text)).replace("&#13;", "\r")
    return re.sub(r"&amp;(?=(amp;)*#13;)", "&", text)


def _trim(text: str) -> str:
    """Editors add and drop empty lines around a text. Its first line keeps its indent."""
    indent = len(text) - len(text.lstrip())
    return text[text.rfind("\n", 0, indent) + 1 :].rstrip()


def _damaged(path: Path, cause: str) -> SkillmendError:
    return SkillmendError(f"{path} is damaged: {cause}. Mend it as docs/forges.md shows.")
