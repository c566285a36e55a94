"""Each finding goes through a whole triage."""

from typing import Any

from benchmarks.listener import Listener
from benchmarks.trial.cases import fresh_desk
from skillmend_core.docket import read_docket
from skillmend_core.finding import Finding, write_finding
from skillmend_core.markers import Report, Sighting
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
        [after] = read_docket(project.trust, project.skills, closed_too=True).cases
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
    """A prefix counts as repeated when it was sent before with the same answer type."""
    sent, total, repeated = set(), 0, 0
    for question, answer in asker.heard.items():
        total += tokens(question.prefix + question.text + answer.model_dump_json())
        start = (question.prefix, type(answer).__name__)
        repeated += tokens(question.prefix) if start in sent else 0
        sent.add(start)
    return {"calls": len(asker.heard), "tokens": total, "repeated_tokens": repeated}
