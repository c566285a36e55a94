import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from reflector.logs.discovery import all_logs, named_logs, newest_logs
from reflector.signals.read import read_logs
from tests.support.logs import OpenCodeLog

WRONG = "That is not what I asked for"


def story(**options):
    return OpenCodeLog(**options).user("Go").skill("notes").say("Done.").user(WRONG)


def test_each_session_is_a_log_that_reads_as_its_export(home, tmp_path):
    built = story()
    built.install(home)
    OpenCodeLog(start=built.clock).user("Hello").install(home)
    stored, other = read_logs(all_logs())
    [exported] = read_logs([built.write(tmp_path / "export.json")])
    assert [one.id for one in stored.signals] == [one.id for one in exported.signals]
    assert ([one.line for one in stored.signals], other.signals) == ([4], [])
    assert [log.session for log in all_logs(built.clock + timedelta(seconds=1))] == [other.session]


def test_only_the_session_that_changed_gets_a_new_fingerprint(home):
    first, second = story(session="a"), story(session="b")
    first.install(home)
    second.install(home)
    before = {log.fingerprint() for log in all_logs()}
    second.say("Sorry.").install(home)
    assert [log.session for log in all_logs() if log.fingerprint() not in before] == ["b"]


def test_a_database_in_use_is_read_whole_and_left_as_it_was(home):
    path = OpenCodeLog().install(home)
    with closing(sqlite3.connect(path)) as client:
        client.execute("SELECT * FROM session").fetchall()
        story().install(home)  # The open connection keeps this in the write-ahead log.
        client.execute("DELETE FROM part")  # It holds the write lock, and has not committed.
        before = path.read_bytes()
        assert sum(len(log.signals) for log in read_logs(all_logs())) == 1
        assert path.read_bytes() == before
        client.commit()


def test_the_newest_session_brings_its_subagents(home, tmp_path):
    story(cwd=tmp_path, session="main").install(home)
    story(cwd=tmp_path, session="sent", parent="main").install(home)
    story(session="elsewhere").install(home)
    assert [log.session for log in newest_logs(tmp_path)] == ["main", "sent"]


@pytest.mark.parametrize(
    "damage", [bytes, lambda data: data[:200], lambda data: data.replace(b"TABLE", b"TABL\xff")]
)
def test_another_or_a_damaged_database_gets_a_warning(tmp_path, damage):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE notes (text)")
    path.write_bytes(damage(path.read_bytes()))
    [log] = read_logs(named_logs([path]))
    assert "could not be read as OpenCode's database" in log.warning
