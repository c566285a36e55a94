import click
import pytest

from skillmend import main
from skillmend.commands import scan


def interrupted(*_):
    raise KeyboardInterrupt


@pytest.mark.parametrize("work", [interrupted, lambda: click.prompt("Which?")])
def test_an_interrupt_is_not_taken_for_a_verdict(monkeypatch, work):
    monkeypatch.setattr(click.termui, "visible_prompt_func", interrupted)
    monkeypatch.setattr(scan.command, "callback", lambda **_: work())
    with pytest.raises(SystemExit) as stopped:
        main._dispatch(["scan"])
    assert stopped.value.code == 130
