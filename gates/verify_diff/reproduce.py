"""Before any edit, see whether the present text goes wrong. Then write the tests for the proof."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from gates.verify_diff.comparison import HELD_OUT, WINS
from gates.verify_diff.replay import KnownReplay
from gates.verify_diff.scenario import Scenario
from gates.verify_diff.task import Outcome, Task
from gates.verify_diff.tester import PlannedRun, Test
from gates.verify_diff.writer import WhyNone, Writer, describe_fault
from skillmend_core.errors import SkillmendError
from skillmend_core.system.parallel import run_both
from skillmend_core.templates import brief

TRIES, SCREENED = 3, 2


@dataclass
class Reproduction:
    # Every test that was run on the present text. None of them counts in a proof.
    runs: list[tuple[Test, Outcome]] = field(default_factory=list)
    why_no_task: WhyNone = ""

    @property
    def guide(self) -> tuple[Test, Outcome] | None:
        """The first that failed. It guides the editor."""
        return next(((test, outcome) for test, outcome in self.runs if not outcome.passed), None)

    @property
    def tried(self) -> list[Test]:
        return [test for test, _ in self.runs]

    @property
    def tasks(self) -> int:
        return sum(isinstance(test, Task) for test in self.tried)


def reproduce(writer: Writer, wanted: int = SCREENED) -> Reproduction:
    """By the target's own commands if they are at fault, else by tasks, else by scenarios."""
    tester = writer.tester
    found = Reproduction()
    if not tester.no_sandbox:
        found = _by_running(writer, 0 if tester.no_tasks else wanted)
    if not (found.guide or found.tasks or found.why_no_task == "no harm"):
        found = Reproduction()
        _screen(writer, writer.scenarios(wanted, [], 0).tests, found)
    return found


def write_held_out(writer: Writer, found: Reproduction) -> list[Test]:
    """None is run before the proof, so none is chosen for how the old text does in it."""
    if not found.guide or isinstance(example := found.guide[0], KnownReplay):
        return []
    tests: list[Test] = []
    faults: list[str] = []
    for sample in range(TRIES):
        missing, known = HELD_OUT - len(tests), [*found.tried, *tests]
        if isinstance(example, Scenario):
            written = writer.scenarios(missing, known, sample)
        else:
            written = writer.tasks(missing, known, faults, sample, example, found.runs)
        read = list(zip(written.tests, writer.objections(written.tests), strict=True))
        tests += [test for test, objection in read if not objection]
        faults = written.faults + [describe_fault(test, why) for test, why in read if why]
        if len(tests) >= WINS:
            return tests
    raise _no_tests(faults)


def _by_running(writer: Writer, wanted: int) -> Reproduction:
    found = Reproduction()
    faults: list[str] = []
    for sample in range(TRIES):
        missing = wanted - found.tasks
        written = writer.tasks(missing, found.tried, faults, sample)
        faults, found.why_no_task = list(written.faults), written.why_none
        for kind in (KnownReplay, Task):
            if not found.guide:
                faults += _screen(writer, [t for t in written.tests if isinstance(t, kind)], found)
        # An agent often works around faulty commands, so tasks do not make up for a broken replay.
        lacks_replay = written.has_replay and len(found.tried) == found.tasks
        has_enough = 0 < wanted <= found.tasks and not lacks_replay
        if found.guide or has_enough or not (faults or (missing and not written.why_none)):
            return found
    if wanted and not found.tasks:
        raise _no_tests(faults)
    return found


def _screen(writer: Writer, tests: Sequence[Test], found: Reproduction) -> list[str]:
    """Run the tests on the present text. Returns the faults of those that a reader refuses."""
    run = partial(writer.tester.run, [PlannedRun(test, writer.target) for test in tests])
    if all(isinstance(test, KnownReplay) for test in tests) and all(o.passed for o in run()):
        found.runs += zip(tests, run(), strict=True)
        return []
    outcomes, objections = run_both(run, partial(writer.objections, tests))
    faults = []
    for test, outcome, objection in zip(tests, outcomes, objections, strict=True):
        if objection:
            faults.append(describe_fault(test, objection))
        else:
            found.runs.append((test, outcome))
    return faults


def _no_tests(faults: list[str]) -> SkillmendError:
    last = brief(faults[-1].rpartition("\nRefused: ")[2], 300) if faults else "They were all alike."
    return SkillmendError(
        f"In {TRIES} tries the model wrote too few sound tests, so the finding could not be "
        f"checked. Add the steps that reproduce it, or choose a stronger model. "
        f"The last fault: {last}"
    )
