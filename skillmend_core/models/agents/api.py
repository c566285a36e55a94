"""An API model as the agent under test: pydantic-ai's own loop, with a shell in our sandbox."""

import asyncio
from functools import partial

from pydantic_ai import Agent, ModelMessage, ModelResponse, Tool, exceptions
from pydantic_ai.usage import RunUsage, UsageLimits

from skillmend_core import token_count
from skillmend_core.errors import SkillmendError
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.models.agents.common import (
    TOO_MANY_STEPS,
    TOO_SLOW,
    model_failed,
    request_with_target,
    unfinished,
    with_seen_model,
)
from skillmend_core.models.agents.shell import BROKEN, run_command
from skillmend_core.models.api import Api, cost_of
from skillmend_core.sandbox import Sandbox
from skillmend_core.sandbox.agent import (
    MAX_STEPS,
    RUN_SECONDS,
    Assignment,
    RunFailed,
    Step,
    Transcript,
)
from skillmend_core.templates import render


class ApiAgent:
    def __init__(self, api: Api) -> None:
        self.name = api.name
        self._api = api

    def run(self, assignment: Assignment, sandbox: Sandbox) -> Transcript:
        seen = assignment.model if self._api.may_offer(assignment.model) else ""
        return with_seen_model(partial(self._run, assignment, sandbox), seen)

    def _run(self, assignment: Assignment, sandbox: Sandbox, model: str) -> Transcript:
        api = self._api.with_model(model) if model else self._api
        run = _Run(api, assignment, sandbox)
        try:
            with api.explaining_failures():
                asyncio.run(run.converse())
        except RunFailed:
            raise
        except SkillmendError as cause:
            tokens, cost = run.spent
            raise model_failed(
                cause, started=bool(run.steps), tokens=tokens, cost_usd=cost
            ) from None
        except (TimeoutError, exceptions.AgentRunError) as error:
            reasons = {TimeoutError: TOO_SLOW, exceptions.UsageLimitExceeded: TOO_MANY_STEPS}
            why = reasons.get(type(error), "the model's reply was unusable")
            raise unfinished(self.name, why, *run.spent) from None
        tokens, cost = run.spent
        name = run.responses[-1].model_name or ""
        return Transcript(steps=run.steps, model=name, tokens=tokens, cost_usd=cost)


class _Run:
    def __init__(self, api: Api, assignment: Assignment, sandbox: Sandbox) -> None:
        self.steps: list[Step] = []
        self.responses: list[ModelResponse] = []
        self._api, self._assignment, self._sandbox = api, assignment, sandbox
        self._tokens = 0

    @property
    def spent(self) -> tuple[int, float | None]:
        costs = [cost for each in self.responses if (cost := cost_of(each)) is not None]
        return self._tokens, sum(costs) if costs else None

    def shell(self, command: str) -> str:
        """Run a bash command. Each call starts in the project's folder, in a new shell."""
        result = run_command(command, self._assignment.folder, self._sandbox)
        if result is None:
            raise unfinished(self._api.name, BROKEN, *self.spent)
        failed = result.code != 0
        self.steps.append(Step(kind="tool", text=command, output=result.output, failed=failed))
        return f"Exit code {result.code}\n{result.output}"

    async def converse(self) -> None:
        assignment, system = self._assignment, _system_prompt(self._assignment)
        in_request = assignment.invoked and assignment.kind != "instructions"
        opening = request_with_target(assignment) if in_request else assignment.request
        history: list[ModelMessage] = []
        usage, limits = RunUsage(), UsageLimits(request_limit=None, tool_calls_limit=MAX_STEPS)
        async with asyncio.timeout(RUN_SECONDS), self._api.connect() as model:
            settings = self._api.settings(model, system, cache=True)
            tools = [Tool(self.shell, sequential=True)]
            agent = Agent(
                model, instructions=system, tools=tools, model_settings=settings, retries=3
            )
            for turn, text in enumerate([opening, *assignment.replies]):
                if turn:
                    self.steps.append(Step(kind="user", text=text))
                async with agent.iter(
                    text, message_history=history, usage=usage, usage_limits=limits
                ) as run:
                    async for node in run:
                        if Agent.is_call_tools_node(node):
                            self._record(node.model_response, system + opening)
                    history = run.all_messages()

    def _record(self, response: ModelResponse, prompt: str) -> None:
        self.responses.append(response)
        # Some servers count no tokens, and the night's limit must hold for them too.
        self._tokens += response.usage.total_tokens or token_count.tokens(f"{prompt}{self.steps}")
        if response.finish_reason in ("content_filter", "length"):
            raise unfinished(self._api.name, "the model's reply was cut off", *self.spent)
        if response.text:
            self.steps.append(Step(kind="say", text=response.text))


def _system_prompt(assignment: Assignment) -> str:
    text = assignment.main_file.read_text("utf-8-sig", errors="replace")
    description = read_frontmatter(text).fields.get("description", "")
    return render(__package__, "system", assignment=assignment, text=text, description=description)
