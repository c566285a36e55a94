import pytest

from skillmend import main
from skillmend.commands import scan


def test_an_interrupt_is_not_taken_for_a_verdict(monkeypatch):
    def interrupted(**_):
        raise KeyboardInterrupt

    monkeypatch.setattr(scan.command, "callback", interrupted)
    with pytest.raises(SystemExit) as stopped:
        main._dispatch(["scan"])
    assert stopped.value.code == 130
