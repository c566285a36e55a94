"""Gemini's CLI."""

import json
import os
import re
from http import HTTPStatus
from pathlib import Path
from subprocess import CompletedProcess
from typing import Any

from pydantic import BaseModel, ValidationError

from skillmend_core.errors import ModelUnavailable, SkillmendError
from skillmend_core.models import A, Question, Reply, prompts
from skillmend_core.models.answers import InvalidAnswer, read_reply
from skillmend_core.models.cli import GO_AHEAD, Cli, files, link_login
from skillmend_core.models.failures import Declined
from skillmend_core.models.strict import strict_schema
from skillmend_core.system.home import gemini_folder

_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "general": {"enableAutoUpdate": False, "maxAttempts": 3},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
_NO_TOOLS = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
# Vertex AI refuses the empty list of tools that the CLI would send, so there one is declared.
# Under a rule that depends on the arguments, the CLI declares a tool but denies each call.
_DECLARED_TOOL = "list_directory"
_ANY_ARGUMENTS = 'argsPattern = "."\n'
_DEFAULT_MODEL = "pro"
_OPTIONS = ("--output-format=json", "--skip-trust", "--extensions=none", "--approval-mode=default")
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json", ".env")
# The CLI rewrites these in a system prompt.
_REWRITTEN = re.compile(r"\n{3}|\$\{(AgentSkills|SubAgents|AvailableTools|\w+_ToolName)\}")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', re.S)
_NO_LOGIN_EXIT = 41
_NO_INPUT_EXIT = 42


class _UsersChoice(BaseModel):
    """The part of the user's settings that says how they log in, and to which model."""

    security: dict[str, Any] = {}
    model: dict[str, Any] = {}


class _Tokens(BaseModel):
    total: int
    cached: int = 0


class _Use(BaseModel):
    tokens: _Tokens


class _Stats(BaseModel):
    models: dict[str, _Use]


class _Error(BaseModel):
    type: str = ""
    message: str
    code: int | None = None


class _Result(BaseModel):
    response: str = ""
    stats: _Stats
    error: _Error | None = None


class _Failure(BaseModel):
    error: _Error


class Gemini(Cli):
    program = "gemini"
    package = "@google/gemini-cli"
    family = "google"
    login = (
        "Set GEMINI_API_KEY. Run `gemini` and sign in only with a Gemini Code Assist licence: "
        "free, Pro and Ultra accounts have moved to Antigravity CLI."
    )
    login_variables = ("GEMINI_", "GOOGLE_")

    def _users_model(self) -> str | None:
        return os.environ.get("GEMINI_MODEL") or _users_choice(gemini_folder()).model.get("name")

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        done = self._converse(*_texts(question, answer_type))
        try:
            result = _Result.model_validate_json(done.stdout)
        except ValidationError:
            raise self._explain(done) from None
        used = [use.tokens for use in result.stats.models.values()]
        tokens, reused = sum(each.total for each in used), sum(each.cached for each in used)
        if result.error and "blocked" in result.error.message:
            raise Declined(self.name, result.error.message, tokens)
        if result.error:
            raise InvalidAnswer(result.error.message, tokens)
        return read_reply(result.response, answer_type, tokens, None, reused)

    def check_login(self) -> None:
        done = self._converse("", "")
        if done.returncode != _NO_INPUT_EXIT:
            raise self._explain(done)

    def _converse(self, system: str, message: str) -> CompletedProcess[str]:
        """In a home of its own, or the CLI would load the user's notes and keep every question."""
        theirs = gemini_folder()
        chosen = _users_choice(theirs)
        tools = [_DECLARED_TOOL] if _uses_vertex(chosen) else []
        # Under `auto`, the CLI's default, a router would pick a model for each question.
        routed = self.chosen_model.startswith("auto")
        chosen.model.setdefault("name", _DEFAULT_MODEL)
        settings = chosen.model_dump() | _SETTINGS | {"tools": {"core": tools}}
        texts = {
            ".gemini/settings.json": json.dumps(settings),
            "policy.toml": _NO_TOOLS + (_ANY_ARGUMENTS if tools else ""),
            "system.md": system,
            "session.jsonl": _session(message),
        }
        with files(texts) as folder:
            link_login(_LOGIN_FILES, theirs, folder / ".gemini")
            # The CLI takes the nearest .env above its folder, and anyone can write one in /tmp.
            if not (theirs / ".env").exists():
                (folder / ".gemini" / ".env").touch()
            variables = {
                # After an error, it leaves the whole question in the temporary folder.
                "TMPDIR": str(folder),
                "GEMINI_CLI_HOME": str(folder),
                "GEMINI_SYSTEM_MD": str(folder / "system.md"),
                "GEMINI_CLI_NO_RELAUNCH": "true",
                "NO_BROWSER": "true",
            }
            arguments = [
                *_OPTIONS,
                *self.model_option(_DEFAULT_MODEL if routed else ""),
                f"--allowed-mcp-server-names={folder.name}",
                f"--policy={folder / 'policy.toml'}",
                f"--session-file={folder / 'session.jsonl'}",
            ]
            return self._run(arguments, GO_AHEAD if message else "", variables, within=folder)

    def _explain(self, done: CompletedProcess[str]) -> SkillmendError:
        try:
            last = "{\n" + f"\n{done.stderr}".rpartition("\n{\n")[2]
            error = _Failure.model_validate_json(last).error
        except ValidationError:
            error = _Error(message=done.stderr or done.stdout)
        status = HTTPStatus.UNAUTHORIZED if done.returncode == _NO_LOGIN_EXIT else error.code
        return self.failure(status, error.message)


def _texts(question: Question, answer_type: type[BaseModel]) -> tuple[str, str]:
    prefix, text = question.prefix.rstrip("\n"), question.text
    if _REWRITTEN.search(f"\n\n{prefix}"):
        prefix, text = "", f"{prefix}\n\n{text}"
    schema = json.dumps(strict_schema(answer_type))
    system = prompts.system(prefix)
    return system, prompts.message(text, schema=schema)


def _session(message: str) -> str:
    """A session to import. In a prompt, `@path` would send a file and `\\@` keeps its backslash."""
    rows = [
        {"sessionId": "question", "projectHash": "question"},
        {"id": "question", "type": "user", "content": message},
    ]
    return "".join(json.dumps(row) + "\n" for row in rows)


def _uses_vertex(chosen: _UsersChoice) -> bool:
    if selected := chosen.security.get("auth", {}).get("selectedType"):
        return bool(selected == "vertex-ai")
    return os.environ.get("GOOGLE_GENAI_USE_VERTEXAI") == "true"


def _users_choice(folder: Path) -> _UsersChoice:
    path = folder / "settings.json"
    try:
        text = _STRING_OR_COMMENT.sub(r"\1", path.read_text("utf-8-sig"))
        return _UsersChoice.model_validate_json(text)
    except FileNotFoundError:
        return _UsersChoice()
    except (OSError, ValueError):
        raise ModelUnavailable(
            f"Gemini's {path} cannot be read as settings. Correct that file."
        ) from None
