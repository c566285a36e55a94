import subprocess
import sys

import pytest

from skillmend_core.errors import NoModel, UsageError
from skillmend_core.models import Question
from skillmend_core.models.connect import check_login, open_model
from tests.support.models import Word


@pytest.mark.parametrize(
    ("spec", "name", "family"),
    [
        ("handoff", "handoff", "handoff"),
        (" Claude ", "claude", "anthropic"),
        ("claude:opus", "claude:opus", "anthropic"),
        ("codex", "codex", "openai"),
        ("gemini:flash", "gemini:flash", "google"),
        ("api:openrouter:anthropic/claude-x", "api:openrouter:anthropic/claude-x", "anthropic"),
        ("API:OpenAI:o3", "api:openai:o3", "openai"),
        ("api:ollama:gemma3:4b", "api:ollama:gemma3:4b", "google"),
        ("api:openai:Qwen3-8B", "api:openai:Qwen3-8B", "qwen"),
    ],
)
def test_a_spec_gives_a_name_and_a_family(spec, name, family):
    model = open_model(spec)
    assert (model.name, model.family) == (name, family)


@pytest.mark.parametrize(
    "spec", ["", "gpt", "claude:", "none:x", "api", "api:openai", "api:openai:", "api:nobody:x"]
)
def test_a_bad_spec_lists_the_choices(spec):
    with pytest.raises(UsageError, match="Use "):
        open_model(spec)


def test_none_needs_no_login_and_answers_nothing():
    check_login(open_model("none"))
    with pytest.raises(NoModel, match="--model"):
        open_model("none").ask(Question("test", "", ""), Word)


def test_api_without_its_extra_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    with pytest.raises(UsageError, match=r"skillmend\[api\]"):
        open_model("api:openai:any")


def test_only_api_imports_the_model_library():
    code = "from skillmend_core.models.connect import open_model; open_model('claude');"
    code += "import sys; sys.exit('pydantic_ai' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
