from benchmarks.recover import recover
from reflector.signals.read import read_logs
from skillmend_core.system.git import Git
from tests.support.logs import ClaudeLog


def test_a_project_is_rebuilt_from_its_logs_and_they_point_to_it(tmp_path):
    rules = {"filePath": "/work/orchard/CLAUDE.md", "content": "# Rules\n\nUse pnpm.\n"}
    log = ClaudeLog("/work/orchard").user("Ship").skill("deploy", text="Push the tag.")
    log.tool("Read", {"file_path": rules["filePath"]}, "Rules", toolUseResult={"file": rules})
    recover.callback(tmp_path / "new", [log.write(tmp_path / "log.jsonl")], only_skills=False)
    git = Git(tmp_path / "new/repo")
    assert git.run("show", "main:CLAUDE.md") == rules["content"].strip()
    assert git.run("show", "main:.claude/skills/deploy/SKILL.md").endswith("Push the tag.")
    assert [log.cwd for log in read_logs(list(tmp_path.glob("new/logs/*")))] == [str(git.root)]
