"""Which files does the next night read again?"""

import errno

import pytest

from reflector.logs.lines import Lines
from skillmend.night import reflect_half
from tests.support.logs import ClaudeLog
from tests.support.world import World, open_run


def reads(git, file):
    run, said = open_run(git, World().model()), []
    run.summary.progress = said.append
    reflect_half(run, [file], named=False, ask=False, yes=False)
    return "Reading 1 log." in said


@pytest.mark.parametrize("name", ["notes.jsonl", "could not be read.jsonl"])
def test_a_file_that_is_no_log_is_done_with(local, tmp_path, name):
    (tmp_path / name).write_text("{}\n")
    assert [reads(local.git, tmp_path / name) for _ in range(2)] == [True, False]


@pytest.mark.parametrize("step", ["start", "records"])
def test_a_log_is_read_again_after_an_io_error(local, tmp_path, monkeypatch, step):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    log = ClaudeLog().user("Go").say("Done.").write(tmp_path / "log.jsonl")
    with monkeypatch.context() as patch:
        patch.setattr(Lines, step, fail)
        assert reads(local.git, log)
    assert [reads(local.git, log) for _ in range(2)] == [True, False]
