"""Count a fix's own problem before and after it, and exchange the counts with teammates."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from secrets import token_hex

from reflector.findings.advice import advise
from reflector.findings.ledger import private_folder
from reflector.findings.matching import only_reads
from reflector.findings.phase import Phase, phase, wordings_of
from reflector.findings.places import places_of
from reflector.findings.sightings import merged_attempts
from reflector.fixes.counts import Counts, Rate, count_uses
from reflector.fixes.removal import removal_patch
from reflector.fixes.snapshot import MergedFix
from reflector.fixes.usage import Usage
from skillmend_core.forge import Comment, Issue
from skillmend_core.issues.markers import Attempt, Fix, UsageCounts, read_marker
from skillmend_core.issues.state import TrackedFinding
from skillmend_core.project import Project
from skillmend_core.system import home
from skillmend_core.system.journal import Journal
from skillmend_core.targets.target import Target
from skillmend_core.templates import render
from skillmend_core.text import digest

# By attempt, then by machine.
_Table = dict[str, dict[str, Counts]]


@dataclass(frozen=True)
class Exchange:
    project: Project
    usage: Usage
    findings: Sequence[TrackedFinding]
    # These uses have trouble that is not yet known to be, or not to be, a fix's problem.
    open_uses: Collection[str]

    def fixes(self) -> list[MergedFix]:
        return [fix for fixes in self._fixes.values() for fix in fixes]

    def share(self) -> None:
        """Each teammate has one comment on a fix's issue."""
        for issue, fixes in self._fixes.items():
            earlier = _table(self._markers(issue, only_mine=True))
            table = {key: dict(machines) for key, machines in earlier.items()}
            for fix in fixes:
                if fix.own != Counts():
                    table.setdefault(fix.key, {})[self._machine] = fix.own
            if table != earlier:
                totals = {key: sum(each.values(), Counts()) for key, each in table.items()}
                text = render(__package__, "tallies", totals=totals)
                self.project.publisher.post(issue, _marker(self._teammate, table), text)

    @cached_property
    def _fixes(self) -> dict[Issue, list[MergedFix]]:
        return {
            issue: [self._describe(issue, *each) for each in merged]
            for issue, merged in self._merged.items()
        }

    @cached_property
    def _merged(self) -> dict[Issue, list[tuple[TrackedFinding, Attempt, Fix]]]:
        found: dict[Issue, list[tuple[TrackedFinding, Attempt, Fix]]] = {}
        for tracked in self.findings:
            for attempt in merged_attempts(self.project, tracked):
                if attempt.fix and isinstance(tracked.thread, Issue):
                    found.setdefault(tracked.thread, []).append((tracked, attempt, attempt.fix))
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

    def _markers(self, issue: Issue, *, only_mine: bool = False) -> Iterator[UsageCounts]:
        """A stranger's numbers are not believed."""
        for comment in self._comments.get(issue.number, []):
            marker = read_marker(comment.body, trusted=False)
            if isinstance(marker, UsageCounts) and (marker.key == self._teammate or not only_mine):
                mine = comment.author == self.project.forge.login()
                if mine or (not only_reads(self.project) and self.project.trust(comment.author)):
                    yield marker

    def _describe(
        self, issue: Issue, tracked: TrackedFinding, attempt: Attempt, fix: Fix
    ) -> MergedFix:
        target = self.project.target(attempt.skill)
        machines = dict(_table(self._markers(issue)).get(attempt.key, {}))
        merged = _merge_time(self.project, target, fix)
        own = machines.pop(self._machine, Counts()) | self._count(tracked, target, fix, merged)
        others = sum(machines.values(), Counts())
        return MergedFix(
            names=(target.name, str(target.frontmatter.get("name", target.name))),
            title=fix.title,
            issue=issue.number,
            url=issue.url,
            key=attempt.key,
            merged=merged,
            wordings=wordings_of(fix, target),
            own=own,
            others=others,
            machines=len(machines),
            moments=frozenset(place.moment for place in places_of(self.project.git, tracked)),
            removal=self._offer_removal(issue, target, fix) if (own + others).is_unchanged else "",
        )

    def _count(
        self, tracked: TrackedFinding, target: Target, fix: Fix, merged: datetime | None
    ) -> Counts:
        places, wordings = places_of(self.project.git, tracked), wordings_of(fix, target)
        had_it = {place.use for place in places}
        uses = self.usage.of_target(target.path)
        # Of a sighting that another clone or the first version made, only the session is known.
        unplaced = tracked.logs.keys() - {place.session for place in places}
        had_it |= {key for key, use in uses.items() if use.troubled and use.session in unplaced}
        unnamed = [key for key, use in uses.items() if use.troubled and not use.session]
        had_it.update(unnamed[: len(unplaced - {use.session for use in uses.values()})])

        def phase_of(key: str) -> Phase:
            texts, time = self.usage.texts(key), uses[key].time
            # With no text, a use after the merge may still have had the old wording.
            earlier = not texts and time and merged and time < merged
            return "before" if earlier else phase(wordings, texts)

        judged = (key for key, use in uses.items() if use.judged and key not in self.open_uses)
        return count_uses((phase_of(key), key in had_it) for key in {*judged, *had_it & set(uses)})

    def _offer_removal(self, issue: Issue, target: Target, fix: Fix) -> str:
        """The command that takes the fix out. The user is told of it once."""
        if not (patch := removal_patch(target, fix)):
            return ""
        run, name = self.project.run, f"issue-{issue.number}-{digest(fix.title)[:8]}.patch"
        file = private_folder(run.git) / "removals" / name
        command = shlex.join(["git", "-C", str(run.git.root), "apply", str(file)])
        if not file.exists():
            why = f"Its problem is as common as it was. To take it out of your checkout: {command}"
            advise(run, f"The fix for issue {issue.number} changed nothing", why)
        if not run.dry_run:
            home.write_whole(file, patch)
        return command


def _table(markers: Iterator[UsageCounts]) -> _Table:
    table: _Table = {}
    for marker in markers:
        for key, machines in marker.counts.items():
            for machine, (old, old_troubled, new, new_troubled) in machines.items():
                before, after = Rate(old, min(old_troubled, old)), Rate(new, min(new_troubled, new))
                known = table.setdefault(key, {})
                known[machine] = known.get(machine, Counts()) | Counts(before, after)
    return table


def _marker(teammate: str, table: _Table) -> UsageCounts:
    def row(counts: Counts) -> tuple[int, int, int, int]:
        return counts.before.uses, counts.before.troubled, counts.after.uses, counts.after.troubled

    counts = {key: {name: row(c) for name, c in each.items()} for key, each in table.items()}
    return UsageCounts(key=teammate, counts=counts)


def _merge_time(project: Project, target: Target, fix: Fix) -> datetime | None:
    """When the default branch gained a line of the fix, or lost one. A squash loses trailers."""
    for edit in fix.edits:
        added = [line for line in edit.new.splitlines() if line not in edit.old]
        removed = [line for line in edit.old.splitlines() if line not in edit.new]
        if line := max(added or removed, key=len, default=""):
            search = ("--first-parent", "--no-patch", "--format=%cI", f"-S{line}", project.base)
            file = f":(literal){target.repo_path(edit.file)}"
            if times := project.git.run("log", *search, "--", file).split():
                return datetime.fromisoformat(times[-1] if added else times[0])
    return None
