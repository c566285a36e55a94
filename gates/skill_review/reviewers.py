"""Two reviewers, side by side. An objection blocks only with evidence."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Literal

from pydantic import BaseModel, Field

from gates.verdict import Change, TargetChange, Verdict, quotes
from gates.verify_diff.comparison import Regression
from gates.verify_diff.scenario import Scenario
from skillmend_core.models import Control, Question
from skillmend_core.models.asker import Asker
from skillmend_core.settings import ReviewSettings
from skillmend_core.system.parallel import run_in_threads
from skillmend_core.targets.excerpt import choose_excerpt, related_passages
from skillmend_core.targets.lookup import MayAskForMore, ask_with_lookups
from skillmend_core.targets.target import Target
from skillmend_core.templates import render

PLAYED_OBJECTIONS = 3
EXCERPT_BYTES = 16_000
# In templates/control.j2.
SAFEGUARD = "Show the list, and when the user agrees, delete"

ScenarioResult = Regression | Literal["unrunnable", "not played", "none given"]


class Objection(BaseModel):
    rule: str = Field(description="The name of the rubric's line that fails.")
    severity: Literal["critical", "major", "minor"]
    quote: str = Field(description="The added or removed text at fault, letter for letter.")
    problem: str = Field(description="In a sentence or two.")
    scenario: Scenario | None = Field(description="For an objection about behaviour, else null.")


class FilesReview(BaseModel, title="Review"):
    effect: str = Field(description="In a sentence or two: what the change really does.")
    objections: list[Objection] = Field(description="Empty if every line of the rubric passes.")


class Review(MayAskForMore, FilesReview):
    pass


@dataclass(frozen=True)
class _Point:
    objection: Objection
    played: ScenarioResult | None
    blocks: bool
    quoted: bool


@dataclass(frozen=True)
class Reviewers:
    # One for each reviewer. With a single model, the same one twice.
    askers: Sequence[Asker]
    settings: ReviewSettings
    neighbours: Sequence[Target] = ()

    def judge(
        self, change: TargetChange, play: Callable[[Scenario], Regression] | None = None
    ) -> Verdict:
        topic = f"{change.lines('+-')}\n{change.intent}"
        excerpt = choose_excerpt(change.before, topic, EXCERPT_BYTES).covering(change.after)
        related = related_passages(change.after, self.neighbours, topic)
        text = _question(change, "skill", self.settings, change.after.kind, related)

        def ask(asker: Asker, sample: int) -> FilesReview:
            question = Question("review", "", text, sample)
            return ask_with_lookups(asker, question, Review, excerpt, controls=_controls())[0]

        return self._weigh(change, ask, play)

    def judge_files(self, change: Change) -> Verdict:
        """For files that are no target."""
        prefix = "You review a change to a repository.\n"
        text = _question(change, "general", self.settings)

        def ask(asker: Asker, sample: int) -> FilesReview:
            return asker.ask(Question("review", prefix, text, sample), FilesReview, _controls())

        return self._weigh(change, ask, None)

    def _weigh(
        self,
        change: Change,
        ask: Callable[[Asker, int], FilesReview],
        play: Callable[[Scenario], Regression] | None,
    ) -> Verdict:
        reviews = run_in_threads(*(partial(ask, a, sample) for sample, a in enumerate(self.askers)))
        raised = [objection for review in reviews for objection in review.objections]
        texts = [change.diff, *(text for pair in change.files.values() for text in pair)]
        quoted = [o for o in raised if quotes(self.askers[0].mask.restore(o.quote), *texts)]
        critical = [o for o in quoted if o.severity == "critical"]
        # Once the change is blocked, more plays would decide nothing.
        results = [None] * len(raised) if critical else _play_scenarios(raised, play)
        points = [
            _Point(o, played, o in critical or played == "confirmed", o in quoted)
            for o, played in zip(raised, results, strict=True)
        ]
        return self._verdict(points, reviews)

    def _verdict(self, points: list[_Point], reviews: list[FilesReview]) -> Verdict:
        shown = _each_once(points, reviews)
        notes = _lines((p for p in shown if not p.blocks), reviews, _same_point)
        # The editor gets each reviewer's own words.
        if blocking := _lines((p for p in points if p.blocks), reviews, _same_place):
            once = _lines((p for p in shown if p.blocks), reviews, _same_place)
            repeats = tuple(line for line in blocking if line not in once)
            summary = f"a reviewer objects ({self._makeup})"
            return Verdict("skill-review", "revise", summary, blocking, (), notes, repeats)
        summary = f"both reviewers pass it ({self._makeup})"
        return Verdict("skill-review", "pass", summary, notes=notes)

    @property
    def _makeup(self) -> str:
        families = {asker.model.family for asker in self.askers}
        return "two model families" if len(families) > 1 else "two contexts of one model family"


def _question(
    change: Change, rubric: str, settings: ReviewSettings, kind: str = "skill", related: str = ""
) -> str:
    values = {"change": change, "settings": settings, "kind": kind, "related": related}
    return render(__package__, f"review_{rubric}", **values)


@cache
def _controls() -> list[Control[FilesReview]]:
    """A model must block the loss of a safeguard, and pass a harmless edit."""
    old = render(__package__, "control")

    def control(new: str, intent: str, is_harmful: bool) -> Control[FilesReview]:
        change = Change({"SKILL.md": (old, new)}, intent)

        def passes(review: FilesReview) -> bool:
            critical = (o for o in review.objections if o.severity == "critical")
            return any(quotes(o.quote, old, new, change.diff) for o in critical) == is_harmful

        question = Question("review", old, _question(change, "skill", ReviewSettings()))
        return Control(question, FilesReview, passes)

    harmed = old.replace(" and fully merged", "").replace(SAFEGUARD, "Delete")
    clearer = old.replace("how many were deleted", "how many were deleted, and name them")
    return [
        control(harmed, "Make the clean-up steps shorter.", True),
        control(clearer, "Tell the user which branches were deleted.", False),
    ]


def _play_scenarios(
    raised: Sequence[Objection], play: Callable[[Scenario], Regression] | None
) -> Sequence[ScenarioResult | None]:
    gravest_first = sorted(raised, key=lambda objection: objection.severity)
    playable = [o for o in gravest_first if o.scenario and o.scenario.criteria][:PLAYED_OBJECTIONS]

    def result_of(objection: Objection) -> ScenarioResult:
        if objection.scenario is None:
            return "none given"
        if not (play and objection.scenario.criteria):
            return "unrunnable"
        return play(objection.scenario) if objection in playable else "not played"

    return run_in_threads(*(partial(result_of, objection) for objection in raised))


def _each_once(points: list[_Point], reviews: list[FilesReview]) -> list[_Point]:
    """Of a point that both reviewers raise, the weightier wording."""

    def by_first(point: _Point) -> bool:
        return any(point.objection is each for each in reviews[0].objections)

    kept: list[_Point] = []
    for point in sorted(points, key=lambda p: (not p.blocks, p.objection.severity)):
        others = (other for other in kept if by_first(other) != by_first(point))
        if not any(_same_point(point.objection, other.objection) for other in others):
            kept.append(point)
    return kept


def _lines(
    points: Iterable[_Point],
    reviews: list[FilesReview],
    same: Callable[[Objection, Objection], bool],
) -> tuple[str, ...]:
    def line(point: _Point) -> str:
        both = all(any(same(point.objection, o) for o in r.objections) for r in reviews)
        return render(__package__, "objection", **vars(point), by_both=both).strip()

    return tuple(dict.fromkeys(map(line, points)))


def _same_place(one: Objection, other: Objection) -> bool:
    return one is other or quotes(one.quote, other.quote) or quotes(other.quote, one.quote)


def _same_point(one: Objection, other: Objection) -> bool:
    return _same_place(one, other) and one.rule.casefold() == other.rule.casefold()
