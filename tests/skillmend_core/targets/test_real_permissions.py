"""Each `allowed-tools` fix, shown by doing the same task again in the real Claude Code CLI."""

import pytest

from gates.skill_review.lint import lint
from skillmend_core.settings import SizeBudget
from tests.support.claude_session import bash, denials_in_session, load_skill, play_session
from tests.support.local_people import LocalPeople
from tests.support.repos import make_repo, skillmend, write
from tests.support.skills import make_skill, skill_text

pytestmark = pytest.mark.slow

SKILL, COMMAND = ".claude/skills/demo/SKILL.md", ".claude/commands/demo.md"
READ = "allowed-tools: Read\n"
TYPED = [("/demo", [bash("make test"), "Done."])]
CHOSEN = [("Test it.", [load_skill("demo"), bash("make test"), "Done."])]


def night_after(tmp_path, home, path, header, turns):
    """The repository, what the session was denied, and the file as each pull request has it."""
    git = make_repo(tmp_path / "repo", {path: skill_text("Run `make test`.\n", header)})
    denied = denials_in_session(git.root, home, turns)
    done = skillmend("run", cwd=git.root)
    assert done.returncode == 0, done.stdout + done.stderr
    people = LocalPeople(git)
    return git, denied, [people.read(path, pull.branch) for pull in people.pulls()]


@pytest.mark.parametrize(
    ("path", "header"),
    [(SKILL, READ), (SKILL, "disable-model-invocation: true\n"), (COMMAND, READ)],
)
def test_after_the_fix_the_same_task_is_denied_nothing(tmp_path, home, path, header):
    git, denied, [fixed] = night_after(tmp_path, home, path, header, TYPED)
    assert denied == ["make test"]
    write(git.root, {path: fixed})
    assert denials_in_session(git.root, home, TYPED) == []


def test_no_first_entry_is_added_since_the_skill_itself_would_be_denied(tmp_path, home):
    git, denied, fixes = night_after(tmp_path, home, SKILL, "", CHOSEN)
    assert (denied, fixes) == (["make test"], [])
    write(git.root, {SKILL: skill_text(header="allowed-tools: Bash(make test)\n")})
    assert denials_in_session(git.root, home, CHOSEN) == ["Skill(demo)", "make test"]


def test_a_later_turns_denial_gets_no_fix_since_it_would_come_back(tmp_path, home):
    turns = [("/demo", ["Shall I?"]), ("Yes.", [bash("make test"), "Done."])]
    git, denied, fixes = night_after(tmp_path, home, SKILL, READ, turns)
    assert (denied, fixes) == (["make test"], [])
    write(git.root, {SKILL: skill_text(header="allowed-tools: Bash(make test)\n")})
    assert denials_in_session(git.root, home, turns) == ["make test"]


def test_an_entry_does_not_cover_a_variable_or_a_redirection(tmp_path, home):
    make_skill(tmp_path / ".claude", skill_text(header="allowed-tools: Bash(make *)\n"))
    beyond = ["make $GOAL", "make $(cat goals)", "make test > out.txt"]
    steps = [*map(bash, ["make test 2>&1 | tail -5", *beyond]), "Done."]
    assert denials_in_session(tmp_path, home, [("/demo", steps)]) == beyond


def test_lint_warns_of_the_commands_that_stop_a_load(tmp_path, home):
    commands = ["date", "gh release list || true", 'cat "$STYLE"', "echo $(pwd)", "echo $HOME"]
    skills = [
        make_skill(tmp_path / ".claude", skill_text(f"!`{command}`", name=f"s{n}"), name=f"s{n}")
        for n, command in enumerate(commands)
    ]
    steps = [*(load_skill(skill.name) for skill in skills), "Done."]
    log = play_session(tmp_path, home, [("Go.", steps)])
    loaded = [f"Launching skill: {skill.name}" in log.read_text() for skill in skills]
    assert loaded == [not lint(skill, SizeBudget()) for skill in skills] == [1, 0, 0, 0, 1]
