"""Exchange counts with teammates, in one comment for each of them on a fix's issue."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from secrets import token_hex

from reflector.findings.occurrence import merged_attempts
from reflector.findings.phase import wordings_of
from reflector.findings.readers import only_reads
from reflector.fixes.counts import Counts, Rate
from reflector.fixes.snapshot import MergedFix
from reflector.fixes.usage import Usage
from skillmend_core.forge import Comment, Issue
from skillmend_core.issues.finding import digest
from skillmend_core.issues.markers import Attempt, Fix, Tallies, read_marker
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.project import Project
from skillmend_core.system import home
from skillmend_core.system.journal import Journal
from skillmend_core.targets.target import Target
from skillmend_core.templates import render

# By attempt, then by machine.
_Table = dict[str, dict[str, Counts]]


@dataclass(frozen=True)
class Exchange:
    project: Project
    usage: Usage
    cases: Sequence[TrackedFinding]

    def fixes(self) -> list[MergedFix]:
        return [
            self._describe(issue, attempt, fix)
            for issue, attempts in self._merged.items()
            for attempt, fix in attempts
        ]

    def share(self) -> None:
        for issue, attempts in self._merged.items():
            earlier = _table(self._markers(issue, only_mine=True))
            table = {key: dict(machines) for key, machines in earlier.items()}
            for attempt, fix in attempts:
                if (own := self._own(issue, attempt, fix)) != Counts():
                    table.setdefault(attempt.key, {})[self._machine] = own
            if table != earlier:
                totals = {key: sum(each.values(), Counts()) for key, each in table.items()}
                text = render(__package__, "tallies", totals=totals)
                self.project.publisher.post(issue, _marker(self._teammate, table), text)

    @cached_property
    def _merged(self) -> dict[Issue, list[tuple[Attempt, Fix]]]:
        found: dict[Issue, list[tuple[Attempt, Fix]]] = {}
        for case in self.cases:
            for attempt in merged_attempts(self.project, case):
                if attempt.fix and isinstance(case.thread, Issue):
                    found.setdefault(case.thread, []).append((attempt, attempt.fix))
        return found

    @cached_property
    def _comments(self) -> dict[int, list[Comment]]:
        return self.project.forge.comments(list(self._merged))

    @cached_property
    def _teammate(self) -> str:
        return digest(self.project.forge.login() or "")

    @cached_property
    def _machine(self) -> str:
        """Two clones on one machine count the same logs, and one person's two machines do not."""
        journal = Journal(home.data_folder("machine") / "id.jsonl", 1)
        if not journal.rows():
            journal.add(id=token_hex(8))
        return str(journal.rows()[0].get("id"))

    def _markers(self, issue: Issue, *, only_mine: bool = False) -> Iterator[Tallies]:
        """A stranger's numbers are not believed."""
        for comment in self._comments.get(issue.number, []):
            marker = read_marker(comment.body, trusted=False)
            if isinstance(marker, Tallies) and (marker.key == self._teammate or not only_mine):
                mine = comment.author == self.project.forge.login()
                if mine or (not only_reads(self.project) and self.project.trust(comment.author)):
                    yield marker

    def _own(self, issue: Issue, attempt: Attempt, fix: Fix) -> Counts:
        shared = _table(self._markers(issue)).get(attempt.key, {}).get(self._machine, Counts())
        return shared | self.usage.counts(attempt.skill, wordings_of(fix))

    def _describe(self, issue: Issue, attempt: Attempt, fix: Fix) -> MergedFix:
        skill = Target(self.project.root, attempt.skill)
        machines = _table(self._markers(issue)).get(attempt.key, {})
        others = [counts for machine, counts in machines.items() if machine != self._machine]
        return MergedFix(
            names=(skill.name, str(skill.frontmatter.get("name", skill.name))),
            title=fix.title,
            issue=issue.number,
            url=issue.url,
            key=attempt.key,
            merged=_merge_time(self.project, skill, fix),
            wordings=wordings_of(fix),
            own=self._own(issue, attempt, fix),
            others=sum(others, Counts()),
            machines=len(others),
        )


def _table(markers: Iterator[Tallies]) -> _Table:
    table: _Table = {}
    for marker in markers:
        for key, machines in marker.counts.items():
            for machine, (old, old_troubled, new, new_troubled) in machines.items():
                before, after = Rate(old, min(old_troubled, old)), Rate(new, min(new_troubled, new))
                known = table.setdefault(key, {})
                known[machine] = known.get(machine, Counts()) | Counts(before, after)
    return table


def _marker(teammate: str, table: _Table) -> Tallies:
    def row(counts: Counts) -> tuple[int, int, int, int]:
        return counts.before.uses, counts.before.troubled, counts.after.uses, counts.after.troubled

    counts = {key: {name: row(c) for name, c in each.items()} for key, each in table.items()}
    return Tallies(key=teammate, counts=counts)


def _merge_time(project: Project, skill: Target, fix: Fix) -> datetime | None:
    """When the default branch gained a line of the fix, or lost one. A squash loses trailers."""
    for edit in fix.edits:
        added = [line for line in edit.new.splitlines() if line not in edit.old]
        removed = [line for line in edit.old.splitlines() if line not in edit.new]
        if line := max(added or removed, key=len, default=""):
            search = ("--first-parent", "--no-patch", "--format=%cI", f"-S{line}", project.base)
            file = f":(literal){skill.path}/{edit.file}"
            if times := project.git.run("log", *search, "--", file).split():
                return datetime.fromisoformat(times[-1] if added else times[0])
    return None
