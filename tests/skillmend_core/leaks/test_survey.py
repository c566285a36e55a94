import os
import sys

import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner
from skillmend_core.leaks.documents import Document
from skillmend_core.leaks.survey import Survey


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux scans in several processes.")
def test_a_process_that_dies_is_no_pass(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2})
    parent = os.getpid()

    def read():
        return "" if os.getpid() == parent else os._exit(0)

    with pytest.raises(SkillmendError, match="died"):
        Survey().add(Scanner(), [Document("a.md", "a.md", read)] * 1_000)
