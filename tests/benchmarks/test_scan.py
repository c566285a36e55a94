from benchmarks.scan import flagged_shares


def test_each_category_is_found_and_look_alikes_are_not():
    shares = flagged_shares([11, 12])
    assert shares.pop(None) <= 0.01
    assert len(shares) == 5
    assert min(shares.values()) >= 0.97
