import sys

import pytest

from benchmarks.timing import Command, compare, measure, time_once


def python(code, name="python"):
    return Command(name, [sys.executable, "-S", "-c", code])


@pytest.mark.parametrize("code", ["raise SystemExit(3)", "1 / 0"])
def test_a_crash_stops_the_benchmark(tmp_path, code):
    with pytest.raises(SystemExit, match="python failed"):
        time_once(python(code), tmp_path)


def test_memory_is_the_commands_own(tmp_path):
    small, large = (time_once(python(f"b'x' * {size}"), tmp_path) for size in (1, 80 * 2**20))
    assert small.megabytes < 30 < 80 < large.megabytes


@pytest.mark.parametrize(("cold", "runs", "homes"), [(False, 3, 1), (True, 2, 2)])
def test_only_a_warm_command_keeps_its_home(tmp_path, cold, runs, homes):
    log = tmp_path / "log"
    measure([Command("sh", ["sh", "-c", 'echo "$HOME" >> "$0"', log])], repeats=2, cold=cold)
    seen = log.read_text().splitlines()
    assert (len(seen), len(set(seen))) == (runs, homes)


def test_ratios_are_against_the_first_command(capsys):
    assert list(compare("Title", [python("", "ours"), python("", "peer")], 1)) == ["ours", "peer"]
    assert capsys.readouterr().out.splitlines()[-2].endswith("| 1.00 | 1.00 |")
