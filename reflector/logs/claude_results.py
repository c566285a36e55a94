"""What a tool's result means in Claude Code: output, a refusal, or a person's answer."""

import re
from collections.abc import Iterator

from reflector.logs.claude_records import Block, Record
from reflector.logs.events import Denied, Event, Interrupted, Refuser, Returned, Typed, text_of
from reflector.logs.lines import parse
from reflector.logs.wording import unwrapped

INTERRUPT = "[Request interrupted by user"

# Only at the start: a tool's output can quote these.
_REFUSAL = re.compile(
    r"(?:<tool_use_error>|Error: )?(?:"
    r"(?P<user>The user doesn't want to (?:proceed|take this action)|User rejected tool use)"
    r"|(?P<hook>Hook PreToolUse:\S+ denied|PreToolUse:\S+ hook (?:blocking )?error"
    r"|\w+ operation blocked by hook)"
    r"|(?P<permission>This (?:Bash )?command (?:requires approval|contains multiple operations)"
    r"|Claude requested permissions to|Permission to use \S+ has been (?:auto-denied"
    r"|denied because Claude Code is running in don't ask mode))"
    r"|(?P<rule>Permission (?:to use .{1,4000}? has been|for this (?:action|tool use) "
    r"(?:was|has been)) denied))",
    re.S,
)
_REFUSERS: tuple[Refuser, ...] = ("user", "hook", "permission", "rule")
_KINDS: dict[str | None, Refuser] = {
    "user-rejected": "user",
    "permission-rule": "rule",
    "automode-blocked": "rule",
}
_FEEDBACK = re.compile(r"(?:the user said|reason for the rejection):(.*)", re.S)
_ECHO = re.compile(r"(?:<tool_use_error>)?(?:Sibling tool call errored|Cancelled: parallel tool)")


def error_event(line: int, time: str, key: str, record: Record, block: Block) -> Event | None:
    text = text_of(parse(block.content))
    if text.startswith(INTERRUPT):
        return Interrupted(line, time, key)
    if _ECHO.match(text):
        return None
    found = _REFUSAL.match(text)
    by = next((name for name in _REFUSERS if found and found[name]), None)
    by = by or _KINDS.get(record.tool_denial_kind)
    if by is None:
        return Returned(line, time, key, block.tool_use_id, True, text)
    return Denied(line, time, key, block.tool_use_id, by, _feedback(text) if by == "user" else text)


def _feedback(text: str) -> str:
    found = _FEEDBACK.search(text)
    words = unwrapped(found[1]).partition("\n\nNote: The user's next message")[0] if found else ""
    return "" if words.startswith("The user wants to clarify") else words


def note_agent(result: Returned, record: Record) -> None:
    if isinstance(details := parse(record.tool_use_result), dict):
        result.agent = str(details.get("agentId") or "")
        result.background = details.get("status") in ("async_launched", "teammate_spawned")


def answers(line: int, time: str, key: str, record: Record) -> Iterator[Typed]:
    """What the user wrote in reply to AskUserQuestion. The options are the agent's words."""
    match parse(record.tool_use_result):
        case {"answers": dict(given), "questions": list(questions)}:
            offered = sorted(_labels(questions), key=len, reverse=True)
            for answer in given.values():
                words = str(answer)
                for label in offered:
                    words = words.removeprefix(label).replace(f", {label}", "")
                if words := words.strip(", "):
                    yield Typed(line, time, key, words, answer=True)


def _labels(questions: list[object]) -> Iterator[str]:
    for question in questions:
        match question:
            case {"options": list(options)}:
                yield from (str(one.get("label")) for one in options if isinstance(one, dict))
