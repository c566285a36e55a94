"""Codex's settings: the user's model and login, and nothing else of theirs."""

import json
import os
import tomllib
from pathlib import Path
from typing import Any

from skillmend_core.errors import ModelUnavailable
from skillmend_core.models.cli import link_login
from skillmend_core.sandbox import NoSandbox
from skillmend_core.system.home import codex_folder

_SHELL_FEATURES = ("shell_tool", "unified_exec")
_FEATURES_OFF = (
    *("shell_snapshot", "view_image", "image_generation", "skill_mcp_dependency_install"),
    *("apps", "plugins", "hooks", "multi_agent", "browser_use", "computer_use", "tool_suggest"),
    *("goals", "sleep_tool", "memories", "unbounded_connection_retries"),
    # With this, the instructions are sent twice.
    "incremental_tools",
)
FOR_TASKS = {
    # --disable would fail on a feature that this version of Codex does not know.
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "approval_policy": "never",
    "web_search": "disabled",
    "agents.enabled": False,
    "tools.experimental_request_user_input.enabled": False,
    "skills.bundled.enabled": False,
    "project_doc_max_bytes": 0,
    "project_root_markers": [],
    "analytics.enabled": False,
    "check_for_update_on_startup": False,
}
BARE = FOR_TASKS | {
    "features": dict.fromkeys((*_SHELL_FEATURES, *_FEATURES_OFF), False),
    "tools.update_plan.enabled": False,
    "skills.include_instructions": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    "include_collaboration_mode_instructions": False,
}
# No setting turns off the tools that come with a model's entry in the catalog.
PLAIN_TOOLS: dict[str, object] = {
    # Otherwise commands are called from scripts, and the log does not hold them all.
    "tool_mode": None,
    "multi_agent_version": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}
NO_TOOLS = PLAIN_TOOLS | {"apply_patch_tool_type": None}
_THEIRS = (
    *("model", "model_provider", "model_reasoning_effort", "openai_base_url", "chatgpt_base_url"),
    *("cli_auth_credentials_store", "forced_login_method", "forced_chatgpt_workspace_id"),
)
_NOTES = ("AGENTS.override.md", "AGENTS.md")
_LOGIN_FILES = ("auth.json", ".env")
_FORGE_TOKENS = {"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}


def _users_home() -> Path:
    return codex_folder().absolute()


def users_choice() -> tuple[dict[str, Any], dict[str, str]]:
    """The user's settings for their model and login, and the variables that these need."""
    theirs = _read(_users_home() / "config.toml")
    settings = {key: theirs[key] for key in _THEIRS if key in theirs}
    name = theirs.get("model_provider")
    if not (provider := theirs.get("model_providers", {}).get(name)):
        return settings, {}
    return settings | {"model_providers": {name: provider}}, _move_secrets(provider)


def home_without_notes(settings: dict[str, Any], spare: Path) -> dict[str, str]:
    """CODEX_HOME for a home without AGENTS.md, which Codex sends whatever its settings say."""
    theirs = _users_home()
    notes = [path for name in _NOTES if (path := theirs / name).is_file() and path.stat().st_size]
    if not notes:
        return {}
    if _uses_keyring(settings):
        raise ModelUnavailable(
            f"Codex would send {notes[0]} with every question, and its login in the keyring works "
            "only from that folder. Set CODEX_HOME to another folder and run `codex login`."
        )
    # Codex saves a refreshed login in place, so it goes through the link.
    link_login(_LOGIN_FILES, theirs, spare)
    return {"CODEX_HOME": str(spare)}


def link_users_login(settings: dict[str, Any], home: Path) -> None:
    """For the agent under test, which always gets a home of its own."""
    if _uses_keyring(settings) and not os.environ.get("CODEX_API_KEY"):
        raise NoSandbox(
            "Codex runs tasks from a temporary home, where its login in the keyring does not work. "
            'Set cli_auth_credentials_store = "file" in its config.toml, and run `codex login`.'
        )
    link_login(_LOGIN_FILES, _users_home(), home)


def _uses_keyring(settings: dict[str, Any]) -> bool:
    """In the keyring, a login is filed under the path of its home."""
    return settings.get("cli_auth_credentials_store") in ("keyring", "auto")


def as_options(settings: dict[str, Any]) -> list[str]:
    return [f"--config={key}={_toml(value)}" for key, value in settings.items()]


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise ModelUnavailable(
            f"Codex's {path} cannot be read ({error}). Correct that file."
        ) from None


def _move_secrets(provider: dict[str, Any]) -> dict[str, str]:
    """Move the provider's secrets to variables, since anyone can read a command line."""
    headers = provider.setdefault("env_http_headers", {})
    named = {provider.get("env_key"), *headers.values()} - _FORGE_TOKENS
    variables = {name: value for name, value in os.environ.items() if name in named}
    if token := provider.pop("experimental_bearer_token", None):
        variables.setdefault(provider.setdefault("env_key", "SKILLMEND_BEARER_TOKEN"), token)
    for number, (header, value) in enumerate(provider.pop("http_headers", {}).items()):
        variables.setdefault(headers.setdefault(header, f"SKILLMEND_HEADER_{number}"), value)
    return variables


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ",".join(f"{_toml(key)}={_toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
