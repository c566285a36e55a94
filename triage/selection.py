"""Which findings are taken up tonight, and in what order."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from time import time
from typing import Literal

from pydantic import BaseModel, ValidationError

from skillmend_core.project import Project
from skillmend_core.summary import NO_MODEL
from skillmend_core.system import home
from skillmend_core.text import digest
from triage.due_work import ModelFix, Work, due_fixes
from triage.issues import wait
from triage.pull_requests.branch import Branch
from triage.shards import Shard

HANDOFF_SECONDS = 12 * 3600
FULL = "you to merge or close its target's pull request, which is full"


class HandoffSelection(BaseModel):
    """A handoff night takes many runs, and its limit of findings holds for them all together."""

    version: Literal[1]
    made: float
    refs: list[str]


@contextmanager
def select(project: Project, branches: Mapping[str, Branch], shard: Shard) -> Iterator[list[Work]]:
    """Up to the night's limit. While handoff questions wait, the choice is remembered."""
    kind = "dry-run" if project.run.dry_run else "night"
    file, earlier = project.git.state_folder / f"{kind}-{digest(*shard.paths)}.json", []
    with suppress(FileNotFoundError, ValidationError):
        saved = HandoffSelection.model_validate_json(file.read_bytes())
        earlier = saved.refs if time() - saved.made < HANDOFF_SECONDS else []
    due = [work for work in due_fixes(project) if shard.has(work.target.path)]
    ranked = {work.tracked.ref: work for work in _rank(project, branches, due)}
    refs = list(dict.fromkeys([*earlier, *ranked]))[: project.settings.night.findings]
    refs = refs[: shard.findings]
    chosen = [ranked.pop(ref) for ref in refs if ref in ranked]
    for work in ranked.values():
        wait(project, work.tracked, "another night: tonight's limit of findings is reached")
    yield chosen
    if not project.summary.answers_pending:
        file.unlink(missing_ok=True)
    elif chosen:
        home.write_whole(
            file, HandoffSelection(version=1, made=time(), refs=refs).model_dump_json()
        )


def _rank(project: Project, branches: Mapping[str, Branch], due: list[Work]) -> list[Work]:
    """Leave out what cannot be done tonight. What would overfill a pull request goes last."""
    most = project.settings.night.fixes_per_pull_request
    taken = Counter({path: len(branch.pending) for path, branch in branches.items()})
    first: list[Work] = []
    last: list[Work] = []
    for work in due:
        branch = branches.get(work.target.path)
        if branch and (branch.waits_for or branch.is_full):
            wait(project, work.tracked, branch.waits_for or FULL)
        elif isinstance(work, ModelFix) and not project.run.has_model:
            wait(project, work.tracked, NO_MODEL)
        else:
            taken[work.target.path] += 1
            (first if taken[work.target.path] <= most else last).append(work)
    return first + last
