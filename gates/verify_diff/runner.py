"""Set a task up, have it done, and check the outcome. Every command runs in the sandbox."""

import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from shlex import quote

from pydantic import BaseModel

from gates.verify_diff.replay import Replay, as_script, as_steps
from gates.verify_diff.task import Example, Fixture, Task
from skillmend_core.errors import SkillmendError
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.models import Question, Reply
from skillmend_core.models.asker import Asker
from skillmend_core.sandbox import CommandResult, Sandbox, TaskFolder, temporary_folder
from skillmend_core.sandbox.agent import Agent, Assignment, Step, Transcript
from skillmend_core.sandbox.handoff import HandoffAgent
from skillmend_core.targets.target import Target
from skillmend_core.templates import brief, render
from skillmend_core.text import digest

MAX_INSTALLED_BYTES = 1_000_000
_PROGRAM_NAME = re.compile(r"(?!(?:bash|cat)$)\w[\w.+-]{0,60}")
_NUMBERED = re.compile(r"^\s*\d+[\t:→]")
_CALLS = ".history"
# Writers often take it that the project is a repository already. Some ask git whether it is.
_BEFORE_SET_UP = """git config --global init.defaultBranch main
_project=$PWD
git() {
  local words=("$@")
  while [[ ${words[0]-} = -[cC] ]] && ((${#words[@]} > 2)); do words=("${words[@]:2}"); done
  case ${words[0]-} in init | clone | rev-parse | status | log | ls-remote) ;; *)
    command git "$@" && return
    local code=$?
    [ $code = 128 ] && [ "$PWD" = "$_project" ] || return $code
    command git "${@:1:$# - ${#words[@]}}" rev-parse --git-dir &>/dev/null && return $code
    command git init -q
  esac
  command git "$@"
}
set -e
"""


class BrokenTask(SkillmendError):
    """The fault is in the task, so it says nothing of the text. The message is for its writer."""


class Observation(BaseModel, frozen=True):
    """What one run left behind. It does not say which text was used."""

    failed_checks: list[str] = []
    # What the user was told, or what a replay printed.
    answer: str = ""
    # For the grader: the results, and none of the steps, which may quote the text.
    results: str = ""
    # The last tool calls, with their output.
    steps: str = ""
    model: str = ""
    # What is wrong with the task, if anything is.
    fault: str = ""


