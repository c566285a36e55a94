"""Telling a person's words from the text that clients and other programs put in their place."""

import re

_WRAPPERS = (
    "system-reminder|system[_-]instructions?|ide_opened_file|ide_selection|ide_diagnostics"
    "|user-prompt-submit-hook|hook_context"
)
_WRAPPER = re.compile(rf"<({_WRAPPERS})>.*?(?:</\1>|\Z)", re.S)
_MACHINE = re.compile(
    # Clients name their tags with a hyphen or an underscore, which HTML's own tags never have.
    r"<(?:[a-z]+[-_][\w-]+|skill|scratchpad|heartbeat|tick)[\s>]"
    r"|This session is being continued|Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:"
    r"|Caveat: The messages below|Base directory for this skill:|# AGENTS\.md instructions"
    r"|\[Request interrupted|\[Image: |Unknown (?:skill|slash command): |\w+ hook feedback:"
    r"|Another Claude session sent a message|## Code review guidelines:|System: "
    r'|\{"task_id":'
    r"|(?:Tool loaded\.|Warmup|Continue from where you left off\.)\Z"
)
# Codex puts an editor's context before the typed text, and Gemini the named files after it.
_REQUEST = "## My request for Codex:"
_ATTACHED = "--- Content from referenced files ---"


def unwrapped(text: str) -> str:
    return (_WRAPPER.sub("", text) if "<" in text else text).strip()


def human_words(text: str) -> str:
    """What a person typed, or nothing."""
    text = unwrapped(text)
    if _MACHINE.match(text):
        return ""
    return text.rpartition(_REQUEST)[2].partition(_ATTACHED)[0].strip()


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
