"""Codex's CLI."""

import json
import os
import re
from functools import cached_property
from http import HTTPStatus
from subprocess import CompletedProcess
from typing import Any

from pydantic import BaseModel, ValidationError

from skillmend_core.errors import SkillmendError
from skillmend_core.models import A, Question, Reply, prompts
from skillmend_core.models.answers import read_reply
from skillmend_core.models.cli import GO_AHEAD, Cli, files
from skillmend_core.models.codex_settings import (
    BARE,
    NO_TOOLS,
    as_options,
    home_without_notes,
    users_choice,
)
from skillmend_core.models.strict import strict_schema
from skillmend_core.sandbox.agent import Agent

_OPTIONS = (
    *("exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"),
    *("--ignore-user-config", "--ignore-rules"),
)
_STATUS = re.compile(r"status:? (\d{3})\b")
# For a 400, Codex gives the server's words and no status.
_REFUSED = re.compile("invalid_request_error|context window")


class _Catalog(BaseModel):
    models: list[dict[str, Any]]


class _Part(BaseModel):
    type: str = ""
    text: str = ""
    message: str = ""
    input_tokens: int = 0
    cached_input_tokens: int = 0
    output_tokens: int = 0


class CodexEvent(BaseModel):
    type: str
    item: _Part = _Part()
    usage: _Part = _Part()
    error: _Part = _Part()

    @classmethod
    def read(cls, line: str) -> "CodexEvent":
        """A line that is no event gets an empty type."""
        try:
            return cls.model_validate_json(line)
        except ValidationError:
            return cls(type="")


class Codex(Cli):
    program = "codex"
    package = "@openai/codex"
    family = "openai"
    login = "Run `codex login`, or set CODEX_API_KEY."
    login_variables = ("CODEX_", "OPENAI_")

    @property
    def agent(self) -> Agent:
        from skillmend_core.models.agents.codex import CodexAgent

        return CodexAgent(self)

    def _users_model(self) -> str | None:
        return users_choice()[0].get("model")

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        done = self._exec(question, answer_type)
        *events, last = map(CodexEvent.read, done.stdout.strip().split("\n"))
        if last.type != "turn.completed":
            raise self.explain(last.error.message or _last_words(done))
        texts = ["", *(event.item.text for event in events if event.item.type == "agent_message")]
        tokens = last.usage.input_tokens + last.usage.output_tokens
        return read_reply(texts[-1], answer_type, tokens, None, last.usage.cached_input_tokens)

    def explain(self, said: str) -> SkillmendError:
        if found := _STATUS.search(said):
            return self.failure(int(found[1]), said)
        return self.failure(HTTPStatus.BAD_REQUEST if _REFUSED.search(said) else None, said)

    def check_login(self) -> None:
        settings, variables = users_choice()
        with files({}) as folder:
            done = self._run(["login", "status"], variables=home_without_notes(settings, folder))
        # That command knows only the login that Codex has stored.
        provider = settings.get("model_providers", {}).get(settings.get("model_provider"))
        if provider is not None and not provider.get("requires_openai_auth"):
            if (key := provider.get("env_key")) and not variables.get(key):
                raise self.failure(HTTPStatus.UNAUTHORIZED, f"its provider needs {key}")
        elif done.returncode and not os.environ.get("CODEX_API_KEY"):
            raise self.failure(HTTPStatus.UNAUTHORIZED, "says `codex login status`")

    def _exec(self, question: Question, answer_type: type[BaseModel]) -> CompletedProcess[str]:
        settings, variables = users_choice()
        system = prompts.system(question.prefix)
        prompt = prompts.message(question.text)
        # In a prompt, `$name` sends the user's skill of that name, whatever the settings say.
        if "$" in prompt:
            system, prompt = f"{system}\n{prompt}", GO_AHEAD
        schema = json.dumps(strict_schema(answer_type))
        catalog = json.dumps({"models": [model | NO_TOOLS for model in self.catalog]})
        with files({"system.md": system, "schema.json": schema, "models.json": catalog}) as f:
            variables |= home_without_notes(settings, f)
            settings["model_instructions_file"] = str(f / "system.md")
            settings["model_catalog_json"] = str(f / "models.json")
            arguments = [*_OPTIONS, *self.model_option(), *as_options(settings | BARE)]
            arguments += [f"--output-schema={f / 'schema.json'}", "-"]
            return self._run(arguments, prompt, variables)

    @cached_property
    def catalog(self) -> list[dict[str, Any]]:
        done = self._run(["debug", "models", *as_options(BARE)])
        try:
            return _Catalog.model_validate_json(done.stdout).models
        except ValidationError:
            raise self.failure(None, _last_words(done)) from None


def _last_words(done: CompletedProcess[str]) -> str:
    return " ".join(line for line in done.stderr.splitlines() if not line.startswith("WARNING"))
