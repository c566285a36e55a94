import json

from tests.support.claude_session import bash, load_skill, play_session
from tests.support.model_server import find


def test_the_real_cli_logs_a_skill_a_tool_a_denial_and_a_second_turn(tmp_path, home):
    skill = tmp_path / ".claude/skills/deploy/SKILL.md"
    skill.parent.mkdir(parents=True)
    skill.write_text("---\nname: deploy\ndescription: Deploys.\n---\nRun `make ship`.\n")
    first = [load_skill("deploy"), bash("echo ready"), bash("make ship"), "I may not."]

    log = play_session(tmp_path, home, [("Ship it.", first), ("No, staging first.", ["Sorry."])])

    rows = [json.loads(line) for line in log.read_text().splitlines()]
    messages = [row["message"] for row in rows if row["type"] in ("user", "assistant")]
    said = [text for text in find(messages, "text", "content") if isinstance(text, str)]
    assert any(text.startswith("Base directory for this skill") for text in said)
    assert "ready" in said
    assert list(find(messages, "is_error")) == [False, True]
    assert said[-3:] == ["I may not.", "No, staging first.", "Sorry."]
