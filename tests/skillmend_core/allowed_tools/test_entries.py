import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillmend_core.allowed_tools import covers, is_safe, shell
from skillmend_core.allowed_tools.entries import Grant, beyond, entries_of
from skillmend_core.allowed_tools.safety import safe_entries

WORDS = ["git ", "log ", "rm ", "make ", "-x ", "$(", "<<E", "E", "&&", "<a>", *"()'\"`\\\n;|#*> "]
SCRIPTS = st.lists(st.sampled_from(WORDS), max_size=16).map("".join)


@pytest.mark.parametrize(
    "value", ["Read Bash(git add *)", "Read,Bash(git add *)", ["Read", "Bash(git add *)", 3]]
)
def test_entries_are_not_split_inside_parentheses(value):
    assert entries_of(value) == ["Read", "Bash(git add *)"]


@pytest.mark.parametrize(
    ("entry", "command", "covered"),
    [
        ("Bash", "rm -rf x && make", True),
        ("Bash(git log *)", "git log", True),
        ("Bash(git log:*)", "git  log -3 2>&1", True),
        ("Bash(git log *)", "git logs", False),
        ("Bash(git log)", "git log -3", False),
        ("Bash(git * main)", "git merge main", True),
        ("Bash(git:* main)", "git merge main", False),
        ("Bash(git log *)", "cd x && git log | head -3", True),
        ("Bash(git log *)", "git log --format='a;b|c'", True),
        ("Bash(git log *)", 'git log "$(make)"', False),
        ("Bash(git log *)", "git log `make`", False),
        *(("Bash(git log *)", f"git log {op} make", False) for op in ["&&", "||", *";|&\n"]),
        ("Bash(make)", "CI=1 timeout 5 make | sort", True),
        ("Bash(make)", "A=b make", False),
        ("Read", "echo x > file", False),
        ("Bash(git commit *)", "git commit -m \"$(cat <<'E'\nIt's done (really)\nE\n)\"", True),
        ("Bash(git commit *)", "git commit -F - <<E\nmake\nE", True),
    ],
)
def test_covers(entry, command, covered):
    assert covers([entry], command) is covered


@pytest.mark.parametrize(
    "pattern",
    [
        *("git status *", "git diff:*", "gh pr view *", "npm run test:unit *", "pytest -q *"),
        *("make test", "./scripts/check.sh", "git branch --show-current", "uv sync", "npm ci"),
    ],
)
def test_safe(pattern):
    assert is_safe(f"Bash({pattern})")


@pytest.mark.parametrize(
    "pattern",
    [
        *("*", "", "git *", "git:*", "gh *", "npm run *", "make *", "git stat*", "* --help"),
        *("bash x.sh", "/bin/sh x", "python3.12 x.py", "node x.js", "uv run x", "npx x", "env x"),
        *("rm x", "sudo ls", "git push", "git reset --hard", "git clean -fd", "git checkout ."),
        *("git branch -D x", "git stash drop", "git commit --amend *", "git -c a=b log"),
        *("kubectl delete pod x", "kubectl get secrets", "terraform apply", "docker run x"),
        *("make deploy", "npm publish", "npm run db:drop", "./scripts/dropDatabase.sh", "gh api x"),
        *(
            "curl example.com",
            "find . -name x",
            "xargs ls",
            "wrap bash",
            "A=b make",
            "make a; rm b",
        ),
        "npm audit fix",
    ],
)
def test_unsafe(pattern):
    assert not is_safe(f"Bash({pattern})")


@pytest.mark.parametrize("entry", ["Bash", "*", "Write", "WebFetch", "PowerShell", "mcp__a__b"])
def test_other_tools_that_act_are_unsafe(entry):
    assert not is_safe(entry)


def test_beyond_leaves_out_what_was_already_granted():
    old = ["Bash(git:*)", "Edit", "Bash(make test)"]
    new = ["Bash(git *)", "Bash(git log *)", "Edit(docs/**)", "Bash(make test *)", "Bash(git*)"]
    assert beyond(old, new) == ["Bash(make test *)", "Bash(git*)"]


@given(SCRIPTS)
def test_a_safe_entry_covers_its_command_and_nothing_destructive(script):
    for part in shell.parts(script):
        assert 0 <= part.lines_before <= script.count("\n")
        for entry in safe_entries(part):
            assert Grant([entry]).matches(part.text)
            assert not covers([entry], "rm -rf x")
            assert not covers([entry], "git push")
