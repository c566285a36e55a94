"""A provider's API, or any server that speaks one, through pydantic-ai."""

import asyncio
import json
import os
import re
from typing import Any

from httpx2 import InvalidURL
from pydantic import BaseModel
from pydantic_ai import ModelRequest, ModelResponse, exceptions, models
from pydantic_ai.direct import model_request
from pydantic_ai.models.anthropic import AnthropicModelSettings
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIChatModelSettings
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.providers import Provider, infer_provider, infer_provider_class

from skillmend_core.errors import ModelUnavailable, UsageError
from skillmend_core.models import A, Question, Reply, prompts
from skillmend_core.models.answers import InvalidAnswer, read_reply
from skillmend_core.models.failures import TIMEOUT_SECONDS, failure, too_slow
from skillmend_core.models.strict import strict_schema

_MAKERS = {"claude": "anthropic", r"gpt|codex|\bo\d": "openai", "gemini|gemma": "google"}
_LOGIN = "Set the provider's key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY."
# Room for reasoning and an edit. A small model can otherwise write until its context is full.
_MOST_TOKENS = 16_000


class _Settings(AnthropicModelSettings, OpenAIChatModelSettings, total=False):
    """Each provider reads its own."""


class Api:
    def __init__(self, provider: str, model: str, *, timeout: float = TIMEOUT_SECONDS) -> None:
        self.name = f"api:{provider}:{model}"
        self.family = _family(model)
        self._id = f"{_known(provider)}:{model}"
        self._timeout = timeout

    def ask(self, question: Question, answer_type: type[A]) -> Reply[A]:
        try:
            response = asyncio.run(self._request(question, answer_type))
        except TimeoutError:
            raise too_slow(self.name, self._timeout) from None
        except exceptions.ModelHTTPError as error:
            raise failure(self.name, error.status_code, str(error), _LOGIN) from None
        except exceptions.UnexpectedModelBehavior as error:
            raise InvalidAnswer(error.message) from None
        except exceptions.ModelAPIError as error:
            raise failure(self.name, None, str(error), _LOGIN) from None
        # The SDKs do not check the form of a reply whose status is 200.
        except (TypeError, AttributeError, LookupError, ValueError, AssertionError) as error:
            raise ModelUnavailable(
                f"{self.name} sent a reply that is not in its provider's form "
                f"({type(error).__name__}). Check its _BASE_URL and any proxy, and run again."
            ) from error
        tokens = response.usage.total_tokens
        return read_reply(response.text or "", answer_type, tokens, _cost(response))

    def check_login(self) -> None:
        self._connect()

    def _connect(self) -> models.Model:
        """Anew for each call: a client belongs to one event loop, and each thread has its own."""
        try:
            return models.infer_model(self._id, _provider)
        except InvalidURL as error:
            raise UsageError(f"{self.name} has a bad _BASE_URL ({error}). Mend it.") from None
        except exceptions.UserError as error:
            # The rest of the message is for programmers.
            remedy = re.split(r" or pass |\. ", error.message)[0]
            raise ModelUnavailable(f"{self.name} is not set up. {remedy}.") from None

    async def _request(self, question: Question, answer_type: type[BaseModel]) -> ModelResponse:
        schema = strict_schema(answer_type)
        settings = _Settings(
            max_tokens=_MOST_TOKENS, timeout=self._timeout, anthropic_cache_instructions=True
        )
        async with asyncio.timeout(self._timeout), self._connect() as model:
            if model.system == "openai":
                settings["openai_store"] = False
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

    # The other makers' SDKs try three times unasked.
    return GoogleProvider(retry_options=HttpRetryOptions(attempts=3))


def _family(model: str) -> str:
    """By the model's name, since one provider may serve many makers' models."""
    name = model.lower().rpartition("/")[2]
    makers = (maker for pattern, maker in _MAKERS.items() if re.search(pattern, name))
    return next(makers, re.split("[^a-z]", name)[0] or name)


def _cost(response: ModelResponse) -> float | None:
    if response.usage.cost is not None:
        return float(response.usage.cost)
    try:
        return float(response.cost().total_price)
    # An unknown model, or a server that counts no tokens.
    except (LookupError, ValueError):
        return None
