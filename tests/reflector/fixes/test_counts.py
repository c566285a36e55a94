import pytest
from hypothesis import given
from hypothesis import strategies as st

from reflector.findings.phase import phase
from reflector.fixes.counts import Counts, Rate

rates = st.integers(0, 500).flatmap(lambda n: st.builds(Rate, st.just(n), st.integers(0, n)))


def test_the_intervals_are_those_of_newcombes_examples():
    assert Rate(263, 81).interval == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert Counts(Rate(80, 48), Rate(70, 56)).change == pytest.approx((0.0524, 0.3339), abs=1e-4)


@pytest.mark.parametrize(
    ("before", "after", "result"),
    [
        (Rate(3, 3), Rate(3, 0), "too few to tell"),
        (Rate(500, 400), Rate(9, 0), "too few to tell"),
        (Rate(10, 5), Rate(10, 3), "no clear change"),
        (Rate(20, 12), Rate(20, 1), "less trouble"),
        (Rate(20, 1), Rate(20, 12), "more trouble"),
    ],
)
def test_results(before, after, result):
    assert Counts(before, after).result == result


@given(rates, rates)
def test_the_interval_holds_the_change(before, after):
    low, high = Counts(before, after).change
    assert -1 - 1e-9 <= low <= after.share - before.share <= high <= 1 + 1e-9


@pytest.mark.parametrize(
    ("old", "new", "loaded", "expected"),
    [
        ("Ship it.", "Ship it. Then test.", "1. Ship it.\r\n   Then test.", "after"),
        ("Ship it.", "Ship it. Then test.", "1. Ship it.", "before"),
        ("Ship it. Never test.", "Ship it.", "Ship it. Never test.", "before"),
        ("Ship it. Never test.", "Ship it.", "Ship it.", "after"),
        ("Ship it.", "Test it.", "Something else.", "unknown"),
        ("Ship it.", "", "", "unknown"),
    ],
)
def test_a_use_is_placed_by_its_wording(old, new, loaded, expected):
    assert phase((("a.md", old, new),), {"a.md": loaded, "b.md": new}) == expected
