"""The agent under `handoff`: a fresh sub-agent, each of whose steps is a `skillmend step`.

A task has three files: its page, the record of the run so far, and, once the sub-agent has had its
last word, the answer file.
"""

import re
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from skillmend_core import token_count
from skillmend_core.errors import UsageError
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.models.handoff import Handoff, Unanswered
from skillmend_core.sandbox import TaskFolder
from skillmend_core.sandbox.agent import MAX_STEPS, Assignment, RunFailed, Step, Transcript
from skillmend_core.sandbox.probe import open_sandbox
from skillmend_core.system import home
from skillmend_core.templates import render

END = "END_OF_STEP"


class TaskState(BaseModel):
    version: Literal[1] = 1
    root: Path
    # How the page tells the sub-agent to take a step.
    command: str
    briefing: str
    replies: list[str]
    steps: list[Step] = []
    state: Literal["open", "finished", "out of steps"] = "open"


@dataclass(frozen=True)
class HandoffAgent:
    folder: Path
    name = "handoff"

    @contextmanager
    def result(
        self, key: str, assign: Callable[[TaskFolder], Assignment]
    ) -> Iterator[tuple[TaskFolder, Transcript]]:
        """The finished run, which is cleared away afterwards. Until then, raises `Unanswered`."""
        page = self.folder / f"task-{key}.md"
        record = _read(page)
        if record is None:
            folder = TaskFolder.create()
            with ExitStack() as on_failure:
                on_failure.callback(folder.remove)
                record = _start(page, assign(folder))
                on_failure.pop_all()
        if record.state == "open":
            # With the steps so far, another sub-agent can go on where one stopped.
            home.write_whole(page, render(__package__, "task", record=record, end=END))
            raise Unanswered(Handoff(page, page.with_suffix(".json")))
        tokens = token_count.tokens(
            record.briefing + "".join(s.text + s.output for s in record.steps)
        )
        try:
            if record.state == "out of steps":
                raise RunFailed(f"The agent took over {MAX_STEPS} steps. Run again.", tokens)
            yield TaskFolder(record.root), Transcript(steps=record.steps, tokens=tokens)
        finally:
            for suffix in (".run", ".md", ".json", ".lock"):
                page.with_suffix(suffix).unlink(missing_ok=True)
            TaskFolder(record.root).remove()


def take_step(page: Path, text: str, *, to_user: bool) -> str:
    """Run a script, or end a turn with a message. Returns what the sub-agent is told."""
    if not (page.name and page.with_suffix(".run").is_file() and text.strip()):
        raise UsageError("Give the path of an open task's page, and the step on standard input.")
    with FileLock(page.with_suffix(".lock")):
        record = _read(page)
        if record is None or record.state != "open":
            raise UsageError('This task is over. Reply "done".')
        told = _say(record, text.strip()) if to_user else _run(record, text.strip())
        home.write_whole(page.with_suffix(".run"), record.model_dump_json())
        if record.state != "open":
            home.write_whole(page.with_suffix(".json"), '{"done": true}\n')
    return told


def is_step(page: Path, command: str) -> bool:
    """Whether a shell command is one step of this task, and nothing else."""
    record, (first, *lines) = _read(page), command.strip().split("\n")
    if record is None or lines[-1:] != [END] or END in "\n".join(lines[:-1]):
        return False
    return re.fullmatch(rf"{re.escape(record.command)}( --say)? << ?'{END}'", first) is not None


def _run(record: TaskState, script: str) -> str:
    if sum(step.kind == "tool" for step in record.steps) >= MAX_STEPS:
        record.state = "out of steps"
        return 'No steps are left. Reply "done".'
    result = open_sandbox().run(script, TaskFolder(record.root))
    record.steps.append(
        Step(kind="tool", text=script, output=result.output, failed=result.code != 0)
    )
    return f"{result.output.rstrip()}\n[exit code {result.code}]".lstrip("\n")


def _say(record: TaskState, message: str) -> str:
    record.steps.append(Step(kind="say", text=message))
    if not record.replies:
        record.state = "finished"
        return 'The user has nothing more to say. Reply "done".'
    record.steps.append(Step(kind="user", text=record.replies.pop(0)))
    return f"The user replies:\n{record.steps[-1].text}"


def _start(page: Path, assignment: Assignment) -> TaskState:
    text = assignment.main_file.read_text("utf-8")
    header = read_frontmatter(text)
    body = text if assignment.kind == "instructions" else text[header.body_start :]
    # Clients fill these in as they load the text.
    for variable, value in (
        ("${CLAUDE_SKILL_DIR}", assignment.main_file.parent),
        ("${CLAUDE_PLUGIN_ROOT}", assignment.folder.plugin),
        ("$ARGUMENTS", assignment.request),
    ):
        body = body.replace(variable, str(value))
    description = str(header.fields.get("description") or "")
    record = TaskState(
        root=assignment.folder.root,
        command=shlex.join([sys.executable, "-P", "-m", "skillmend", "step", str(page)]),
        briefing=render(__package__, "briefing", task=assignment, body=body, about=description),
        replies=list(assignment.replies),
    )
    home.write_whole(page.with_suffix(".run"), record.model_dump_json())
    return record


def _read(page: Path) -> TaskState | None:
    """None also if the system has cleared its temporary folders, so that the run starts again."""
    try:
        record = TaskState.model_validate_json(page.with_suffix(".run").read_bytes())
        return record if TaskFolder(record.root).home.is_dir() else None
    except (OSError, ValidationError):
        return None
