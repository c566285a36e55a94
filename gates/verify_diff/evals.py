"""Proven scenarios, kept as tests in the evals format of Anthropic's skill-creator."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError

from gates.verify_diff.scenario import Scenario
from skillmend_core.errors import UsageError
from skillmend_core.targets.target import Target

FOLDER = ".skillmend/evals"
_OWN = "evals/evals.json"


class Origin(BaseModel):
    """What skillmend adds to an eval."""

    version: Literal[1]
    skill: str
    finding: str
    # The text that the fix wrote. When that is reverted, the scenario may go too.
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
    expectations: list[str] = []
    skillmend: Origin | None = None

    @classmethod
    def of(cls, scenario: Scenario, skill: Target, finding: str, wording: list[str]) -> "Eval":
        checks = scenario.model_dump(exclude={"situation", "expectation"})
        return cls(
            prompt=scenario.situation,
            expected_output=scenario.expectation,
            files=[],
            expectations=scenario.criteria,
            skillmend=Origin(
                version=1, skill=skill.path, finding=finding, wording=wording, **checks
            ),
        )

    @property
    def name(self) -> str:
        return f"The scenario of {self.skillmend.finding}" if self.skillmend else f"Eval {self.id}"

    @property
    def scenario(self) -> Scenario | None:
        """None where it needs input files, or says nothing that could be graded."""
        if self.skillmend:
            checks = self.skillmend.model_dump()
            expectation = self.expected_output
        else:
            checks = {"kind": "step", "references": []}
            checks |= {"must_call": [], "must_not_call": [], "must_say": []}
            expectation = "\n".join(self.expectations) or self.expected_output
        if self.files or not self.prompt.strip():
            return None
        scenario = Scenario(situation=self.prompt, expectation=expectation, **checks)
        return scenario if scenario.criteria else None


class Evals(BaseModel):
    model_config = ConfigDict(extra="allow")

    skill_name: str = ""
    evals: list[Eval]


def evals_file(skill: Target) -> Path:
    return skill.root / FOLDER / f"{skill.name}.json"


def kept_evals(skill: Target) -> list[Eval]:
    """Two skills of one name share a file, so each eval says whose it is."""
    evals = _read(evals_file(skill)).evals
    return [e for e in evals if e.skillmend is None or e.skillmend.skill == skill.path]


def own_evals(skill: Target) -> list[Eval]:
    """People write this file by hand and with other tools. What cannot be read is unplayable."""
    if not (path := skill.folder / _OWN).is_file():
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
        return Eval.model_validate(fields)
    except ValidationError:
        return Eval(id=fields["id"] if isinstance(fields["id"], int | str) else number)


def keep(skill: Target, finding: str, new: Eval | None) -> None:
    """Store a fix's scenario, and drop that of the fix which it replaces."""
    path = evals_file(skill)
    stored = _read(path)
    evals = [e for e in stored.evals if not is_of(e, finding)]
    if new:
        evals.append(new.model_copy(update={"id": _next_id(stored.evals)}))
    if evals == stored.evals:
        return
    stored.skill_name, stored.evals = skill.name, evals
    text = json.dumps(stored.model_dump(exclude_unset=True), indent=2, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"{text}\n", "utf-8", newline="\n")


def is_of(entry: Eval, finding: str) -> bool:
    return entry.skillmend is not None and entry.skillmend.finding == finding


def _next_id(evals: Sequence[Eval]) -> int:
    return 1 + max((e.id for e in evals if isinstance(e.id, int)), default=0)


def _read(path: Path) -> Evals:
    if not path.is_file():
        return Evals(evals=[])
    try:
        return Evals.model_validate_json(path.read_text("utf-8-sig").strip() or '{"evals": []}')
    except (ValidationError, UnicodeDecodeError) as error:
        raise UsageError(
            f"{FOLDER}/{path.name} is not UTF-8 JSON in the evals format of this skillmend. "
            "Restore it from git, or upgrade skillmend."
        ) from error
