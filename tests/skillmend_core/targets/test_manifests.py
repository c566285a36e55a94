"""A marketplace's plugins are found, or the fault in its manifest is named."""

import json
import os

import pytest

from tests.support.repos import commit, skillmend, write

FILE = "kit/.claude-plugin/marketplace.json"
SHIP = {"kit/plugins/p/commands/ship.md": "Ship.\n"}
PLUGIN = {"name": "café", "source": "./plugins/p"}
TEXT = json.dumps({"plugins": [PLUGIN]}, indent=2, ensure_ascii=False)


def beside(entry):
    return json.dumps({"plugins": [entry, PLUGIN]})


@pytest.mark.parametrize(
    "saved",
    [
        f"\ufeff{TEXT}\n\n".replace("\n", "\r\n"),
        TEXT.encode("utf-16"),
        TEXT.replace("/", "\\\\"),
        beside({"name": "no source"}),
        beside(None),
        beside({"source": "\ud83d"}),
        beside({"source": "\0"}),
    ],
)
def test_a_listed_plugin_is_found(tmp_path, saved):
    write(tmp_path, SHIP | {FILE: saved})
    done = skillmend("lint", "--json", cwd=tmp_path)
    assert (done.returncode, done.json["skills"]) == (0, 1)


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (TEXT.encode("cp1252"), "Save it as UTF-8"),
        (f"// Ours\n{TEXT}", "line 1 column 1"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "no JSON object"),
        ('{"plugins": {}}', "`plugins`"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_one_that_cannot_be_read_is_named(repo, saved, cause):
    commit(repo, SHIP | {FILE: saved})
    done = skillmend("lint", "--json", cwd=repo.root)
    [unread] = done.json["unread"]
    assert (done.returncode, done.json["skills"], unread["file"]) == (3, 1, FILE)
    assert cause in unread["reason"]
    done = skillmend("status", cwd=repo.root)
    assert done.returncode == 2 and FILE in done.stderr and cause in done.stderr


@pytest.mark.parametrize("setting", ['exclude = ["kit"]', 'targets = ["skill"]'])
def test_one_that_the_settings_leave_out_stops_nothing(repo, setting):
    commit(repo, {FILE: "{", "skillmend.toml": setting})
    assert [skillmend(verb, cwd=repo.root).returncode for verb in ("lint", "status")] == [0, 0]


def test_a_pipe_is_no_manifest(tmp_path):
    (tmp_path / FILE).parent.mkdir(parents=True)
    os.mkfifo(tmp_path / FILE)
    assert skillmend("lint", cwd=tmp_path).returncode == 0
