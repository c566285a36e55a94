from functools import partial
from threading import Event

import pytest
from pydantic_ai.providers.openrouter import OpenRouterProvider

from skillmend_core.errors import ModelUnavailable, UsageError
from skillmend_core.models import Question
from skillmend_core.models.answers import InvalidAnswer
from skillmend_core.models.api import Api
from skillmend_core.system.parallel import run_in_threads
from tests.support import model_server
from tests.support.model_server import HttpError, find
from tests.support.models import Word

QUESTION = Question("test", "A skill.", "A question.")


def test_a_compatible_server_needs_no_key_and_is_shown_the_schema(connect, server, monkeypatch):
    model = connect("api:openai:local")
    monkeypatch.delenv("OPENAI_API_KEY")

    assert model.ask(QUESTION, Word).cost_usd is None

    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert request.body["response_format"]["json_schema"]["strict"]
    assert Word.__doc__ in request.prompt


def test_the_responses_api_is_strict_and_stores_nothing(connect, server):
    assert connect("api:openai-responses:gpt-6.1-sol").ask(QUESTION, Word).answer.word == "yes"

    (request,) = server.requests
    assert request.body["text"]["format"]["strict"]
    assert request.body["store"] is False


@pytest.mark.filterwarnings("ignore:.*deprecated", "ignore:.*retired")
def test_a_model_with_no_strict_mode_reads_the_schema_in_its_prompt(connect, server):
    assert connect("api:anthropic:claude-3-haiku").ask(QUESTION, Word).answer.word == "yes"

    (request,) = server.requests
    assert "output_config" not in request.body
    assert '"word"' in request.prompt


def test_a_server_that_counts_no_tokens_still_answers(connect, monkeypatch):
    chat = model_server.WIRES["/chat/completions"]
    monkeypatch.setitem(
        model_server.WIRES,
        "/chat/completions",
        lambda *given: (chat(*given)[0] | {"usage": None}, []),
    )

    reply = connect("api:openai:gpt-6.1-sol").ask(QUESTION, Word)

    assert (reply.answer.word, reply.cost_usd) == ("yes", None)


def test_a_bad_address_is_named(connect, monkeypatch):
    model = connect("api:openai:local")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:PORT/v1")

    with pytest.raises(UsageError, match="_BASE_URL"):
        model.ask(QUESTION, Word)


def test_threads_share_one_model(connect, server):
    server.script = lambda prompt, _: {"word": prompt.split("<")[1].split(">")[0]}
    model = connect("api:ollama:small")
    jobs = [partial(model.ask, Question("test", "", f"<{n}>"), Word) for n in range(6)]

    assert [reply.answer.word for reply in run_in_threads(*jobs)] == list("012345")


def test_a_passing_failure_is_tried_again(connect, server):
    server.script = lambda *_: HttpError(503) if len(server.requests) == 1 else {"word": "yes"}

    assert connect("api:google:gemini-3.8-flash").ask(QUESTION, Word).answer.word == "yes"


def test_googles_400_for_a_bad_key_is_a_login_error(connect, server):
    server.script = lambda *_: HttpError(400, "API key not valid. Please pass a valid API key.")

    with pytest.raises(ModelUnavailable, match="not logged in"):
        connect("api:google:gemini-3.8-flash").ask(QUESTION, Word)


@pytest.mark.parametrize("provider", ["anthropic", "google", "ollama"])
def test_a_server_that_is_down_is_an_outage(provider, connect, server):
    model = connect(f"api:{provider}:any")
    server.__exit__()

    with pytest.raises(ModelUnavailable, match="network"):
        model.ask(QUESTION, Word)


def test_a_server_that_never_answers_is_given_up(connect, server):
    over = Event()
    server.script = lambda *_: over.wait() and HttpError(500)
    connect("api:ollama:small")

    with pytest.raises(ModelUnavailable, match=r"no answer in 0\.2 seconds"):
        Api("ollama", "small", timeout=0.2).ask(QUESTION, Word)
    over.set()


@pytest.mark.parametrize("body", [{}, None, "Sign in", [], {"content": [1], "choices": []}])
@pytest.mark.parametrize("provider", ["anthropic", "google", "openai", "openai-responses"])
def test_a_200_that_is_no_reply_is_a_clear_error(provider, body, connect, monkeypatch):
    for path in model_server.WIRES:
        monkeypatch.setitem(model_server.WIRES, path, lambda *_: (body, []))

    with pytest.raises((ModelUnavailable, InvalidAnswer)):
        connect(f"api:{provider}:any").ask(QUESTION, Word)


@pytest.mark.parametrize(
    ("spec", "mark"),
    [
        ("api:anthropic:claude-sonnet-5-5", "cache_control"),
        ("api:openrouter:anthropic/claude-sonnet-5-5", "cache_control"),
        ("api:openai:gpt-6.1-sol", "prompt_cache_breakpoint"),
        ("api:openai-responses:gpt-6.1-sol", "prompt_cache_breakpoint"),
    ],
)
def test_the_prefix_alone_is_marked_for_the_prompt_cache(spec, mark, connect, server, monkeypatch):
    monkeypatch.setenv("OPENROUTER_API_KEY", "dummy")
    monkeypatch.setattr(OpenRouterProvider, "base_url", f"{server.url}/v1")
    # OpenRouter's replies name the provider behind them.
    chat = model_server.WIRES["/chat/completions"]
    monkeypatch.setitem(
        model_server.WIRES,
        "/chat/completions",
        lambda *given: (chat(*given)[0] | {"provider": "Anthropic"}, []),
    )

    connect(spec).ask(QUESTION, Word)

    (request,) = server.requests
    blocks = [b for part in find(request.body, "system", "content") for b in part if mark in b]
    assert [QUESTION.prefix in block["text"] for block in blocks] == [True], request.body


def test_openai_gets_one_cache_key_for_each_prefix_and_other_servers_none(connect, server):
    for prefix, text in ("ax", "ay", "bx"):
        connect("api:openai:gpt-6.1-sol").ask(Question("test", prefix, text), Word)
    connect("api:openai:qwen3").ask(QUESTION, Word)

    first, same, other, local = (each.body.get("prompt_cache_key") for each in server.requests)
    assert first == same != other
    assert local is None
    assert "prompt_cache" not in str(server.requests[-1].body)
