"""Crontab's times, and a crontab line.

APScheduler's own reading differs from cron's: its weekday 0 is Monday, a day must match both of
the day fields, and it fires twice when the clock goes back.
"""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from cronsim import CronSim, CronSimError
from tzlocal import get_localzone

from skillmend_core.errors import UsageError

NIGHTLY = "17 3 * * *"
# The longest command that Vixie cron and its descendants accept.
MAX_COMMAND_BYTES = 998
_NAMED = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Times:
    fields: str
    zone: tzinfo

    @classmethod
    def parse(cls, text: str, zone: str | None = None) -> "Times":
        fields = " ".join(_NAMED.get(text.strip().lower(), text).split())
        times = cls(fields, _zone(zone))
        try:
            if len(fields.split()) != len(NIGHTLY.split()):
                raise CronSimError("It needs five fields")
            if not next(times.after(datetime.now(UTC)), None):
                raise CronSimError("That time never comes")
        except (CronSimError, ValueError) as error:
            raise UsageError(
                f"--cron cannot use {text!r}. {error}. Give minute, hour, day, month and weekday, "
                f"such as '{NIGHTLY}'."
            ) from None
        return times

    def after(self, moment: datetime) -> Iterator[datetime]:
        """In UTC, because Python compares two times of one zone by their local clock times."""
        for time in CronSim(self.fields, moment.astimezone(self.zone)):
            if (utc := time.astimezone(UTC)) > moment:
                yield utc


def _zone(name: str | None) -> tzinfo:
    try:
        return get_localzone() if name is None else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(
            f"There is no time zone {name or 'set here'}. Give --timezone, such as Asia/Tokyo."
        ) from None


def crontab_line(
    times: Times, command: Sequence[str], variables: Mapping[str, str], log: Path
) -> str:
    """The command's errors go to cron's mail, and its output is added to the log."""
    settings = [f"{name}={_quoted(value)}" for name, value in variables.items()]
    text = " ".join([*settings, *map(_quoted, command), f">>{_quoted(str(log))}"])
    if "\n" in text:
        raise UsageError("A path holds a line break, which a crontab cannot. Rename it.")
    if len(text.encode(errors="replace")) > MAX_COMMAND_BYTES:
        raise UsageError("The line is too long for cron. Run this again with a shorter PATH.")
    return f"{times.fields} {text}"


def _quoted(word: str) -> str:
    """Cron ends a command at a bare %. Outside quotes, the shell drops a backslash left behind."""
    return r"\%".join(map(shlex.quote, word.split("%")))
