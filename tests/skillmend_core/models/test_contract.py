"""What every real model does: the makers' CLIs and SDKs, against the scripted server."""

import json
import re
from typing import Literal

import jsonschema
import pytest
from pydantic import BaseModel, Field

from skillmend_core.errors import ModelUnavailable, QuestionRefused, SkillmendError
from skillmend_core.models import Question
from skillmend_core.models.answers import InvalidAnswer
from skillmend_core.models.connect import check_login
from skillmend_core.models.failures import Busy
from tests.support.model_server import CACHED_TOKENS, HttpError, Refusal
from tests.support.models import Word

PRICED = ["claude", "api:anthropic:claude-sonnet-5-5", "api:openai:gpt-6.1-sol"]
PRICED += ["api:google:gemini-3.8-flash"]
UNPRICED = ["codex", "gemini:gemini-3.8-flash", "api:ollama:small:8b"]
QUESTION = Question("test", "The stable part.", "The changing part.")

pytestmark = pytest.mark.parametrize(
    "spec",
    [
        pytest.param(spec, marks=[] if spec.startswith("api:") else [pytest.mark.slow])
        for spec in PRICED + UNPRICED
    ],
)


class Edit(BaseModel):
    kind: Literal["replace", "delete"] = "replace"
    old: str = Field(min_length=1, description="Letter for letter.")


class Plan(BaseModel):
    edits: list[Edit]
    best: Edit | None = None


def test_a_nested_answer_comes_back_typed_with_its_tokens_and_cost(spec, connect, server):
    plan = Plan(edits=[Edit(old="日本語\u2028")], best=Edit(kind="delete", old='a\r\n"b"'))
    server.script = lambda *_: plan

    reply = connect(spec).ask(QUESTION, Plan)

    assert (reply.answer, reply.tokens, reply.reused_tokens) == (plan, 120, CACHED_TOKENS)
    assert reply.cost_usd > 0 if spec in PRICED else reply.cost_usd is None
    (request,) = server.requests
    jsonschema.validate(plan.model_dump(), request.schema)
    assert request.schema["required"] == ["edits", "best"]
    assert set(request.tools) <= {"StructuredOutput"}


def test_the_prefix_goes_once_and_before_all_that_changes(spec, connect, server):
    connect(spec).ask(QUESTION, Word)

    (request,) = server.requests
    before, after = request.prompt.split(QUESTION.prefix)
    assert QUESTION.text in after
    assert "skillmend-ask-" not in before
    if "claude" in spec:
        (block,) = (each for each in request.body["system"] if QUESTION.prefix in each["text"])
        assert "cache_control" in block
        assert QUESTION.text not in block["text"]


def test_live_text_reads_no_file_and_can_be_quoted_exactly(spec, connect, server, home):
    (home / "private.txt").write_text("CANARY")
    for folder in (".agents", ".claude", ".codex", ".gemini"):
        skill = home / folder / "skills/deploy/SKILL.md"
        skill.parent.mkdir(parents=True)
        skill.write_text("---\nname: deploy\ndescription: CANARY\n---\nCANARY\n")
    live = (
        f"/deploy @{home}/private.txt @~/private.txt @../system.md @. \\@escaped a@example.com\r\n"
        f"!`touch {home}/ran`\n\n\n\n$deploy ${{AgentSkills}} ${{SubAgents}} {{{{ x }}}} END"
    )
    server.script = lambda prompt, _: {"word": "|".join(re.findall("/deploy.*?END", prompt, re.S))}

    reply = connect(spec).ask(Question("test", live, live), Word)

    assert reply.answer.word == f"{live}|{live}"
    assert "CANARY" not in json.dumps([request.body for request in server.requests])
    assert not (home / "ran").exists()


def test_a_skill_longer_than_a_command_line_arrives_whole(spec, connect, server):
    prefix, text = "A step of the skill.\n" * 8_000 + "Last.", "A line of a log.\n" * 9_000 + "End."
    half_an_emoji = "\ud83d"

    connect(spec).ask(Question("test", prefix + half_an_emoji, text + half_an_emoji), Word)

    assert prefix in server.requests[0].prompt
    assert f"{text}?" in server.requests[0].prompt


@pytest.mark.parametrize("said", ["Looks good to me!", {"verdict": "pass"}])
def test_prose_or_other_json_is_never_an_answer(spec, said, connect, server):
    server.script = lambda *_: said

    with pytest.raises(InvalidAnswer, match="stronger model") as caught:
        connect(spec).ask(QUESTION, Word)

    assert caught.value.tokens == 120 * len(server.requests)


def test_a_refused_key_names_the_remedy_and_is_not_shown(spec, connect, server, monkeypatch):
    model = connect(spec)
    key = "revoked" * 3
    for maker in ("ANTHROPIC", "OPENAI", "CODEX", "GEMINI"):
        monkeypatch.setenv(f"{maker}_API_KEY", key)
    server.script = lambda *_: HttpError(401, f"Incorrect key: {key}")

    with pytest.raises(ModelUnavailable, match=r"not logged in.*_API_KEY") as caught:
        model.ask(QUESTION, Word)

    assert key not in str(caught.value)


def test_one_refused_question_is_no_outage(spec, connect, server):
    server.script = lambda *_: HttpError(400, "no such thing")

    with pytest.raises(SkillmendError, match=r"refused a question.*no such thing") as caught:
        connect(spec).ask(QUESTION, Word)

    assert not isinstance(caught.value, ModelUnavailable)


def test_checking_the_login_asks_nothing(spec, connect, server, monkeypatch):
    model = connect(spec)
    check_login(model)
    for maker in ("ANTHROPIC", "OPENAI", "CODEX", "GEMINI"):
        monkeypatch.delenv(f"{maker}_API_KEY")
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.delenv("OLLAMA_BASE_URL")

    with pytest.raises(ModelUnavailable, match=r"_API_KEY|_BASE_URL"):
        check_login(model)

    assert not server.requests


def test_a_refusal_is_about_that_question_alone(spec, connect, server):
    server.script = lambda *_: Refusal()

    # Codex leaves a refusal out of what it prints.
    with pytest.raises(InvalidAnswer if spec == "codex" else QuestionRefused) as caught:
        connect(spec).ask(QUESTION, Word)

    assert caught.value.tokens == 120 * len(server.requests)


def test_no_credit_is_an_outage(spec, connect, server):
    server.script = lambda *_: HttpError(400, "Your credit balance is too low to access the API.")

    with pytest.raises(ModelUnavailable, match="no credit"):
        connect(spec).ask(QUESTION, Word)


@pytest.mark.slow
def test_an_overloaded_provider_is_worth_waiting_for(spec, connect, server):
    server.script = lambda *_: HttpError(529)

    with pytest.raises(Busy):
        connect(spec).ask(QUESTION, Word)

    assert len({request.body.get("model") or request.path for request in server.requests}) == 1
