from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gates.verdict import Change, Verdict
from triage.loop import converge


@dataclass(eq=False)
class Fake:
    """Drafts are numbered from 0. It objects to those that it is given."""

    name: str
    judged_bad: object = ()
    checked_bad: object = ()
    result: str = "revise"
    judged: list = field(default_factory=list)

    def check(self, change):
        return self._verdict(change, self.checked_bad)

    def judge(self, change):
        self.judged.append(number(change))
        return self._verdict(change, self.judged_bad)

    def _verdict(self, change, bad):
        return Verdict(self.name, self.result if number(change) in bad else "pass", "")


def number(change):
    return int(change.files["a"][1])


def draft(n):
    return Change({"a": ("", str(n))}, "")


def gates(verify=(), review=(), publicity=()):
    names = ("verify-diff", "skill-review", "publicity-review")
    return [Fake(name, bad) for name, bad in zip(names, (verify, review, publicity), strict=True)]


def run(bench):
    drafts = count(1)
    return converge(draft(0), bench, lambda *_: draft(next(drafts)))


@pytest.mark.parametrize(
    ("objections", "why", "revisions"),
    [
        ({}, "converged", 0),
        ({"verify": {0, 1, 2}}, "converged", 3),
        ({"verify": range(9)}, "out of revisions", 3),
        ({"review": range(9)}, "out of revisions", 3),
        ({"publicity": range(9)}, "out of revisions", 2),
        ({"verify": {0, 1, 2}, "review": {3, 4, 5}, "publicity": {6}}, "out of revisions", 6),
        ({"review": {0, 2}, "verify": {1, 3}}, "out of revisions", 3),
    ],
)
def test_the_limits_on_revising(objections, why, revisions):
    ending = run(gates(**objections))
    assert (ending.why, len(ending.history)) == (why, revisions)


def test_free_checks_come_first_and_a_fatal_one_ends_it():
    bench = gates()
    bench[0].checked_bad = bench[2].checked_bad = {0}
    bench[2].result = "fatal"
    assert run(bench).why == "fatal" and not any(gate.judged for gate in bench)


def test_an_editor_that_gives_up_or_repeats_itself_costs_no_more_judging():
    bench = gates(verify={0})
    assert converge(draft(0), bench, lambda *_: None).why == "gave up"
    bench = gates(verify={0})
    assert converge(draft(0), bench, lambda change, _: change).why == "out of revisions"
    assert bench[0].judged == [0]


@given(st.lists(st.sets(st.integers(0, 7)), min_size=3, max_size=3))
def test_it_converges_only_on_text_that_every_gate_passed(objections):
    bench = gates(*objections)
    ending = run(bench)
    last = number(ending.change)
    passed = all(last in gate.judged and last not in gate.judged_bad for gate in bench)
    assert passed == (ending.why == "converged") and len(ending.history) <= 6
    assert all(len(gate.judged) == len(set(gate.judged)) for gate in bench)
