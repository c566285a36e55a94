"""A model writes the tests. Code and a second reader refuse those that would show nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from pydantic import BaseModel, Field, create_model
from rapidfuzz.fuzz import ratio

from gates.verify_diff.replay import KnownReplay, Replay
from gates.verify_diff.scenario import Scenario, plain
from gates.verify_diff.task import Fixture, Outcome, Task
from gates.verify_diff.tester import IDLE, Test, Tester
from skillmend_core.models import Question
from skillmend_core.privacy import without_new_values
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.excerpt import USUAL_SIZE, all_text, choose_excerpt
from skillmend_core.targets.lookup import MayAskForMore, ask_with_lookups
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, render
from skillmend_core.text import map_strings

MAX_TASK_CHARACTERS, MAX_REPLIES = 12_000, 4
# In bytes. Once a task has shown the problem, it stands in for much of the text.
_SMALL_EXCERPT = 16_000
# In per cent.
_ALIKE_REQUESTS, _ALIKE_SETUPS = 90, 97
_NOT_FOUND = re.compile(r"command not found: ([\w+-]+)|([\w.+-]+): command not found(?!:)")
_ABOUT_THE_TEXT = re.compile(
    r"\b(?:follows?|obeys?|quotes?|cites?|mentions?|repeats?) the (?:new |updated )?"
    r"(?:skill|instructions?|sentence|wording)\b",
    re.I,
)

WhyNone = Literal["", "no harm", "cannot be run"]
M = TypeVar("M", bound=BaseModel)


class Tasks(MayAskForMore):
    harm: str = Field(description="In a sentence: what is worse for the user when this happens.")
    replay: Replay | None = Field(description="Null unless the text's own commands are at fault.")
    tasks: list[Task]
    why_none: WhyNone = Field(description="Empty unless you give no task.")


class Scenarios(BaseModel):
    cause: str = Field(description="In a sentence: the words that lead an obedient agent wrong.")
    scenarios: list[Scenario] = Field(description="Empty only if it cannot be simulated.")


class Reading(BaseModel):
    why: str = Field(description="A sentence or two. If it is refused, what would mend it.")
    sound: bool


@dataclass(frozen=True)
class WrittenTests:
    tests: Sequence[Test]
    # What was wrong with each of the others.
    faults: list[str]
    why_none: WhyNone = ""
    # Whether the writer found the text's own commands at fault.
    has_replay: bool = False


@dataclass(frozen=True)
class Writer:
    """It never sees the edit, so no check can be about the edit's words."""

    tester: Tester
    target: Target
    # Untrusted text.
    problem: str

    def tasks(
        self,
        count: int,
        known: Sequence[Test],
        faults: Sequence[str],
        sample: int,
        example: Test | None = None,
        runs: Sequence[tuple[Test, Outcome]] = (),
    ) -> WrittenTests:
        """New tasks that work. Unless there is an example to follow, a replay may come first.

        `runs` are those on the present text, which show what brings the problem out.
        """
        excerpt = choose_excerpt(
            self.target, self.problem, _SMALL_EXCERPT if example else USUAL_SIZE
        )
        named = {"count": count, "known": known, "faults": faults, "example": example}
        text = render(__package__, "write_tasks", writer=self, runs=runs, **named)
        question = Question("task", "", text, sample)
        answer, _ = ask_with_lookups(self.tester.asker, question, Tasks, excerpt)
        replays = [answer.replay] if answer.replay and not example else []
        written: list[Task | Replay] = [*map(self._publishable, replays)]
        written += map(self._publishable, answer.tasks[:count])
        found = run_in_threads(*(partial(self._fault, each) for each in written))
        tests, refused = list(known), []
        for each, fault in zip(written, found, strict=True):
            if fault := fault or _repeats(each, tests):
                refused.append(describe_fault(each, fault))
            else:
                tests.append(
                    KnownReplay.of(each, self.target) if isinstance(each, Replay) else each
                )
        return WrittenTests(tests[len(known) :], refused, answer.why_none, bool(replays))

    def scenarios(self, count: int, known: Sequence[Test], sample: int) -> WrittenTests:
        shown = choose_excerpt(self.target, self.problem).show()
        text = render(__package__, "write", problem=self.problem, count=count, known=known)
        answer = self.tester.asker.ask(Question("scenario", shown, text, sample), Scenarios)
        written = (self._publishable(each) for each in answer.scenarios if each.criteria)
        unique = {plain(scenario.situation): scenario for scenario in written}
        seen = {plain(test.situation) for test in known}
        return WrittenTests([each for key, each in unique.items() if key not in seen][:count], [])

    def objections(self, tests: Sequence[Test]) -> list[str]:
        """For each test, why a reader refuses it, or nothing. Scenarios claim no outcome."""
        read = [test for test in tests if not isinstance(test, Scenario)]
        if not read:
            return [""] * len(tests)
        one_each = Field(min_length=len(read), max_length=len(read))
        answer_type = create_model("Readings", readings=(list[Reading], one_each))
        fixtures = [test.replay if isinstance(test, KnownReplay) else test for test in read]
        shown = choose_excerpt(self.target, self.problem, _SMALL_EXCERPT // 2).show()
        text = render(__package__, "read_tasks", problem=self.problem, fixtures=fixtures)
        answer = self.tester.asker.ask(Question("read", shown, text), answer_type)
        readings: list[Reading] = dict(answer)["readings"]
        return ["" if each.sound else each.why or "A reader refused it." for each in readings]

    def _fault(self, fixture: Task | Replay) -> str:
        if len(fixture.model_dump_json()) > MAX_TASK_CHARACTERS:
            return f"It has over {MAX_TASK_CHARACTERS:,} characters."
        if not fixture.criteria:
            return "It checks nothing."
        return (
            self._task_fault(fixture) if isinstance(fixture, Task) else self._replay_fault(fixture)
        )

    def _task_fault(self, task: Task) -> str:
        if len(task.replies) > MAX_REPLIES or not task.request.strip():
            return f"It needs a request, and at most {MAX_REPLIES} replies."
        if _ABOUT_THE_TEXT.search(" ".join(task.criteria)):
            return "It checks that the text was followed or repeated, and not the outcome."
        run = partial(self.tester.runner.run_example, task, target=self.target)
        good = run(task.good)
        if good.fault or good.failed_checks:
            return good.fault or _failed_on_good(good.failed_checks, good.steps)
        bad = run(task.bad)
        if task.rubric.strip():
            return bad.fault or "The grader would see no difference between `good` and `bad`." * (
                good.results == bad.results and not bad.failed_checks
            )
        if not bad.failed_checks:
            return bad.fault or "Its checks pass on the `bad` example."
        return "" if run(IDLE).failed_checks else "Its checks pass when the agent does nothing."

    def _replay_fault(self, replay: Replay) -> str:
        if fault := replay.fault(self.target):
            return fault
        run = partial(self.tester.runner.run_commands, replay, target=self.target)
        good = run([replay.good])
        if good.fault or good.failed_checks:
            return good.fault or _failed_on_good(good.failed_checks, good.steps)
        if not run([]).failed_checks:
            return "Its checks pass when no command is run."
        seen = run(replay.filled(replay.commands))
        # Otherwise a program that only the sandbox lacks would pass for the reported fault.
        expected = {program.name for program in replay.stand_ins} | _not_found(self.problem)
        if missing := _not_found(seen.answer) - expected:
            return f"The sandbox has no {min(missing)}. Give it a stand-in that acts as reported."
        return seen.fault

    def _publishable(self, test: M) -> M:
        """A test is kept in the repository, so what is run must be what can be published."""
        mask, known = self.tester.asker.mask, all_text(self.target)
        clean = partial(without_new_values, mask, known=known)
        return type(test).model_validate(map_strings(test.model_dump(mode="json"), clean))


def describe_fault(test: Test | Replay, fault: str) -> str:
    """For the writer, who gets its work back."""
    fixture = test.replay if isinstance(test, KnownReplay) else test
    return f"{brief(fixture.model_dump_json(), 5000)}\nRefused: {fault}"


def _not_found(text: str) -> set[str]:
    """The programs that bash or zsh could not find."""
    return {"".join(names) for names in _NOT_FOUND.findall(text)}


def _failed_on_good(checks: Sequence[str], output: str) -> str:
    return f"After `good`, these checks fail: {'; '.join(checks)}\n{output[-800:]}"


def _repeats(fixture: Fixture, others: Sequence[Test]) -> str:
    """A copy of a task is no new evidence."""
    if not isinstance(fixture, Task):
        return ""
    is_copy = any(
        ratio(plain(fixture.request), plain(other.request)) >= _ALIKE_REQUESTS
        and ratio(plain(fixture.setup), plain(other.setup)) >= _ALIKE_SETUPS
        for other in others
        if isinstance(other, Task)
    )
    return "It is nearly the same as another task." * is_copy
