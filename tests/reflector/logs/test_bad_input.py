import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reflector.logs import lines
from reflector.logs.lines import NotALog
from reflector.signals.read import read_log, read_logs
from tests.support.logs import ClaudeLog, CodexLog, GeminiLog

WRONG = "That is not what I asked for"


def story(make):
    log = make().user("Go").skill("deploy").bash("git push", "To a:b", True).deny("ls")
    log.say("Done.").interrupt().user(WRONG)
    if make is ClaudeLog:
        log.spawn("Check it").stop_hook("No").skill("b", typed=True)
    return log


@pytest.fixture
def data(tmp_path):
    return ClaudeLog().user("Go").say("Done.").user(WRONG).write(tmp_path / "good").read_bytes()


def read(tmp_path, data):
    (tmp_path / "log").write_bytes(data)
    log = read_log(tmp_path / "log")
    return [signal.line for signal in log.signals], log.skipped_lines


def nested(levels):
    return b"[" * levels + b"]" * levels


def test_a_record_may_nest_500_levels(tmp_path, data):
    assert read(tmp_path, data.replace(b"}\n", b',"x":' + nested(499) + b"}\n")) == ([3], 0)


@pytest.mark.parametrize("levels", [900, 1400, 9000, 100_000])
def test_a_deeper_record_is_read_or_counted_or_warned_of(tmp_path, levels):
    path = ClaudeLog().user("Go").deny("DEEP").write(tmp_path / "log")
    path.write_bytes(path.read_bytes().replace(b'"DEEP"', b"[" + nested(levels) + b',"x"]'))
    [log] = read_logs([path])
    assert log.warning or log.skipped_lines or [one.kind for one in log.signals] == ["denial"]


def test_bad_lines_are_counted_and_the_rest_is_read(tmp_path, data):
    deep = b'{"type":"user","x":' + nested(5_000_000) + b"}\n"
    bad = b'null\n{"type":"user","message":"text"}\n\xff\xfe\n' + deep
    assert read(tmp_path, bad + data + '{"type":"user","x":"違'.encode()[:-1]) == ([7], 5)


def test_files_as_people_save_them(tmp_path, data):
    assert read(tmp_path, lines.BOM + data.replace(b"\n", b"\r\n") + b"\r\n\n") == ([3], 0)


def test_half_an_emoji_does_not_lose_its_line(tmp_path, data):
    assert read(tmp_path, data.replace(b"asked for", rb"asked for \\ud8 \ud83d")) == ([3], 0)


def test_a_line_over_the_limit_is_one_bad_line(tmp_path, data, monkeypatch):
    monkeypatch.setattr(lines, "MAX_LINE", 1000)
    assert read(tmp_path, b'"' + b"x" * 600_000 + b'"\n' + data) == ([4], 1)


@pytest.mark.parametrize("data", [b"", b"# Notes\n", b'{"type":"user"}\n', b"\x89PNG\0", b"{\n}"])
def test_other_files_are_called_what_they_are(tmp_path, data):
    with pytest.raises(NotALog, match="not an agent log"):
        read(tmp_path, data)


def test_a_changed_format_is_said_aloud(tmp_path):
    log = CodexLog()
    for _ in range(40):
        log.record("event_msg", type="human_said", words=WRONG).say("Done.")
    assert "no human turn" in read_log(log.write(tmp_path / "log")).warning
    assert read_log(log.user("Hello").write(tmp_path / "log")).warning is None


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20) | st.just("0001-01-01"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from slots(value[key])


@pytest.mark.parametrize("make", [ClaudeLog, CodexLog, GeminiLog])
@settings(max_examples=100)
@given(
    changes=st.lists(st.tuples(st.integers(0, 10**6), VALUES), max_size=12),
    cut=st.integers(0, 10**6),
    junk=st.binary(max_size=8),
)
def test_no_damage_crashes_a_reader(tmp_path_factory, make, changes, cut, junk):
    records = story(make).records
    whole = json.dumps(records[0]).encode() + b"\n"
    places = list(slots(records))
    for number, value in changes:
        holder, key = places[number % len(places)]
        holder[key] = value
    data = "\n".join(map(json.dumps, records)).encode()
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(whole + data[: cut % len(data)] + junk + data[cut % len(data) :])
    log = read_log(path)
    assert all(1 <= item.line <= log.lines for item in [*log.uses, *log.signals, *log.turns])
