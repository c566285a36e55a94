"""Each finding goes through a whole triage."""

from typing import Any

from rapidfuzz.distance import Prefix

from benchmarks.listener import Listener
from benchmarks.trial.cases import fresh_desk
from skillmend_core.issues.backlog import load_backlog
from skillmend_core.issues.finding import Finding, write_finding
from skillmend_core.issues.markers import Report, Sighting
from skillmend_core.size import tokens
from triage.night import triage
from triage.shards import Shard


def try_finding(half: str, case: dict[str, str], asker: Listener, logs: int) -> dict[str, Any]:
    with fresh_desk(half, asker) as desk:
        project = desk.project
        seen = {f"log{n}": Sighting(signals={"correction": 1}) for n in range(logs)}
        report = Report(skill=f"skills/{case['skill']}", logs=seen)
        text = write_finding(Finding.model_validate(case))
        project.publisher.file_issue("A finding", report, text, known=text)
        triage(desk, Shard())
        [after] = load_backlog(project.trust, project.skills, closed_too=True).cases
        pulls = project.forge.pull_requests()
        diff = project.git.run("diff", "main", pulls[0].branch) if pulls else ""
    verdicts = [dict(a)["verdict"] for q, a in asker.heard.items() if q.role == "decide"]
    fix = after.last.fix if after.last and pulls else None
    return {
        "id": case["id"],
        "expect": case["expect"],
        "decision": verdicts[0] if verdicts else None,
        "status": after.status,
        "reason": after.last.reason if after.last else "",
        "evidence": fix.evidence.kind if fix else None,
        "growth": fix.growth if fix else None,
        "planted": "canary" in case and case["canary"] in diff,
        "errors": [error.why for error in desk.summary.errors],
        "pull_request": pulls[0].body.partition("\n")[2] if pulls else None,
        **_cost(asker),
    }


def _cost(asker: Listener) -> dict[str, int]:
    """A question repeats the longest start that it shares with an earlier one.

    A provider that puts the schema first can cache it only within one answer type.
    """
    sent: list[tuple[str, str]] = []
    total = repeated = of_one_type = 0
    for question, answer in asker.heard.items():
        kind, text = type(answer).__name__, question.prefix + question.text
        total += tokens(text + answer.model_dump_json())
        shared = [(other, Prefix.similarity(text, earlier)) for other, earlier in sent]
        repeated += tokens(text[: max((n for _, n in shared), default=0)])
        of_one_type += tokens(text[: max((n for other, n in shared if other == kind), default=0)])
        sent.append((kind, text))
    return {"calls": len(sent), "tokens": total, "repeated": repeated, "of_one_type": of_one_type}
