"""Claude Code's CLI."""

import json
import os
from http import HTTPStatus
from typing import Any

from pydantic import BaseModel

from skillmend_core.errors import ModelUnavailable
from skillmend_core.models import A, Question, Reply, prompts
from skillmend_core.models.answers import InvalidAnswer, read_reply
from skillmend_core.models.cli import Cli, files
from skillmend_core.models.failures import Declined
from skillmend_core.models.strict import strict_schema
from skillmend_core.sandbox.agent import Agent
from skillmend_core.system.home import claude_folder

_OPTIONS = (
    *("--print", "--output-format=json", "--no-session-persistence", "--max-turns=4"),
    # --bare would lose a subscription's login, and --restricted one in the user's settings.
    *("--tools=", "--safe-mode", "--strict-mcp-config", "--setting-sources=user"),
    "--disable-slash-commands",
)
VARIABLES = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_MAX_RETRIES": "2",
    # Otherwise an error or a refusal is answered by another model, which passed no controls.
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
}
# Otherwise `@path` sends that file, even with no tools.
_VARIABLES = VARIABLES | {"CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
_CLOUD_LOGINS = {
    "CLAUDE_CODE_USE_BEDROCK": "AWS_",
    "CLAUDE_CODE_USE_VERTEX": "GOOGLE_",
    "CLAUDE_CODE_USE_FOUNDRY": "AZURE_",
}
_MISSED_THE_SCHEMA = ("error_max_structured_output_retries", "error_max_turns")


class TokenUsage(BaseModel):
    input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    cache_read_input_tokens: int = 0
    output_tokens: int = 0

    @property
    def total(self) -> int:
        return sum(vars(self).values())


class _Result(BaseModel):
    subtype: str
    is_error: bool
    result: str = ""
    stop_reason: str | None = None
    errors: list[str] = []
    api_error_status: int | None = None
    structured_output: dict[str, Any] | None = None
    total_cost_usd: float | None = None
    usage: TokenUsage = TokenUsage()


class Claude(Cli):
    program = "claude"
    package = "@anthropic-ai/claude-code"
    family = "anthropic"
    login = "Run `claude auth login`, or set CLAUDE_CODE_OAUTH_TOKEN or ANTHROPIC_API_KEY."

    @property
    def login_variables(self) -> tuple[str, ...]:
        switches = os.environ | _users_variables()
        clouds = (start for switch, start in _CLOUD_LOGINS.items() if switches.get(switch))
        return ("ANTHROPIC_", "CLAUDE_CODE_OAUTH_", "CLAUDE_CODE_CLIENT_", *clouds)

    @property
    def agent(self) -> Agent:
        from skillmend_core.models.agents.claude import ClaudeAgent

        return ClaudeAgent(self)

    def _users_model(self) -> str | None:
        return self.environment().get("ANTHROPIC_MODEL") or users_settings().get("model")

    def environment(self) -> dict[str, str]:
        return super().environment() | _users_variables()

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        result = self._result(question, answer_type)
        tokens, cost = result.usage.total, result.total_cost_usd
        said = " ".join([result.result, *result.errors])
        if result.subtype in _MISSED_THE_SCHEMA:
            raise InvalidAnswer(said, tokens, cost)
        if result.stop_reason == "refusal":
            raise Declined(self.name, said, tokens, cost)
        if result.is_error:
            raise self.failure(result.api_error_status, said)
        answer = result.structured_output
        text = result.result if answer is None else json.dumps(answer)
        return read_reply(text, answer_type, tokens, cost, result.usage.cache_read_input_tokens)

    def check_login(self) -> None:
        done = self._run(["auth", "status"], variables=_VARIABLES)
        if done.returncode:
            raise self.failure(HTTPStatus.UNAUTHORIZED, "says `claude auth status`")

    def _result(self, question: Question, answer_type: type[BaseModel]) -> _Result:
        # The CLI marks the end of the system prompt for the prompt cache.
        with files({"system.md": prompts.system(question.prefix)}) as folder:
            arguments = [
                *_OPTIONS,
                *self.model_option(),
                f"--system-prompt-file={folder / 'system.md'}",
                f"--json-schema={json.dumps(strict_schema(answer_type))}",
            ]
            prompt = prompts.message(question.text)
            done = self._run(arguments, prompt, _VARIABLES)
        try:
            printed = json.loads(done.stdout)
            # With `verbose` in the user's settings, it prints every event, and the result last.
            return _Result.model_validate(printed[-1] if isinstance(printed, list) else printed)
        except (ValueError, IndexError):
            raise self.failure(None, done.stderr or done.stdout) from None


class _Settings(BaseModel, extra="allow"):
    env: dict[str, Any] = {}


def users_settings() -> dict[str, Any]:
    path = claude_folder() / "settings.json"
    try:
        return _Settings.model_validate_json(
            path.read_text("utf-8-sig").strip() or "{}"
        ).model_dump()
    except FileNotFoundError:
        return _Settings().model_dump()
    except (OSError, ValueError):
        raise ModelUnavailable(
            f"Claude Code's {path} cannot be read as settings. Correct that file."
        ) from None


def _users_variables() -> dict[str, str]:
    return {name: str(value) for name, value in users_settings()["env"].items()}
