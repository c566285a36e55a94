"""A fix's tests, kept in the evals format of Anthropic's skill-creator."""

import json
from collections.abc import Collection, Sequence
from itertools import accumulate
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from gates.verdict import quotes
from gates.verify_diff.replay import KnownReplay
from gates.verify_diff.scenario import Scenario
from gates.verify_diff.task import Task
from gates.verify_diff.tester import Test
from skillmend_core.errors import UsageError
from skillmend_core.targets.edit import Edit
from skillmend_core.targets.target import Target
from skillmend_core.text import digest

FOLDER = ".skillmend/evals"
_OWN = "evals/evals.json"
# A fix's tests are also stored in a comment on its issue, whose length the forge limits.
MAX_KEPT_CHARACTERS = 14_000
_TargetPath = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class EvalOrigin(BaseModel):
    """What skillmend adds to an eval."""

    version: Literal[2]
    skill: _TargetPath
    # For people. Clones and forges reuse issue numbers, so nothing goes by it.
    finding: str
    # The finding's own identity.
    uid: str
    edits: list[Edit]
    tests: list[Task | KnownReplay | Scenario] = Field(min_length=1)

    @property
    def wording(self) -> list[str]:
        """The text that the fix wrote. When that is reverted, its tests may go too."""
        return [edit.new for edit in self.edits if edit.new.strip()]


class ScenarioOrigin(BaseModel):
    """Version 1, which holds one scenario."""

    version: Literal[1]
    skill: _TargetPath
    finding: str
    wording: list[str]
    kind: Literal["step", "trigger"]
    references: list[str]
    must_call: list[str]
    must_not_call: list[str]
    must_say: list[str]


class Eval(BaseModel):
    model_config = ConfigDict(extra="allow")

    id: int | str = 0
    prompt: str = ""
    expected_output: str = ""
    files: list[str] = []
    # skill-creator and the Agent Skills guide name the same list differently.
    expectations: list[str] = []
    assertions: list[str] = []
    skillmend: EvalOrigin | ScenarioOrigin | None = Field(default=None, discriminator="version")

    @classmethod
    def of(
        cls, tests: Sequence[Test], target: Target, finding: str, uid: str, edits: Sequence[Edit]
    ) -> "Eval":
        sizes = accumulate(len(test.model_dump_json()) for test in tests)
        kept = tests[: max(1, sum(size <= MAX_KEPT_CHARACTERS for size in sizes))]
        origin = EvalOrigin(
            version=2, skill=target.path, finding=finding, uid=uid, edits=[*edits], tests=[*kept]
        )
        first = tests[0]
        return cls(
            prompt=first.situation,
            expected_output="; ".join(first.criteria),
            files=[],
            expectations=first.criteria,
            skillmend=origin,
        )

    @property
    def identity(self) -> str:
        """The same in the repository and in the finding's record, and shared with no other fix."""
        origin = self.skillmend
        if isinstance(origin, EvalOrigin):
            return origin.uid
        return digest(self.prompt, origin.model_dump_json() if origin else str(self.id))

    @property
    def name(self) -> str:
        origin = self.skillmend
        return f"The test of finding {origin.finding}" if origin else f"Eval {self.id}"

    @property
    def tests(self) -> list[Test]:
        """Empty where it needs input files, or says nothing that could be graded."""
        if isinstance(self.skillmend, EvalOrigin):
            return self.skillmend.tests
        if self.skillmend:
            checks = self.skillmend.model_dump()
            expectation = self.expected_output
        else:
            checks = {"kind": "step", "references": []}
            checks |= {"must_call": [], "must_not_call": [], "must_say": []}
            expectation = "\n".join(self.expectations + self.assertions) or self.expected_output
        if self.files or not self.prompt.strip():
            return []
        scenario = Scenario(situation=self.prompt, expectation=expectation, **checks)
        return [scenario] if scenario.criteria else []


class Evals(BaseModel):
    model_config = ConfigDict(extra="allow")

    skill_name: str = ""
    evals: list[Eval]


def evals_file(target: Target) -> Path:
    return target.root / FOLDER / f"{target.name}.json"


def kept_evals(target: Target) -> list[Eval]:
    """Two skills of one name share a file, so each eval says whose it is."""
    evals = _read(evals_file(target)).evals
    return [e for e in evals if e.skillmend is None or _is_about(e.skillmend, target)]


def _is_about(origin: EvalOrigin | ScenarioOrigin, target: Target) -> bool:
    """A target that has moved is known by the fix's wording."""
    return origin.skill == target.path or (
        not Target(target.root, origin.skill).exists
        and all(quotes(text, *target.texts.values()) for text in origin.wording)
    )


def orphaned_files(root: Path, targets: Sequence[Target]) -> list[Path]:
    """Files of kept tests that no target has the name of."""
    return sorted(set((root / FOLDER).glob("*.json")) - set(map(evals_file, targets)))


def own_evals(target: Target) -> list[Eval]:
    """People write this file by hand and with other tools. What cannot be read is unplayable."""
    if target.kind != "skill" or not (path := target.folder / _OWN).is_file():
        return []
    try:
        data = json.loads(saved if (saved := path.read_bytes()).strip() else "[]")
    except (ValueError, RecursionError):
        data = None
    entries = data.get("evals") if isinstance(data, dict) else data
    if not isinstance(entries, list):
        return [Eval(id=_OWN)]
    return [_own_eval(entry, number) for number, entry in enumerate(entries, 1)]


def _own_eval(entry: object, number: int) -> Eval:
    given = entry if isinstance(entry, dict) else {}
    fields = {"id": number} | {key: value for key, value in given.items() if value is not None}
    try:
        # Only as JSON does pydantic refuse half a character, such as "\ud83d", in every text.
        return Eval.model_validate_json(json.dumps(fields))
    except (ValidationError, RecursionError):
        return Eval(id=fields["id"] if isinstance(fields["id"], int | str) else number)


def keep(target: Target, new: Eval | None, replaces: Collection[str] = ()) -> None:
    """Store a fix's tests, and drop those with the identities that it replaces."""
    path = evals_file(target)
    stored = _read(path)
    dropped = {*replaces, new.identity} if new else replaces
    evals = [e for e in stored.evals if e.identity not in dropped]
    if new:
        evals.append(new.model_copy(update={"id": _next_id(stored.evals)}))
    if evals == stored.evals:
        return
    stored.skill_name, stored.evals = target.name, evals
    text = json.dumps(stored.model_dump(exclude_unset=True), indent=2, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n", "utf-8", newline="\n")


def _next_id(evals: Sequence[Eval]) -> int:
    return 1 + max((e.id for e in evals if isinstance(e.id, int)), default=0)


def _read(path: Path) -> Evals:
    if not path.is_file():
        return Evals(evals=[])
    try:
        return Evals.model_validate_json(path.read_text("utf-8-sig").strip() or '{"evals": []}')
    except UnicodeDecodeError as error:
        raise UsageError(f"{FOLDER}/{path.name} is not UTF-8. Save it as UTF-8.") from error
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}".removeprefix(": ")
        raise UsageError(
            f"{FOLDER}/{path.name} is not JSON in the evals format of this skillmend ({fault}). "
            "Restore it from git, or upgrade skillmend."
        ) from error
