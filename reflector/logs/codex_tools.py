"""What Codex's tool calls and their outputs mean. An output has no error flag."""

import re
from collections.abc import Iterator

from reflector.logs.events import Action, Called, Denied, Refuser, Returned, text_of
from reflector.logs.lines import parse
from reflector.logs.reading import files_read

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("exec_command", "shell", "shell_command", "exec"), "shell"),
    "apply_patch": "edit",
    "spawn_agent": "spawn",
    "request_user_input": "ask",
}
_SCRIPTED_COMMAND = re.compile(r'\bcmd"?:\s*("(?:[^"\\]|\\.)*+")')
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
# Elsewhere, a SKILL.md that the agent reads is the thing being worked on.
_INSTALLED = re.compile(r"(?:^|/)(?:\.(?:agents|codex|claude|gemini)|etc/codex)/|^(?:\./)?skills/")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)|^Script failed", re.M)
_FAILURE = re.compile(r"\w+ (?:verification )?failed|failed to |error: ")
_REFUSALS: dict[Refuser, re.Pattern[str]] = {
    "user": re.compile(r"(?:exec command |patch |Rejected\(\W*)rejected by user"),
    "rule": re.compile(r"rejected due to unacceptable risk|blocked by policy"),
    "hook": re.compile(r"blocked by PreToolUse hook"),
}


def action_of(tool: str, given: str) -> Action:
    return "edit" if "*** Begin Patch" in given else _ACTIONS.get(tool, "other")


def input_of(tool: str, given: str) -> str:
    """A patch's files, or the commands in the JavaScript of the `exec` tool."""
    if "*** Begin Patch" in given:
        return " ".join(_PATCHED_FILE.findall(given))
    if tool == "exec" and (commands := _SCRIPTED_COMMAND.findall(given)):
        return "\n".join(text_of(parse(command)) for command in commands)
    return given


def skill_files(call: Called) -> Iterator[str]:
    """The installed skills that a command prints."""
    for file in files_read(call):
        if file.endswith("/SKILL.md") and _INSTALLED.search(file) and "*" not in file:
            yield file


def outcome(line: int, time: str, call: str, output: object) -> Returned | Denied:
    text = text_of(output)
    if text.startswith('{"output"'):
        match parse(text):
            case {"output": str(said), "metadata": {"exit_code": code}}:
                return Returned(line, time, call, call, code != 0, said)
    head, ran, said = text.partition("Output:\n")
    if ran and not head.startswith("Script failed"):
        code = _EXIT.search(head)
        return Returned(line, time, call, call, bool(code and code[1] != "0"), said)
    for by, refusal in _REFUSALS.items():
        if refusal.search(text[:500].removeprefix(head + ran if ran else "")):
            return Denied(line, time, call, call, by, "" if by == "user" else text)
    return Returned(line, time, call, call, bool(ran or _FAILURE.match(text)), said or text)