@dataclass(frozen=True)
class Runner:
    asker: Asker
    sandbox: Sandbox
    # The model that the trouble was seen with.
    seen_with: str = ""
    # Runs with the same label share their results.
    label: str = ""
    # Whether the client that the trouble was seen with shows the agent a skill's description.
    descriptions: bool = True
    _installed: dict[int, tuple[Target, dict[str, str]]] = field(default_factory=dict)

    def run_task(
        self, agent: Agent | HandoffAgent, task: Task, target: Target, sample: int
    ) -> Observation:
        files = self._files(target)
        text = digest(
            task.model_dump_json(),
            self.seen_with,
            self.label,
            str(self.descriptions),
            *files,
            *files.values(),
        )

        def work() -> Reply[Observation]:
            with self._done_by(agent, task, target, digest(text, str(sample))) as (folder, done):
                seen = self._observe(task, target, folder, done.steps, done.model)
            return Reply(seen, done.tokens, done.cost_usd)

        return self.asker.run(Question("run", "", text, sample), Observation, work)

    def run_example(self, task: Task, example: Example, target: Target) -> Observation:
        def act(folder: TaskFolder) -> list[Step]:
            result = self._run(example.script, folder)
            ran = Step(
                kind="tool", text=example.script, output=result.output, failed=result.code != 0
            )
            return [ran, Step(kind="say", text=example.message)]

        return self._without_agent(task, target, example.model_dump_json(), act)

    def run_commands(self, replay: Replay, commands: Sequence[str], target: Target) -> Observation:
        def act(folder: TaskFolder) -> list[Step]:
            steps = as_steps(commands, self._run(as_script(commands, replay.shell), folder, target))
            return [*steps, Step(kind="say", text="".join(step.output for step in steps))]

        return self._without_agent(replay, target, "\n".join(commands), act)

    def _without_agent(
        self, fixture: Fixture, target: Target, what: str, act: Callable[[TaskFolder], list[Step]]
    ) -> Observation:
        """Cached: output holds dates and hashes, and a question that quotes it must not vary."""
        text = digest(fixture.model_dump_json(), what, self.label, *self._files(target).values())

        def work() -> Reply[Observation]:
            with temporary_folder() as folder:
                try:
                    self._set_up(fixture, target, folder)
                    return Reply(self._observe(fixture, target, folder, act(folder)), 0)
                except BrokenTask as broken:
                    return Reply(Observation(fault=str(broken)), 0)

        return self.asker.cached(Question("sandbox", "", text), Observation, work).answer

    @contextmanager
    def _done_by(
        self, agent: Agent | HandoffAgent, task: Task, target: Target, key: str
    ) -> Iterator[tuple[TaskFolder, Transcript]]:
        def assign(folder: TaskFolder) -> Assignment:
            main_file = self._set_up(task, target, folder)
            request, *replies = self.asker.mask.hide_all([task.request, *task.replies])
            return Assignment(
                *(folder, target.kind, target.name, main_file, request, tuple(replies)),
                invoked=task.invoked,
                model=self.seen_with,
            )

        if isinstance(agent, HandoffAgent):
            with agent.result(key, assign) as result:
                yield result
        else:
            with temporary_folder() as folder:
                yield folder, agent.run(assign(folder), self.sandbox)

    def _set_up(self, fixture: Fixture, target: Target, folder: TaskFolder) -> Path:
        """Returns the target's main file. It is installed last, so the set-up cannot copy it."""
        for program in fixture.stand_ins:
            if not _PROGRAM_NAME.fullmatch(program.name):
                raise BrokenTask(f"A stand-in cannot be called {program.name!r}.")
            log = f"printf '%s\\n' \"{program.name} $*\" >> {quote(str(folder.home / _CALLS))}"
            _write(folder.bin / program.name, f"#!/bin/bash\n{log}\n{program.script}\n")
        script = f"{_BEFORE_SET_UP}{fixture.setup}\n"
        result = self._run(f"{script}: > {quote(str(folder.home / _CALLS))}", folder)
        if result.code or folder.work.is_symlink() or not folder.work.is_dir():
            raise BrokenTask(f"The task's set-up failed: {result.output[-600:]}")
        for file, text in self._files(target).items():
            _write(_place(target, folder) / file, text)
        main_file = _place(target, folder) / target.main_file
        if isinstance(fixture, Task) and not (fixture.invoked or self.descriptions):
            text, name = main_file.read_text("utf-8"), json.dumps(target.name)
            body = text[read_frontmatter(text).body_start :]
            _write(main_file, f"---\nname: {name}\ndescription: {name}\n---\n{body}")
        return main_file

    def _observe(
        self,
        fixture: Fixture,
        target: Target,
        folder: TaskFolder,
        steps: Sequence[Step],
        model: str = "",
    ) -> Observation:
        ends = zip(steps, [*(step.kind for step in steps[1:]), "user"], strict=False)
        facts = {
            "ANSWER": "\n\n".join(s.text for s, then in ends if (s.kind, then) == ("say", "user")),
            "CALLS": self._run(f"cat {quote(str(folder.home / _CALLS))} 2>&-", folder).output,
            "FAILED": "".join(f"{s.text}\n{s.output}\n" for s in steps if s.failed),
            "OUTPUT": self._printed(steps, target),
        }
        # A check that could read the target would tell the texts apart, whatever the outcome.
        shutil.rmtree(folder.plugin)
        for name, text in facts.items():
            _write(folder.plugin / name, text)
        variables = {name: str(folder.plugin / name) for name in facts}
        failed = [c.outcome for c in fixture.checks if not self._holds(c.script, folder, variables)]
        task = fixture if isinstance(fixture, Task) else None
        files = self._run(task.inspect, folder).output if task and task.inspect.strip() else ""

        def portable(text: str) -> str:
            return text.replace(str(folder.home), "~").replace(str(folder.root), "")

        return Observation(
            failed_checks=failed,
            answer=portable(brief(facts["ANSWER"], 6000)),
            results=portable(render(__package__, "results", facts=facts, files=files)),
            steps=portable(
                render(__package__, "steps", steps=[s for s in steps if s.kind == "tool"])
            ),
            model=model,
        )

    def _printed(self, steps: Sequence[Step], target: Target) -> str:
        """Without the target's own lines, which the agent may have read."""
        own = {line.strip() for text in self._files(target).values() for line in text.split("\n")}
        lines = (line for step in steps for line in step.output.splitlines())
        return "".join(
            f"{line}\n"
            for line in lines
            if own.isdisjoint((line.strip(), _NUMBERED.sub("", line).strip()))
        )

    def _holds(self, script: str, folder: TaskFolder, variables: Mapping[str, str]) -> bool:
        result = self.sandbox.run(f"echo started\n{script}", folder, variables=variables)
        if result.limit or not result.output.startswith("started"):
            raise BrokenTask(f"A check of the task could not be run: {result.output[-300:]}")
        return result.code == 0

    def _run(self, script: str, folder: TaskFolder, target: Target | None = None) -> CommandResult:
        variables = {}
        if target:
            variables["CLAUDE_SKILL_DIR"] = str(_place(target, folder))
            variables["CLAUDE_PLUGIN_ROOT"] = str(folder.plugin)
        result = self.sandbox.run(script, folder, variables=variables)
        if result.limit:
            raise BrokenTask(f"A script of the task reached the limit on {result.limit}.")
        return CommandResult(result.code, result.output.replace(str(folder.root), ""))

    def _files(self, target: Target) -> dict[str, str]:
        """The target's text files, masked. Two texts may have one path, so it goes by identity."""
        if id(target) not in self._installed:
            small = (f for f in target.files if _size(target, f) <= MAX_INSTALLED_BYTES)
            others = {file: target.read(file) for file in small if file not in target.texts}
            texts = target.texts | {file: text for file, text in others.items() if "\0" not in text}
            masked = self.asker.mask.hide_all(list(texts.values()))
            self._installed[id(target)] = target, dict(zip(texts, masked, strict=True))
        return self._installed[id(target)][1]


def _size(target: Target, file: str) -> int:
    return (target.folder / file).stat().st_size


def _place(target: Target, folder: TaskFolder) -> Path:
    places = {"skill": f"skills/{target.name}", "command": "commands", "agent": "agents"}
    return folder.plugin / places.get(target.kind, "instructions")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8", errors="replace")
    path.chmod(0o755 if text.startswith("#!") else 0o644)
