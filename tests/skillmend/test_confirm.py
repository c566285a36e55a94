"""File, edit or skip, on a real terminal."""

import os
import shlex
import subprocess
import sys
from contextlib import suppress

import pytest

from reflector.findings.outbox import Outbox
from tests.support.world import TESTS, World, corrected, night

pty = pytest.importorskip("pty")


@pytest.fixture
def waiting(github, tmp_path):
    """A public repository, with one finding in the outbox."""
    github.repo.private = False
    night(github.git, World(TESTS).model(), logs=[corrected(github.git, tmp_path / "log.jsonl")])
    return github


def at_terminal(people, typed, editor=""):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    child = subprocess.Popen(
        [sys.executable, "-m", "skillmend", "reflect"],
        cwd=people.git.root,
        env=os.environ | {"EDITOR": editor},
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    shown = b""
    # Linux ends a terminal's output with an error.
    with suppress(OSError):
        while chunk := os.read(ours, 4096):
            shown += chunk
    os.close(ours)
    child.wait()
    assert b"Traceback" not in shown
    return shown.decode()


def replacing(*steps):
    """An editor that makes the first of these replacements that applies."""
    script = (
        "import sys, pathlib; file = pathlib.Path(sys.argv[1]); text = file.read_text();"
        f"file.write_text(text.replace(*next(s for s in {steps!r} if s[0] in text)))"
    )
    return shlex.join([sys.executable, "-c", script])


# Each ends with Ctrl-D, so that one question too many does not wait for ever.
@pytest.mark.parametrize(
    ("typed", "filed", "left"), [("what\nF\n\x04", 1, 0), ("s\n\x04", 0, 0), ("\x04", 0, 1)]
)
def test_file_skip_or_leave(waiting, typed, filed, left):
    assert TESTS.description in at_terminal(waiting, typed)
    assert (len(waiting.issues()), len(Outbox(waiting.git).files())) == (filed, left)


def test_an_edit_is_filed_and_a_broken_one_is_kept_to_mend(waiting):
    editor = replacing(
        ("**Oops:** A", "**Description:** A"), ("**Description:** The", "**Oops:** A")
    )
    assert "edit was not used" in at_terminal(waiting, "e\ne\nf\n\x04", editor)
    assert "A skill is silent" in waiting.issues()[0].body


def test_an_edit_that_leaks_is_sent_back(waiting):
    editor = replacing(("orchard", "our"), ("The skill", "The orchard skill"))
    shown = at_terminal(waiting, "e\nf\ne\nf\n\x04", editor)
    assert "private text: orchard" in shown
    assert "The our skill" in waiting.issues()[0].body


def test_a_missing_editor_is_explained(waiting):
    assert "$EDITOR" in at_terminal(waiting, "e\nf\n\x04", "no-such-editor")
    assert len(waiting.issues()) == 1
