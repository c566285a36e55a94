"""A Codex run, read from its session log, since `--json` leaves out some failed commands."""

import json
import re
from pathlib import Path
from typing import Any

import jsonlines

from skillmend_core.sandbox.agent import Step, Transcript

_FAILED = re.compile(r"^(Process exited with code|Exit code:) (?!0\b)|\A[\w ]*failed", re.M)


def read_log(home: Path) -> Transcript:
    """Of the one session in this home. The user's first message is left out."""
    steps: dict[object, Step] = {}
    model, tokens = "", 0
    for number, row in enumerate(_rows(home)):
        match row:
            case {"type": "function_call" | "custom_tool_call", "call_id": call}:
                steps[call] = Step(kind="tool", text=_call_text(row))
            case {"call_id": call, "output": output} if call in steps:
                header, found, rest = str(output).partition("Output:\n")
                outcome = {
                    "output": rest if found else header,
                    "failed": bool(_FAILED.search(header)),
                }
                steps[call] = steps[call].model_copy(update=outcome)
            # A slow command ends only after its call has returned.
            case {"item": {"type": "CommandExecution", "id": call, "exit_code": code}} if (
                call in steps
            ):
                outcome = {
                    "output": row["item"].get("aggregated_output") or "",
                    "failed": code != 0,
                }
                steps[call] = steps[call].model_copy(update=outcome)
            case {"item": {"type": "AgentMessage" | "UserMessage" as who, "content": parts}}:
                text = "".join(part.get("text", "") for part in parts)
                steps[number] = Step(kind="user" if who == "UserMessage" else "say", text=text)
            case {"info": {"total_token_usage": {"total_tokens": int(total)}}}:
                tokens = total
            case {"model": str(name)}:
                model = name
    return Transcript(steps=list(steps.values())[1:], model=model, tokens=tokens)


def _rows(home: Path) -> list[dict[str, Any]]:
    rows = []
    for path in sorted((home / ".codex/sessions").rglob("*.jsonl")):
        with path.open("rb") as file:
            lines = jsonlines.Reader(file, loads=json.loads).iter(type=dict, skip_invalid=True)
            rows += [line.get("payload", {}) for line in lines]
    return rows


def _call_text(call: dict[str, Any]) -> str:
    given = call.get("arguments") or call.get("input", "")
    try:
        return str(json.loads(given)["cmd"])
    except (ValueError, TypeError, KeyError):
        return f"{call.get('name')} {given}"
