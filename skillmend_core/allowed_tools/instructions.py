"""The commands that a Markdown text tells an agent to run, and those that it forbids."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from skillmend_core.allowed_tools import programs, shell
from skillmend_core.allowed_tools.wording import (
    CONDEMNED,
    MESSAGE,
    SENTENCE_END,
    SOMEONE_ELSE,
    forbids,
    is_negated,
)
from skillmend_core.markup.markdown import CODE, Block, Code, MarkdownDocument

_SHELLS = {"bash", "sh", "shell", "zsh", "console", "shell-session", "terminal"}
_KNOWN = (
    programs.NEVER
    | programs.MANY_VERBED
    | {command[0] for command in programs.OPEN_ENDED}
    | {"make", "just", "mvn", "gradle", "rg", "tox", "pre-commit"}
) - {".", "export", "from", "del", "pass"}
_PROGRAM_OR_PROMPT = _KNOWN | {"$"}
_PROGRAM = re.compile(r"[a-z][a-z\d_+-]*[\d.]*|(\.{1,2}|~|\"?\$\{?\w+\}?|scripts|bin)/\S+")
_DOCUMENT = re.compile(r"(\.(md|mdx|txt|json|ya?ml|toml|html|csv)(#.*)?|/)\"?$", re.I)
_SENTENCE = re.compile(r"[a-z][a-z ,-]+ [a-z]+\.( [A-Z]|$)")

_RUN = re.compile(
    r"\b(re-?)?(run|execute|invoke|launch)\b|\bby running\b"
    r"|[运執执運]行|実行|실행|\bejecut|\bführe",
    re.I,
)
_RUN_NEXT = re.compile(
    rf"\b((re-?)?run|running|execute)(:| the command| this)?:?( {CODE},?( and| or| then)*)* $", re.I
)
_USE_NEXT = re.compile(
    r"(\b(use|call|try|do|with|via|using|through|then|and|first|check)|[:|→—–-]|^)\s*$", re.I
)
_POSSIBLE = re.compile(r"\b(can|could|may|might|able to) (also )?(run|execute) $", re.I)
_OUTPUT = re.compile(r"\b(output|prints|looks? like)\W*$", re.I)
# A pattern that starts with fixed text is found many times faster.
_SHELL_FENCES = {mark: re.compile(rf"{mark * 3}[ \t]*(?i:{'|'.join(_SHELLS)})\b") for mark in "`~"}
# With no space after it, a backtick opens a span, or at least that cannot be ruled out.
_SPAN_START = re.compile(r"`(?:[A-Z_]+=\S* )*([a-z$.~\"][^\s`;&|]*)")
_LINE_START = re.compile(r"\n[ \t>]*+([a-z$][\w-]*+)(?! =|[(.,])")
_PATH_START = re.compile(r"(\.{1,2}|~|\"?\$\{?\w+\}?|scripts|bin)/")
_RUN_SPANS = [re.compile(rf"{verb}[^`\n]{{0,20}}[\s?]*`".encode()) for verb in ("run", "execute")]
# Words further than this from a command are not read as being about it.
_REACH = 200


@dataclass(frozen=True)
class Command:
    part: shell.Part
    line: int
    forbidden: bool = False
    # False where the wording only suggests that it is to be run, as in "check it with `x`".
    is_plain_order: bool = True


def may_order(text: str) -> bool:
    """A quick test that is true of any text in which `commands` would find an order."""
    if any(mark in text and fence.search(text) for mark, fence in _SHELL_FENCES.items()):
        return True
    if not _PROGRAM_OR_PROMPT.isdisjoint(_LINE_START.findall(text)):
        return True
    if "`" not in text:
        return False
    # Each other character becomes a question mark, and may have been a space.
    lower = text.encode("ascii", "replace").lower()
    if any(each.search(lower) for each in _RUN_SPANS):
        return True
    words = set(_SPAN_START.findall(text))
    return not _PROGRAM_OR_PROMPT.isdisjoint(words) or any(map(_PATH_START.match, words))


def commands(document: MarkdownDocument) -> Iterator[Command]:
    """Commands that are only mentioned, or meant for someone else, are left out."""
    headings: dict[int, str] = {}
    # The last sentence of the prose at each depth of list introduces what is below it.
    lead_ins: dict[int, str] = {}
    previous = ""
    for block in document.each_block():
        is_quotation = block.in_quote or (block.fence and not _is_shell(block.fence))
        if is_quotation and _introduces_message(previous):
            continue
        previous = block.prose
        if block.level:
            headings = {n: text for n, text in headings.items() if n < block.level}
            headings[block.level] = block.prose[:_REACH]
            lead_ins = {}
        if block.fence:
            before = lead_ins.pop(block.depth, "")
            if _is_shell(block.fence) or block.fence.language in ("", "text"):
                context = [*_context(block, headings, lead_ins), lead_in := _last_sentence(before)]
                yield from _in_fence(block.fence, lead_in, context)
            continue
        if block.spans and not block.level and any(_parts_of(span.text) for span in block.spans):
            yield from _in_prose(block, _context(block, headings, lead_ins))
        lead_ins = {n: text for n, text in lead_ins.items() if n < block.depth}
        if not block.level:
            lead_ins[block.depth] = block.prose


def _context(block: Block, headings: dict[int, str], lead_ins: dict[int, str]) -> list[str]:
    endings = (_last_sentence(text) for n, text in lead_ins.items() if n < block.depth)
    above = [text for text in endings if _introduces(text)]
    return [*(text for n, text in headings.items() if n > 1), *above[-5:]]


def _last_sentence(prose: str) -> str:
    return SENTENCE_END.split(prose[-_REACH:].rstrip("。"))[-1]


def _is_shell(fence: Code) -> bool:
    return fence.language in _SHELLS


def _introduces_message(prose: str) -> bool:
    is_message = prose.endswith((":", "：")) and MESSAGE.search(prose[-_REACH:])
    return bool(is_message) and not _RUN.search(prose[-25:])


def _is_in_message(before: str) -> bool:
    """Whether the text ends inside quotation marks that hold words for the user."""
    opening = max(before.rfind('"') if before.count('"') % 2 else -1, *map(before.rfind, "“「"))
    is_open = opening >= 0 and not re.search("[”」]", before[opening:])
    return is_open and bool(MESSAGE.search(before[:opening][-_REACH:]))


def _introduces(sentence: str) -> bool:
    return not sentence.endswith(".")


def _in_fence(fence: Code, lead_in: str, context: list[str]) -> Iterator[Command]:
    if _OUTPUT.search(lead_in):
        return
    marked = _is_shell(fence)
    forbidden = any(map(forbids, context))
    if not forbidden and any(map(SOMEONE_ELSE.search, context)):
        return
    lines = fence.text.split("\n")
    if any(line.startswith("$ ") for line in lines):
        lines, marked = _after_prompts(lines), True
    if not (marked or forbidden or _RUN.search(lead_in)):
        return
    condemned = _under_bad_comments(lines)
    functions = set(re.findall(r"^\s?(?:function )?([\w-]+) ?\(\)", fence.text, re.M))
    for part in shell.parts("\n".join(lines)):
        if part.words[0] in functions:
            continue
        if _is_command(part) if marked else part.words[0] in _KNOWN:
            row = part.lines_before
            yield Command(part, fence.line + row, forbidden or condemned[row])


def _after_prompts(lines: list[str]) -> list[str]:
    """In a transcript, the other lines are output."""
    kept = [""]
    for line in lines:
        kept.append(line if kept[-1].endswith("\\") else line[2:] if line[:2] == "$ " else "")
    return kept[1:]


def _under_bad_comments(lines: list[str]) -> list[bool]:
    flags, above = [], False
    for line in lines:
        code, _, comment = f" {line}".partition(" #")
        bad = bool(comment) and forbids(comment[:_REACH])
        if not code.strip():
            above = bad
        flags.append(above or bad)
    return flags


def _in_prose(block: Block, context: list[str]) -> Iterator[Command]:
    banned = any(map(forbids, context))
    spans = zip(block.spans, re.finditer(CODE, block.prose), strict=False)
    for sentence in SENTENCE_END.split(block.prose):
        for found in re.finditer(CODE, sentence):
            (span, place), at = next(spans), found.start()
            if not (parts := _parts_of(span.text)):
                continue
            before, after = sentence[max(0, at - _REACH) : at], sentence[at + 1 : at + _REACH]
            if banned or is_negated(before) or CONDEMNED.search(after):
                yield from (Command(part, span.line, forbidden=True) for part in parts)
            elif _is_order(parts[0], before, after, context) and not any(
                map(SOMEONE_ELSE.search, [*context, before])
            ):
                is_plain = bool(_RUN_NEXT.search(before) or _RUN.search(before[-12:] + after[:6]))
                is_plain = is_plain and not _POSSIBLE.search(before[-30:])
                if not _is_in_message(block.prose[max(place.start() - 1000, 0) : place.start()]):
                    yield from (Command(part, span.line, False, is_plain) for part in parts)


@lru_cache(maxsize=4096)
def _parts_of(span: str) -> list[shell.Part]:
    """Empty for a span that is no command. Most are a name or a call, which is seen at once."""
    if " " not in span and "/" not in span and span not in _KNOWN and not _PROGRAM.fullmatch(span):
        return []
    parts = shell.parts(span.removeprefix("$ "))
    return parts if parts and _is_command(parts[0]) else []


def _is_command(part: shell.Part) -> bool:
    program = next((word for word in part.words if "=" not in word), "")
    prose = part.words[1:2] in (("=",), (":",)) or _SENTENCE.match(part.text)
    return bool(_PROGRAM.fullmatch(program)) and not prose and not _DOCUMENT.search(program)


def _is_order(part: shell.Part, before: str, after: str, context: list[str]) -> bool:
    if re.match(r" (skill|tool|agent|subagent|workflow|function|step|job)\b", after):
        return False
    known = part.words[0] in _KNOWN or "/" in part.words[0]
    if _RUN_NEXT.search(before):
        return known or len(part.words) > 1
    if not known:
        return False
    if re.match(r"\s*(を|[을를으로]+ )(実行|실행)", after) or _RUN.search(before[-12:]):
        return True
    # "`npm test` is slow" only mentions it.
    if re.match(r" (is|was|are|has|does|will|can|may|[a-z]+[^su]s)\b", after):
        return False
    if not before.strip(" |"):
        return not after.strip(" .") or any(map(_RUN.search, context[-1:]))
    return len(part.words) > 1 and bool(_USE_NEXT.search(before) or _RUN.search(before))
