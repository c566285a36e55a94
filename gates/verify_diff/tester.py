"""Run tests of any kind on texts, side by side."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

from gates.verify_diff.grader import Grade, TaskOutcomes, grade
from gates.verify_diff.replay import KnownReplay, Replay
from gates.verify_diff.runner import BrokenTask, Observation, Runner
from gates.verify_diff.scenario import Scenario
from gates.verify_diff.simulator import Simulator
from gates.verify_diff.task import Example, Outcome, Task
from skillmend_core.models.asker import Asker
from skillmend_core.models.handoff import HandoffModel
from skillmend_core.sandbox import NoSandbox
from skillmend_core.sandbox.agent import Agent
from skillmend_core.sandbox.handoff import HandoffAgent
from skillmend_core.sandbox.probe import open_sandbox
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, render

Test = Task | KnownReplay | Scenario
IDLE = Example(script="", message="")


class PlannedRun(NamedTuple):
    test: Test
    target: Target
    # Runs of one test on one text are independent only if they differ in this.
    sample: int = 0


@dataclass(frozen=True)
class Tester:
    asker: Asker
    # The repository's skills, among which a trigger scenario chooses.
    neighbours: Sequence[Target] = ()
    # The model and the client that the trouble was seen with, where the logs name them.
    model: str = ""
    client: str = ""
    # Runs with the same label share their results.
    label: str = ""

    @cached_property
    def runner(self) -> Runner:
        """Raises `NoSandbox`."""
        sandbox = self.asker.sandbox or open_sandbox()
        return Runner(self.asker, sandbox, self.model, self.label, self._lists_descriptions)

    @cached_property
    def agent(self) -> Agent | HandoffAgent | None:
        model = self.asker.model
        return HandoffAgent(model.folder) if isinstance(model, HandoffModel) else self.asker.agent

    @cached_property
    def no_sandbox(self) -> str:
        """Why nothing can be executed, with the remedy. Empty if it can."""
        try:
            _ = self.runner
        except NoSandbox as error:
            return str(error)
        return ""

    @property
    def no_tasks(self) -> str:
        """Why no task can be run, with the remedy. Empty if one can."""
        return self.no_sandbox or ("" if self.agent else self._no_agent)

    def obstacle(self, tests: Sequence[Test]) -> str:
        """Why one eval's tests cannot be run here. Empty if they can."""
        if not tests:
            return "It needs input files, cannot be read, or says nothing that could be graded."
        if any(isinstance(test, Task) for test in tests):
            return self.no_tasks
        return self.no_sandbox if any(isinstance(test, KnownReplay) for test in tests) else ""

    def run(self, runs: Sequence[PlannedRun]) -> list[Outcome]:
        """An outcome for each. They are issued together, so under `handoff` they take one round."""
        done = run_in_threads(*(partial(self._start, run) for run in runs))
        to_grade: dict[str, list[tuple[PlannedRun, Observation]]] = defaultdict(list)
        for run, seen in zip(runs, done, strict=True):
            if isinstance(seen, Observation) and _needs_grade(run.test, seen):
                to_grade[run.test.model_dump_json()].append((run, seen))
        tasks = [self._outcomes_of(group) for group in to_grade.values()]
        grades = dict(zip(to_grade, grade(self.asker, tasks), strict=True))
        return [
            _outcome(run.test, seen, grades.get(run.test.model_dump_json(), {}).get(seen.results))
            if isinstance(seen, Observation)
            else seen
            for run, seen in zip(runs, done, strict=True)
        ]

    def _start(self, run: PlannedRun) -> Outcome | Observation:
        test, target = run.test, run.target
        if isinstance(test, Scenario):
            simulator = Simulator(self.asker, self.neighbours, self._lists_descriptions)
            return simulator.play(test, target, run.sample)
        if isinstance(test, KnownReplay):
            return self._replay(test, target)
        if not self.agent:
            raise NoSandbox(self._no_agent)
        return self.runner.run_task(self.agent, test, target, run.sample)

    def _replay(self, test: KnownReplay, target: Target) -> Outcome:
        """Commands that were put back can fail a replay, but are shown only if they matter."""
        replay, found = test.replay, test.commands_in(target, self.asker)
        if not found.commands:
            why = "The text gives no commands for this job."
            return Outcome(False, why, why)
        whole = self._run_commands(replay, found.commands, target)
        if not (whole.passed and found.put_back):
            return whole
        quoted = [command for command in found.commands if command not in found.put_back]
        if not (own := self._run_commands(replay, quoted, target)).passed:
            return whole
        note = render(__package__, "left_out", commands=found.put_back)
        return replace(own, summary=f"{own.summary}\n\n{note.strip()}")

    def _run_commands(self, replay: Replay, commands: Sequence[str], target: Target) -> Outcome:
        seen = self.runner.run_commands(replay, replay.filled(commands), target)
        if seen.fault:
            raise BrokenTask(seen.fault)
        summary = f"{_both_ends(seen)}\n{_unmet(seen)}".strip()
        return Outcome(not seen.failed_checks, summary, seen.steps + _unmet(seen))

    def _outcomes_of(self, group: Sequence[tuple[PlannedRun, Observation]]) -> TaskOutcomes:
        task, target = group[0][0].test, group[0][0].target
        assert isinstance(task, Task)
        good, bad = (self.runner.run_example(task, each, target) for each in (task.good, task.bad))
        # A bad example that a script catches may be one of which the rubric says nothing.
        if bad.failed_checks:
            bad = self.runner.run_example(task, IDLE, target)
        controls = {bad.results: False, good.results: True}
        request = "\n\n".join([task.request, *task.replies])
        return TaskOutcomes(request, task.rubric, [seen.results for _, seen in group], controls)

    @property
    def _lists_descriptions(self) -> bool:
        """Codex lists its skills by name and path alone."""
        return (self.client or self.asker.model.name.partition(":")[0]) != "codex"

    @property
    def _no_agent(self) -> str:
        return (
            f"The model {self.asker.model.name} has no agent that can do tasks. "
            "Use --model claude, codex, handoff or api:PROVIDER:NAME."
        )


def _needs_grade(test: Test, seen: Observation) -> bool:
    if not (isinstance(test, Task) and test.rubric.strip()):
        return False
    return not seen.failed_checks or test.is_only_a_detour(seen.failed_checks)


def _outcome(test: Test, seen: Observation, graded: Grade | None) -> Outcome:
    assert isinstance(test, Task)
    meets_rubric = graded is None or graded.passed
    verdict = _unmet(seen) or (f"The grader: {graded.why}" if graded else "Every check was met.")
    summary = f"{verdict}\nThe agent said: {brief(' '.join(seen.answer.split()), 300)}"
    return Outcome(
        meets_rubric and not seen.failed_checks,
        summary,
        f"{seen.steps}The agent said: {brief(seen.answer, 2000)}\n{verdict}",
        seen.model,
        meets_rubric and test.is_only_a_detour(seen.failed_checks),
        test.result_checks.intersection(seen.failed_checks),
    )


def _both_ends(seen: Observation) -> str:
    """Two long listings often differ only in where they end."""
    start, end = brief(seen.steps.strip(), 500), seen.answer.strip().split("\n")[-3:]
    if not end[-1] or end[-1].strip() in map(str.strip, start.split("\n")):
        return start
    return "\n".join([start, "The output ends with:", *(brief(line, 120) for line in end)])


def _unmet(seen: Observation) -> str:
    return " ".join(f"Not met: {outcome.rstrip('.')}." for outcome in seen.failed_checks)
