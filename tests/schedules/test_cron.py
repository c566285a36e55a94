import subprocess
from datetime import UTC, datetime, timedelta
from itertools import islice, pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from schedules import service
from schedules.cron import Times, crontab_line
from skillmend_core.errors import UsageError

NEW_YORK = "America/New_York"


def coming(cron, start, number, zone="UTC"):
    times = Times.parse(cron, zone)
    moments = islice(times.after(datetime.fromisoformat(start)), number)
    return [f"{moment.astimezone(times.zone):%a %d %R}" for moment in moments]


@pytest.mark.parametrize(
    ("cron", "expected"),
    [
        ("0 3 * * 0", ["Sun 03 03:00", "Sun 10 03:00"]),
        ("0 3 * * 7", ["Sun 03 03:00", "Sun 10 03:00"]),
        ("0 3 * * 1-5", ["Fri 01 03:00", "Mon 04 03:00"]),
        ("0 3 2 * mon", ["Sat 02 03:00", "Mon 04 03:00"]),
        ("@Daily", ["Sat 02 00:00", "Sun 03 00:00"]),
    ],
)
def test_days_mean_what_they_mean_to_cron(cron, expected):
    assert coming(cron, "2027-01-01T01:00Z", 2) == expected


def test_a_clock_change_neither_skips_nor_doubles_a_night():
    assert coming("30 2 * * *", "2027-03-14T00:00Z", 2, NEW_YORK) == [
        "Sun 14 03:00",
        "Mon 15 02:30",
    ]
    assert coming("30 1 * * *", "2027-11-07T00:00Z", 2, NEW_YORK) == [
        "Sun 07 01:30",
        "Mon 08 01:30",
    ]
    assert coming("30 1 * * *", "2027-11-07T06:10Z", 1, NEW_YORK) == ["Mon 08 01:30"]


@given(st.integers(0, 59), st.integers(0, 4), st.sampled_from([NEW_YORK, "Australia/Lord_Howe"]))
def test_a_year_has_one_run_each_day(minute, hour, zone):
    times = Times.parse(f"{minute} {hour} * * *", zone)
    year = islice(times.after(datetime(2027, 1, 1, tzinfo=UTC)), 366)
    days = [moment.astimezone(times.zone).date() for moment in year]
    assert {later - day for day, later in pairwise(days)} == {timedelta(days=1)}


@pytest.mark.parametrize("cron", ["", "* * * * * *", "61 * * * *", "0 0 30 2 *", "@reboot"])
def test_bad_times_are_refused(cron):
    with pytest.raises(UsageError, match="--cron"):
        Times.parse(cron, "UTC")


@pytest.mark.parametrize("zone", ["Mars/Base", "../x", "Asia", ""])
def test_bad_zones_are_refused(zone):
    with pytest.raises(UsageError, match="--timezone"):
        Times.parse("@daily", zone)


@given(st.text("a %'\"$`;é", max_size=12))
def test_any_word_survives_cron_and_the_shell(word):
    line = crontab_line(Times.parse("@daily", "UTC"), ["printenv", "WORD"], {"WORD": word}, "log")
    command = line.removeprefix("0 0 * * * ").removesuffix(">>log")
    assert "%" not in command.replace(r"\%", "")
    shown = subprocess.check_output(["sh", "-c", command.replace(r"\%", "%")], text=True)
    assert shown == f"{word}\n"


def test_nights_missed_in_sleep_make_one_run(monkeypatch):
    """The wall clock jumps, and no timer notices."""
    slept, runs, wakes = [timedelta()], [], []

    class Clock(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + slept[0]

    real_wakeup = service.BackgroundScheduler.wakeup

    def wakeup(scheduler):
        wakes.append(len(runs))
        if len(wakes) == 5:
            slept[0] = timedelta(days=1000)
        if wakes.count(1) == 10 or len(runs) > 1 or len(wakes) > 3000:
            raise SystemExit
        real_wakeup(scheduler)

    monkeypatch.setattr("apscheduler.schedulers.base.datetime", Clock)
    monkeypatch.setattr(service, "WAKE_SECONDS", 0.01)
    monkeypatch.setattr(service.BackgroundScheduler, "wakeup", wakeup)
    with pytest.raises(SystemExit):
        service.serve(Times.parse("@yearly", "UTC"), lambda: runs.append(slept[0]))
    assert runs == [timedelta(days=1000)]
