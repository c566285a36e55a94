import random

import pytest

from reflector.signals.projects import name_projects
from reflector.signals.read import read_logs
from reflector.signals.recurring import find_recurring
from tests.support.logs import HOME, ClaudeLog, CodexLog, GeminiLog
from tests.support.repos import make_repo

NO_GO = ("go test ./...", "zsh:1: command not found: go", True)


@pytest.fixture
def recurring(tmp_path):
    def find(*built):
        logs = read_logs([log.write(tmp_path / f"{n}.jsonl") for n, log in enumerate(built)])
        return find_recurring(logs, name_projects(logs))

    return find


def session(*call, make=ClaudeLog, **where):
    return make(**where).user("Go").bash(*call)


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog])
def test_a_failure_recurs_with_what_then_worked(recurring, make):
    first = session("go build ./cmd", NO_GO[1], True, make=make)
    second = session(*NO_GO, make=make).bash("ls").bash("mise exec -- go test ./...", "ok")
    [found] = recurring(first, second)
    assert (found.sessions, found.use, found.is_about_the_machine) == (2, None, False)
    assert found.example.failure.worked == "mise exec -- go test ./..."


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("gh pr diff {n} --stat", "unknown flag: --stat\n\nUsage: gh pr diff", True),
        ("gh pr diff {n} --stat 2>&1 | head", "unknown flag: --stat", False),
        ("cat app/[slug]/p{n}.tsx; echo", "(eval):1: no matches found: app/[slug]/p{n}.tsx", False),
        ("python x{n}.py | tail", "/bin/bash: line 1: python: command not found", False),
        ("./scripts/ship.sh {n}", "bash: ./scripts/ship.sh: No such file or directory", True),
        ("cat docs/steps.md", "cat: docs/steps.md: No such file or directory", True),
        ("npm run test:unit", 'npm error Missing script: "test:unit"', True),
        (
            "git branch -d a{n}",
            "error: cannot delete branch 'a{n}' used by worktree at /w/{n}",
            True,
        ),
        ("terraform plan", "\x1b[31mError: Backend initialization required\x1b[0m\r\n", True),
    ],
)
def test_failures_that_an_instruction_prevents(recurring, command, output, failed):
    logs = [session(command.format(n=n), output.format(n=n), failed) for n in (1, 2)]
    [found] = recurring(*logs)
    assert [each.failure.line for each in found.occurrences] == [log.line for log in logs]


@pytest.mark.parametrize(
    ("command", "output", "failed"),
    [
        ("pytest", "FAILED test_a.py::test_b - ValueError: invalid port\n1 failed", True),
        ("go build ./...", "main.go:4:2: undefined: agent", True),
        ("mise run lint", "[lint] ERROR task failed", True),
        ("git merge main", "CONFLICT (content): in a.py\nAutomatic merge failed; fix it", True),
        ("grep -r needle .", "", True),
        ("ls build", "ls: build: No such file or directory", True),
        ("cat ci.log", "bash: line 1: jq: command not found", False),
        ("sleep 9; make", "<tool_use_error>Blocked: you must not sleep</tool_use_error>", True),
        ("make ship", "This command requires approval", True),
        ("git fetch", "fatal: unable to access: Could not resolve host: example.com", True),
    ],
)
def test_ordinary_work_and_the_clients_errors_are_left_out(recurring, command, output, failed):
    assert recurring(*(session(command, output, failed) for _ in range(2))) == []


def test_different_problems_are_not_one(recurring):
    assert recurring(session(*NO_GO), session("jq .", "zsh:1: command not found: jq", True)) == []


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("python3 {}", "python3: can't open file '/w/{}': [Errno 2] No such file or directory"),
        ("git add {}", "fatal: pathspec '{}' did not match any files"),
    ],
)
def test_a_missing_file_recurs_only_if_it_is_the_same_file(recurring, command, output):
    def missing(file):
        return session(command.format(file), output.format(file), True)

    assert recurring(missing("bin/login.py"), missing("bin/other.py")) == []
    [found] = recurring(missing("bin/login.py"), missing("bin/login.py"))
    assert not found.is_about_the_machine


