"""What a tool's result means in Claude Code: output, a refusal, or a person's answer."""

import re
from collections.abc import Iterator

from reflector.logs.claude_records import ContentBlock, Record
from reflector.logs.events import (
    Called,
    Denied,
    Event,
    Interrupted,
    Refuser,
    Returned,
    Typed,
    text_of,
)
from reflector.logs.injected_text import unwrapped
from reflector.logs.lines import parse

INTERRUPT = "[Request interrupted by user"

# Only at the start: a tool's output can quote these.
_REFUSAL = re.compile(
    r"(?:<tool_use_error>|Error: )?(?:"
    r"(?P<user>The user doesn't want to (?:proceed|take this action)|User rejected tool use)"
    r"|(?P<hook>Hook PreToolUse:\S+ denied|PreToolUse:\S+ hook (?:blocking )?error"
    r"|\w+ operation blocked by hook)"
    r"|(?P<permission>This (?:Bash )?command (?:requires approval|contains multiple operations)"
    r"|(?:[\w.-]+ in '[^\n]{1,2000}?'|Output redirection to [^\n]{1,2000}?) "
    r"(?:needs approval|was blocked)|A nested command |Execute skill: "
    r"|Permission for this tool use was denied[^\n]{0,200}no approval surface"
    r"|Claude requested permissions to|Permission to use \S+ has been (?:auto-denied"
    r"|denied because Claude Code is running in don't ask mode))"
    r"|(?P<rule>Permission (?:to use .{1,4000}? has been|for this (?:action|tool use) "
    r"(?:was|has been)) denied))",
    re.S,
)
_REFUSERS: tuple[Refuser, ...] = ("user", "hook", "permission", "rule")
_KINDS: dict[str | None, Refuser] = {
    # A person's refusal has its own wording. Any other under this name was automatic.
    "user-rejected": "permission",
    "permission-rule": "rule",
    "automode-blocked": "rule",
}
_FEEDBACK = re.compile(r"(?:the user said|reason for the rejection):(.*)", re.S)
_EXIT = re.compile(r"(?:Error: )?Exit code (-?\d{1,10})")
_ON_LOAD = re.compile(
    r"(?:<[\w-]+>)?(?:Error: )?(?:Shell|Bash) command (?P<refused>permission check )?failed for "
    r'pattern "(?:!`|```!)(?P<command>.*?)`+": (?P<why>.*?)(?:</[\w-]+>)?\Z',
    re.S,
)
_ECHO = re.compile(r"(?:<tool_use_error>)?(?:Sibling tool call errored|Cancelled: parallel tool)")


def error_events(
    line: int, time: str, key: str, record: Record, block: ContentBlock
) -> list[Event]:
    text, call = text_of(parse(block.content)), block.tool_use_id
    if text.startswith(INTERRUPT):
        return [Interrupted(line, time, key)]
    if _ECHO.match(text):
        return []
    if aborted := aborted_load(line, time, key, text):
        return aborted
    if by := _refuser(text) or _KINDS.get(record.tool_denial_kind):
        return [Denied(line, time, key, call, by, _feedback(text) if by == "user" else text)]
    code = _EXIT.match(text)
    return [Returned(line, time, key, call, True, text, int(code[1]) if code else None)]


def aborted_load(line: int, time: str, key: str, text: str) -> list[Event]:
    """A command that a skill runs as it loads was refused or failed. That is the skill's call."""
    if not (found := _ON_LOAD.match(text[:10_000])):
        return []
    called, why = (
        Called(line, time, key, key, "Bash", "shell", found["command"].strip()),
        found["why"],
    )
    if found["refused"]:
        return [called, Denied(line, time, key, key, _refuser(why) or "permission", why)]
    return [called, Returned(line, time, key, key, True, why)]


def _refuser(text: str) -> Refuser | None:
    found = _REFUSAL.match(text)
    return next((name for name in _REFUSERS if found and found[name]), None)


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
