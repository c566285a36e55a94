import sys
from itertools import chain
from multiprocessing import get_context

import pytest

from skillmend_core.system import processes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux forks.")


@pytest.fixture(autouse=True)
def three_cores(monkeypatch):
    monkeypatch.setattr(processes, "usable_cores", lambda: 3)


@pytest.mark.parametrize("count", [0, 1, 3, 256, 257, 1000])
def test_each_item_is_worked_on_once(count):
    shares = processes.map_in_processes(list, range(count), 1)
    assert sorted(chain.from_iterable(shares)) == list(range(count))


def test_the_others_take_over_while_one_process_is_busy():
    last_taken = get_context("fork").Event()

    def work(items):
        taken = []
        for item in items:
            taken.append(item)
            if item == 0:
                assert last_taken.wait(30)
            elif item == 9:
                last_taken.set()
        return taken

    assert [0] in processes.map_in_processes(work, range(10), 1)