def test_one_session_is_not_enough_with_its_forks_and_subagents(recurring):
    log = session(*NO_GO).bash(*NO_GO)
    fork = ClaudeLog()
    fork.records = [record | {"sessionId": fork.session} for record in log.records]
    assert recurring(log, fork, session(*NO_GO, session=log.session, agent="a1")) == []


@pytest.mark.parametrize(
    ("other", "count"),
    [
        ("orchard/.claude/worktrees/fix", 1),
        ("orchard.worktrees/fix", 1),
        (".codex/worktrees/1a2b/orchard", 1),
        ("worktrees/orchard/fix", 1),
        ("clones/orchard-2", 1),
        ("vineyard", 0),
        ("worktrees/vineyard/orchard", 0),
    ],
)
def test_clones_and_worktrees_are_one_project(recurring, other, count):
    assert len(recurring(session(*NO_GO), session(*NO_GO, cwd=f"{HOME}/{other}"))) == count


def test_the_remote_decides_where_the_logs_show_it(recurring):
    def clone(folder, remote):
        return session(*NO_GO, make=CodexLog, cwd=folder, remote=remote)

    ours = clone("/a/site", "git@example.com:ann/site.git")
    assert recurring(ours, clone("/b/site", "git@example.com:bo/site.git")) == []
    [found] = recurring(ours, clone("/b/copy", "https://example.com/ann/site"))
    assert found.project == "ann/site"


def test_a_worktree_on_this_machine_is_known_by_its_clone(recurring, tmp_path):
    clone, tree = tmp_path / "orchard", tmp_path / "elsewhere"
    make_repo(clone, {"docs/a.md": "Text"}).run("worktree", "add", str(tree))
    assert len(recurring(session(*NO_GO, cwd=clone / "docs"), session(*NO_GO, cwd=tree))) == 1


def test_a_failure_belongs_to_the_skill_whose_text_gives_it(recurring):
    def log():
        log = ClaudeLog().user("Go").skill("check", text="Run `go test`.").skill("notify")
        return log.bash(*NO_GO)

    assert recurring(log(), log())[0].use.name == "check"


def test_a_failure_far_into_other_work_is_not_the_skills(recurring):
    def log():
        log = ClaudeLog().user("Go").skill("docs-search", text="Look it up.")
        for number in range(20):
            log.bash(f"cat {number}")
        return log.bash(*NO_GO)

    assert recurring(log(), log())[0].use is None


@pytest.mark.parametrize(("text", "count"), [("Read references/api.md first.", 1), ("Begin.", 0)])
def test_a_missing_file_counts_if_the_skill_names_it(recurring, text, count):
    def log():
        given = {"file_path": "/s/deploy/references/api.md"}
        error = "<tool_use_error>File does not exist.</tool_use_error>"
        return ClaudeLog().user("Go").skill("deploy", text=text).tool("Read", given, error, True)

    assert len(recurring(log(), log())) == count


def test_an_mcp_call_that_fails(recurring):
    def log():
        log = ClaudeLog().user("Go")
        log.tool("mcp__ask__ask", {"q": "a", "model": "m"}, "That model is not supported", True)
        return log.tool("mcp__ask__ask", {"q": "a"}, "Yes")

    assert recurring(log(), log())[0].example.failure.worked == "mcp__ask__ask without model"


def test_a_sign_in_is_about_the_machine(recurring):
    call = ("git fetch", "git@example.com: Permission denied (publickey).", True)
    assert recurring(session(*call), session(*call))[0].is_about_the_machine


def test_any_command_and_output_can_be_read(recurring):
    chance = random.Random(1)
    pieces = [
        "go",
        "cat",
        "'",
        '"',
        "$(",
        ")",
        "<<E",
        "\n",
        "*",
        "[",
        "\\",
        "/",
        ":",
        "İ",
        "&&",
        "",
    ]
    pieces += ["zsh:1: command not found: ", "zsh: no matches found: ", "unknown flag: ", "error"]
    log = ClaudeLog().user("Go").skill("deploy")
    for _ in range(1500):
        command, output = (chance.choice(["", " "]).join(chance.choices(pieces, k=5)) for _ in "ab")
        log.bash(command, output, chance.random() < 0.7)
    assert recurring(log) == []
