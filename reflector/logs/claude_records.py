"""The fields that we read in Claude Code's records. The rest is never decoded."""

from msgspec import Raw, Struct

_NOTHING = Raw(b"null")


class ContentBlock(Struct, gc=False):
    type: str = ""
    text: str = ""
    id: str = ""
    name: str = ""
    input: Raw = _NOTHING
    tool_use_id: str = ""
    content: Raw = _NOTHING
    is_error: bool | None = None


class Message(Struct, gc=False):
    content: str | list[ContentBlock] = ""
    model: str | None = None


class Origin(Struct, gc=False):
    kind: str = "human"


class Attachment(Struct, gc=False, rename="camel"):
    type: str = ""
    command_mode: str = "prompt"
    prompt: Raw = _NOTHING
    origin: Origin | None = None
    is_meta: bool | None = None


class Record(Struct, gc=False, rename="camel"):
    type: str
    uuid: str | None = None
    parent_uuid: str | None = None
    timestamp: str | None = None
    session_id: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    message: Message | None = None
    is_sidechain: bool | None = None
    agent_id: str | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    origin: Origin | None = None
    prompt_source: str | None = None
    attribution_skill: str | None = None
    attribution_agent: str | None = None
    tool_denial_kind: str | None = None
    tool_use_result: Raw = _NOTHING
    attachment: Attachment | None = None
    operation: str | None = None
    content: Raw = _NOTHING
    pr_url: str | None = None
    pr_repository: str | None = None
