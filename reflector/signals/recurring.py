"""Failures that recur: the same problem in two or more of a project's sessions."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reflector.logs.events import Use
from reflector.signals.model import Failure, Log

FEWEST_SESSIONS = 2
_SIGN_IN = re.compile(
    r"\(publickey|to log in|not logged in|auth login|authentication (?:failed|required)"
    r"|signing failed|1password|keychain",
    re.I,
)
_NOT_INSTALLED = re.compile(r"command not found|: not found$|cannot connect to the docker", re.I)


class Occurrence(NamedTuple):
    log: Log
    failure: Failure


@dataclass(frozen=True)
class Recurring:
    project: str
    signature: str
    # The oldest first.
    occurrences: list[Occurrence]

    @property
    def sessions(self) -> int:
        return _sessions(self.occurrences)

    @property
    def use(self) -> Use | None:
        """A use of the target in whose job it arose in most of the sessions, if there is one."""
        by_target: defaultdict[str, list[Occurrence]] = defaultdict(list)
        for each in self.occurrences:
            if each.failure.use:
                by_target[each.failure.use.name].append(each)
        most = max(by_target.values(), key=_sessions, default=[])
        return most[-1].failure.use if 2 * _sessions(most) > self.sessions else None

    @property
    def is_about_the_machine(self) -> bool:
        return is_about_the_machine(each.failure for each in self.occurrences)

    @property
    def example(self) -> Occurrence:
        """The latest that shows the commonest remedy, so that one odd recovery is not shown."""
        remedies = Counter(each.failure.worked.partition(" ")[0] for each in self.occurrences)
        remedies[""] = 0
        return max(
            self.occurrences[::-1], key=lambda e: remedies[e.failure.worked.partition(" ")[0]]
        )


def find_recurring(logs: Sequence[Log], projects: Mapping[str, str]) -> list[Recurring]:
    """Those in the most sessions come first. `projects` is from `name_projects`."""
    groups: defaultdict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    for log in logs:
        for failure in log.failures if projects[log.cwd] else ():
            groups[projects[log.cwd], failure.signature].append(Occurrence(log, failure))
    found = [
        Recurring(project, signature, oldest_first(group))
        for (project, signature), group in groups.items()
        if _sessions(group) >= FEWEST_SESSIONS
    ]
    return sorted(found, key=lambda each: (-each.sessions, -len(each.occurrences), each.project))


def oldest_first(occurrences: Iterable[Occurrence]) -> list[Occurrence]:
    return sorted(occurrences, key=lambda e: e.failure.time.timestamp() if e.failure.time else 0)


def is_about_the_machine(failures: Iterable[Failure]) -> bool:
    """A sign-in, or a missing program with no way round it. No team's file can mend that."""
    return all(
        _SIGN_IN.search(failure.error)
        or (_NOT_INSTALLED.search(failure.error) and not failure.worked)
        for failure in failures
    )


def _sessions(occurrences: Sequence[Occurrence]) -> int:
    return len({each.log.conversation for each in occurrences})
