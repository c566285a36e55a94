"""Telling a person's words from the text that clients and other programs put around them."""

import re

_WRAPPERS = (
    "system[_-]reminder|system[_-]instructions?|ide_opened_file|ide_selection|ide_diagnostics"
    "|user-prompt-submit-hook|hook_context|pasted_content|current_datetime|reminder"
)
_WRAPPER = re.compile(rf"<({_WRAPPERS})(?: [^<>]*)?>.*?(?:</\1(?: [^<>]*)?>|\Z)", re.S)
# Clients name their tags with a hyphen or an underscore, which HTML's own tags never have.
_TAG = r"[a-z]+[-_][\w-]+|skill|scratchpad|heartbeat|tick"
_CONTEXT = re.compile(rf"\s*<({_TAG}|image|file)(?:\s[^<>]*)?(?:/>|>.*?</\1(?: [^<>]*)?>)", re.S)
_CLOSING_TAG = re.compile(rf"</({_TAG})>\Z")
# What follows one of these was written by the same program.
_NOTICE = re.compile(
    r"<(?:[\w-]*(?:notification|message|event|task|command)|bash-|skill|heartbeat|tick|turn_)"
)
_MACHINE = re.compile(
    rf"<(?:{_TAG})[\s>]"
    r"|This session is being continued|Implement the following plan:|PLEASE IMPLEMENT THIS PLAN:"
    r"|Caveat: The messages below|Base directory for this skill:|# AGENTS\.md instructions"
    r"|\[Request interrupted|\[Image: |Unknown (?:skill|slash command): |\w+ hook feedback:"
    r"|Another Claude session sent a message|## Code review guidelines:|System: "
    r'|\{"task_id":'
    r"|(?:Tool loaded\.|Warmup|Continue from where you left off\.)\Z"
)
# Codex puts an editor's context before the typed text, and Gemini the named files after it.
_REQUEST = re.compile(r"## My request(?: for Codex)?:")
_ATTACHED = "--- Content from referenced files ---"


def unwrapped(text: str) -> str:
    return (_WRAPPER.sub("", text) if "<" in text else text).strip()


def human_words(text: str) -> str:
    """What a person typed, without what they pasted or the client added. It may be empty."""
    text = unwrapped(text)
    if _NOTICE.match(text):
        return ""
    text = _without_context(text)
    if _MACHINE.match(text):
        return ""
    return _REQUEST.split(text)[-1].partition(_ATTACHED)[0].strip()


def tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()


def _without_context(text: str) -> str:
    """Cut off the tagged blocks before and after the words, whatever the tags are called."""
    start, end = 0, len(text)
    while block := _CONTEXT.match(text, start):
        start = block.end()
    while closing := _CLOSING_TAG.search(text, max(start, end - 100), end):
        if (opening := text.rfind(f"\n<{closing[1]}", start, end)) < 0:
            break
        end = opening
        while end > start and text[end - 1].isspace():
            end -= 1
    return text[start:end].strip()
