"""The simple commands in a piece of shell text. Nothing is run or expanded."""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r"""[ \t]*+ (?: (?P<plain> (?>(?:[\w./=:@+,*$%~-]++ (?:[ \t]++|(?=[\n;|)]|\Z)))+) )
      | (?P<blank> \\\n )
      | (?P<comment> \#[^\n]* )
      | (?P<heredoc> <<-?[ \t]*\\?['"]?(?P<marker>\w+)['"]? )
      | (?P<quiet> (?:\d?>&\d | [&\d]?>[ ]?/dev/null) (?![^\s;&|()]) )
      | (?P<end> &&|\|\||\|&|[;|\n()]|&(?!>) )
      | (?P<word> (?>(?: <[A-Za-z][\w .,|/:#-]{0,60}(?<![ ])> | '[^']*' | "(?>(?:[^"\\]|\\.)*)"
                    | \$\((?>(?:[^()]|\((?>(?:[^()]|\([^()]*+\))*)\))*)\) | `[^`]*`
                    | \[[\w.-]+(?:\|[\w.-]+)+\] | \\[^\n] | &> | >&
                    | (?<=\w)\([\w ,./-]{0,40}\) | [^\s;&|()'"`\\] )+) )
      | (?P<space> \s )
      | (?P<unclosed> .+ ) )""",
    re.X | re.S,
)
_SUBSTITUTION = re.compile(r"'[^']*'|\$\((?!\()((?>(?:[^()]|\([^()]*+\))*))\)|`([^`]*)`")
_OPENERS = {"if", "then", "elif", "else", "while", "until", "do", "!", "{"}
_NO_COMMAND = {"for", "case", "select", "function", "fi", "done", "esac", "}"}
_NO_COMMAND |= {"local", "return", "shift", "break", "continue"}
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*\+?=")


@dataclass(frozen=True)
class Part:
    """One simple command. Its words keep their quotes."""

    words: tuple[str, ...]
    # How many lines of the text come before it.
    lines_before: int = 0

    @property
    def text(self) -> str:
        return " ".join(self.words)


def parts(script: str) -> list[Part]:
    """Split at `&&`, `||`, `;`, `|`, `&` and line ends. A substituted command is a part too."""
    found, nests = [], "$(" in script or "`" in script
    for part in _split(script):
        inner = [
            Part(nested.words, part.lines_before)
            for match in _SUBSTITUTION.finditer(_without_apostrophes(part) if nests else "")
            for nested in parts(match[1] or match[2] or "")
        ]
        start = next((i for i, word in enumerate(part.words) if word not in _OPENERS), None)
        words = () if start is None else part.words[start:]
        if words and words[0] not in _NO_COMMAND and not all(map(_ASSIGNMENT.match, words)):
            found.append(Part(words, part.lines_before))
        found += inner
    return found


def _without_apostrophes(part: Part) -> str:
    """Inside double quotes, single ones do not stop a substitution."""
    return " ".join(word.replace("'", "") if '"' in word[:1] else word for word in part.words)


def _split(script: str) -> list[Part]:
    found: list[Part] = []
    words: list[str] = []
    position = line = first_line = 0
    marker = None
    while token := _TOKEN.match(script, position):
        start, position = token.span()
        if (kind := token.lastgroup) == "plain":
            first_line = first_line if words else line
            words += token[kind].split()
            continue
        if kind in ("word", "heredoc", "unclosed"):
            first_line = first_line if words else line
            words.append(token[kind])
            marker = token["marker"] or marker
        elif kind == "end":
            found.append(Part(tuple(words), first_line))
            words = []
            if marker and token[kind] == "\n":
                closing = re.compile(rf"^[ \t]*{marker}$", re.M).search(script, position)
                position, marker = closing.end() if closing else len(script), None
        line += script.count("\n", start, position)
    return [*found, Part(tuple(words), first_line)]
