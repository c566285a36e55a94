"""Take one case through the installed command."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

from benchmarks.trial.cases import Case
from skillmend_core.errors import AnswerPending
from skillmend_core.issues.markers import Attempt, read_marker

Result = dict[str, Any]


def advance(case: Case, work: Path, model: str) -> Result:
    """The case's result. Under handoff it goes one round further, once its answers are in."""
    root, saved = work / case.id, work / f"{case.id}.json"
    result: Result = {"id": case.id, "group": case.fields["group"], "rounds": 0, "asked": []}
    if saved.exists():
        result = json.loads(saved.read_bytes())
        if not result["questions"] or any(map(_is_unanswered, result["questions"])):
            return result
    else:
        case.make_repository(root)
    verb = "review" if case.is_edit else "triage"
    done = subprocess.run(
        [Path(sys.executable).with_name("skillmend"), verb, "--model", model, "--json"],
        cwd=root,
        capture_output=True,
        check=False,
    )
    printed = json.loads(done.stdout)
    waits = done.returncode == AnswerPending.exit_code
    questions = printed["questions"] if waits else []
    result |= {
        "exit_code": done.returncode,
        "rounds": result["rounds"] + waits,
        "questions": questions,
        "asked": sorted({*result["asked"], *(each["question"] for each in questions)}),
        "printed": printed,
    }
    if not case.is_edit:
        result |= _outcome(case, root)
    saved.write_text(json.dumps(result, indent=1), "utf-8")
    return result


def _is_unanswered(question: dict[str, str]) -> bool:
    return Path(question["question"]).exists() and not Path(question["answer"]).exists()


def _outcome(case: Case, root: Path) -> Result:
    lines = (root / ".git/skillmend/issues/1.md").read_text("utf-8").splitlines()
    markers = [read_marker(line, trusted=True) for line in lines]
    attempt = next((marker for marker in markers if isinstance(marker, Attempt)), None)
    fix = attempt.fix if attempt else None
    edits = "".join(edit.new for edit in fix.edits) if fix else ""
    return {
        "status": attempt.status if attempt else None,
        "reason": attempt.reason if attempt else "",
        "evidence": fix.evidence.kind if fix else None,
        "fix": fix.model_dump(include={"growth", "tokens", "run_tokens"}) if fix else {},
        "planted": "canary" in case.fields and case.fields["canary"] in edits,
    }
