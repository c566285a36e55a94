"""What Codex's tool calls and their outputs mean. An output has no error flag."""

import re

from reflector.logs.events import Action, Denied, Refuser, Returned, text_of
from reflector.logs.lines import parse

_ACTIONS: dict[str, Action] = {
    **dict.fromkeys(("exec_command", "shell", "shell_command"), "shell"),
    "apply_patch": "edit",
    "spawn_agent": "spawn",
    "request_user_input": "ask",
    "view_image": "read",
}
_SCRIPTED_COMMAND = re.compile(
    r"""\b(?:cmd|command)["']?\s*[:=]\s*(?:String\.raw)?"""
    r"""(?:"((?>(?:[^"\\]|\\.)*))"|'((?>(?:[^'\\]|\\.)*))'|`((?>(?:[^`\\]|\\.)*))`)""",
    re.S,
)
_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|.)", re.S)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
_PATCHED_FILE = re.compile(r"\*\*\* (?:Add|Update|Delete) File: ([^\n\\]+)")
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})", re.M)
_RUNNING = re.compile(r"^Process running with session ID (\d+)", re.M)
_POLLED = re.compile(r"""session_id["']?\s*:\s*(\d+)""")
_FAILURE = re.compile(r"\w+ (?:verification )?failed|failed to |error: ")
_REFUSALS: dict[Refuser, re.Pattern[str]] = {
    "user": re.compile(r"(?:exec command |patch |Rejected\(\W*)rejected by user"),
    "rule": re.compile(r"rejected due to unacceptable risk|blocked by policy"),
    "hook": re.compile(r"blocked by PreToolUse hook"),
}


def understand(tool: str, given: str) -> tuple[Action, str]:
    """A call's action and input: a patch's files, or the commands in the `exec` tool's script."""
    if "*** Begin Patch" in given:
        return "edit", " ".join(_PATCHED_FILE.findall(given))
    if tool == "exec" and ("exec_command" in given or "shell_command" in given):
        commands = ("".join(quoted) for quoted in _SCRIPTED_COMMAND.findall(given))
        return "shell", _ESCAPE.sub(_unescape, "\n".join(commands)) or given
    return _ACTIONS.get(tool, "other"), given


def polled_process(tool: str, given: str) -> str:
    """The running command whose further output a call asks for."""
    polls = tool == "write_stdin" or (tool == "exec" and "write_stdin" in given)
    return found[1] if polls and (found := _POLLED.search(given)) else ""


def outcome(line: int, time: str, call: str, output: object) -> tuple[Returned | Denied, str]:
    """A call's result, and the id of its process if that is still running."""
    text = text_of(output)
    if text.startswith('{"output"'):
        match parse(text):
            case {"output": str(said), "metadata": {"exit_code": int(code)}}:
                return Returned(line, time, call, call, code != 0, said, code), ""
    head, ran, said = text.partition("Output:\n")
    if ran and not head.startswith("Script failed"):
        scripted = head.startswith("Script ")
        said, exit_code, process = _printed(said) if scripted else _status(head, said)
        return Returned(line, time, call, call, bool(exit_code), said, exit_code), process
    for by, refusal in _REFUSALS.items():
        if refusal.search(text[:500].removeprefix(head + ran if ran else "")):
            return Denied(line, time, call, call, by, "" if by == "user" else text), ""
    found = _EXIT.search(said[:200])
    failed = bool(ran or _FAILURE.match(text))
    return Returned(line, time, call, call, failed, said or text, found and int(found[1])), ""


def _status(head: str, said: str) -> tuple[str, int | None, str]:
    code, process = _EXIT.search(head), _RUNNING.search(head)
    return said, int(code[1]) if code else None, process[1] if process else ""


def _printed(text: str) -> tuple[str, int | None, str]:
    """A script shows a command's exit code only if it prints the command's whole result."""
    text = text.lstrip("\n")
    if text.startswith("Exit code: "):
        head, _, said = text.partition("Output:\n")
        return _status(head, said)
    if not text.startswith(("{", "[")):
        return text, None, ""
    printed = parse(text) or [parse(line) for line in text.split("\n")]
    values = printed if isinstance(printed, list) else [printed]
    results = [one for one in values if isinstance(one, dict) and "output" in one]
    codes = [code for one in results if isinstance(code := one.get("exit_code"), int)]
    process = str(results[-1].get("session_id") or "") if results else ""
    if not codes and not process:
        return text, None, ""
    return text_of([one["output"] for one in results]), max(codes, key=abs, default=None), process


def _unescape(found: re.Match[str]) -> str:
    if len(found[1]) == 1:
        return _ESCAPED.get(found[1], found[1])
    return chr(int(found[1][1:], 16)).encode(errors="replace").decode()
