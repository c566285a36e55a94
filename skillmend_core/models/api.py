"""A provider's API, or any server that speaks one, through pydantic-ai."""

import asyncio
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from httpx2 import InvalidURL
from pydantic import BaseModel
from pydantic_ai import ModelRequest, ModelResponse, exceptions, models
from pydantic_ai.direct import model_request
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class
from pydantic_ai.settings import CacheSetting, ModelSettings

from skillmend_core.errors import ModelUnavailable, UsageError
from skillmend_core.models import A, Question, Reply, prompts
from skillmend_core.models.answers import InvalidAnswer, read_reply
from skillmend_core.models.failures import TIMEOUT_SECONDS, Declined, failure, too_slow
from skillmend_core.models.strict import strict_schema
from skillmend_core.sandbox.agent import Agent

_MAKERS = {"claude": "anthropic", r"gpt|codex|\bo\d": "openai", "gemini|gemma": "google"}
_MODEL_NAME = re.compile(r"\w[\w.-]*")
_LOGIN = "Set the provider's key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY."
# Room for reasoning and an edit. A small model can otherwise write until its context is full.
_MAX_TOKENS = 16_000


class Api:
    def __init__(self, provider: str, model: str, *, timeout: float = TIMEOUT_SECONDS) -> None:
        self.name = f"api:{provider}:{model}"
        self.family = _family(model)
        self._provider = provider
        self._id = f"{_known(provider)}:{model}"
        self._timeout = timeout

    @property
    def agent(self) -> Agent:
        from skillmend_core.models.agents.api import ApiAgent

        return ApiAgent(self)

    def may_offer(self, model: str) -> bool:
        """Whether this is the maker's own API, and the model is another of that maker's."""
        return (
            bool(_MODEL_NAME.fullmatch(model)) and _family(model) == self.family == self._provider
        )

    def with_model(self, model: str) -> "Api":
        return Api(self._provider, model, timeout=self._timeout)

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        try:
            with self.explaining_failures():
                response = asyncio.run(self._request(question, answer_type))
        except TimeoutError:
            raise too_slow(self.name, self._timeout) from None
        except exceptions.UnexpectedModelBehavior as error:
            raise InvalidAnswer(error.message) from None
        usage, cost = response.usage, cost_of(response)
        if response.finish_reason == "content_filter":
            raise Declined(self.name, "it declined to answer", usage.total_tokens, cost)
        text = response.text or ""
        return read_reply(text, answer_type, usage.total_tokens, cost, usage.cache_read_tokens)

    @contextmanager
    def explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except exceptions.ContentFilterError as error:
            raise Declined(self.name, error.message) from None
        except exceptions.ModelHTTPError as error:
            raise failure(self.name, error.status_code, str(error), _LOGIN) from None
        except exceptions.ModelAPIError as error:
            raise failure(self.name, None, str(error), _LOGIN) from None
        # The SDKs do not check the form of a reply whose status is 200.
        except (TypeError, AttributeError, LookupError, ValueError, AssertionError) as error:
            raise ModelUnavailable(
                f"{self.name} sent a reply that is not in its provider's form "
                f"({type(error).__name__}). Check its _BASE_URL and any proxy, and run again."
            ) from error

    def check_login(self) -> None:
        self.connect()

    def connect(self) -> models.Model:
        """A new client for each call: it belongs to one event loop, and each thread has its own."""
        try:
            return models.infer_model(self._id, _provider)
        except InvalidURL as error:
            raise UsageError(f"{self.name} has a bad _BASE_URL ({error}). Correct it.") from None
        except exceptions.UserError as error:
            # The rest of the message is for programmers.
            remedy = re.split(r" or pass |\. ", error.message)[0]
            raise ModelUnavailable(f"{self.name} is not set up. {remedy}.") from None

    def settings(self, model: models.Model, prefix: str, cache: CacheSetting) -> ModelSettings:
        settings = OpenAIChatModelSettings(
            max_tokens=_MAX_TOKENS, timeout=self._timeout, cache=cache
        )
        if model.system == "openai":
            settings["openai_store"] = False
            # OpenAI sends requests with one key to one cache. A compatible server may refuse it.
            if self.family == "openai":
                digest = hashlib.sha256(prefix.encode(errors="replace"))
                settings["openai_prompt_cache_key"] = digest.hexdigest()[:32]
        return settings

    async def _request(self, question: Question, answer_type: type[BaseModel]) -> ModelResponse:
        schema = strict_schema(answer_type)
        async with asyncio.timeout(self._timeout), self.connect() as model:
            # The question after the prefix is never sent again, so caching it would only cost.
            settings = self.settings(model, f"{schema}{question.prefix}", {"messages": False})
            native = model.profile.get("supports_json_schema_output")
            form = models.ModelRequestParameters(
                output_mode="native" if native else "prompted",
                output_object=OutputObjectDefinition(schema, answer_type.__name__, strict=True),
            )
            # llama.cpp and Ollama hold the model to the schema, but do not show it.
            shown = json.dumps(schema) if native and isinstance(model, OpenAIChatModel) else ""
            request = ModelRequest.user_text_prompt(
                prompts.message(question.text, schema=shown),
                instructions=prompts.system(question.prefix),
            )
            return await model_request(
                model, [request], model_settings=settings, model_request_parameters=form
            )


def _known(provider: str) -> str:
    """The provider, as pydantic-ai names it."""
    # Compatible servers speak Chat Completions, and few of them the Responses API.
    if provider == "openai" and os.environ.get("OPENAI_BASE_URL"):
        return "openai-chat"
    provider = {"gemini": "google"}.get(provider, provider)
    try:
        infer_provider_class(provider)
    except ValueError:
        raise UsageError(
            f"There is no provider {provider!r}. Use anthropic, openai, google, ollama or "
            "openrouter. For a compatible server, use openai and set OPENAI_BASE_URL."
        ) from None
    except ImportError as error:
        raise ModelUnavailable(f"The provider {provider} needs a package. {error}") from None
    return provider


def _provider(name: str) -> Provider[Any]:
    if name != "google":
        return infer_provider(name)
    from google.genai.types import HttpRetryOptions
    from pydantic_ai.providers.google import GoogleProvider

    # The other makers' SDKs make three attempts by default.
    return GoogleProvider(retry_options=HttpRetryOptions(attempts=3))


def _family(model: str) -> str:
    """By the model's name, since one provider may serve many makers' models."""
    name = model.lower().rpartition("/")[2]
    makers = (maker for pattern, maker in _MAKERS.items() if re.search(pattern, name))
    return next(makers, re.split("[^a-z]", name)[0] or name)


def cost_of(response: ModelResponse) -> float | None:
    if response.usage.cost is not None:
        return float(response.usage.cost)
    try:
        return float(response.cost().total_price)
    # An unknown model, or a server that counts no tokens.
    except (LookupError, ValueError):
        return None
