"""Who each open thing waits for, and what they should do, in commands that work as typed."""

import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from skillmend.output import as_typed
from skillmend.runs.records import nights
from skillmend.setup.agent_hooks import agent_clis
from skillmend_core.forge import Issue, PullRequest, Thread
from skillmend_core.forge.connect import Connection
from skillmend_core.issues.backlog import approval_code
from skillmend_core.issues.state import MAX_ATTEMPTS, TrackedFinding
from skillmend_core.issues.status import PENDING, Status
from skillmend_core.settings import load_user_settings
from skillmend_core.system.git import Git
from skillmend_core.targets.target import Target
from triage.due_work import has_shrunk

Actor = Literal["a maintainer", "the next run", "more evidence", "nobody"]


@dataclass(frozen=True)
class NextStep:
    waits_for: Actor
    next: str


@dataclass(frozen=True)
class Steps:
    git: Git
    connection: Connection

    def for_pull_request(self, pull: PullRequest) -> NextStep:
        if not self._is_local:
            return NextStep("a maintainer", f"Review {pull.url}, then merge or close it.")
        is_here = Path.cwd().resolve() == self.git.root.resolve()
        git = "git" if is_here else shlex.join(["git", "-C", str(self.git.root)])
        base, branch = shlex.quote(pull.base_branch), shlex.quote(pull.branch)
        return NextStep(
            "a maintainer",
            f"Read it with `{git} log -p {base}..{branch}`. "
            f"Merge it with `{git} switch {base} && {git} merge {branch}`, "
            f"or decline it with `{git} branch -D {branch}`.",
        )

    def for_finding(
        self,
        tracked: TrackedFinding,
        target: Target | None,
        pull: PullRequest | None,
        blocker: PullRequest | None,
    ) -> NextStep:
        """`pull` holds its fix. `blocker` has to end before its target can take another fix."""
        issue, status = tracked.thread, tracked.status
        if not tracked.approved and isinstance(issue, Issue):
            approve = self._comment(issue, f"approve {approval_code(issue)}")
            return NextStep("a maintainer", f"To have it worked on, {approve}.")
        if issue.state != "open":
            return NextStep("nobody", f"Its issue is closed.{self._reopen(tracked)}")
        if status is Status.PROPOSED and pull:
            return NextStep("a maintainer", f"Merge or decline pull request {pull.number}.")
        if status is Status.PROPOSED:
            return self._run("Its pull request is no longer open. To record how it ended")
        if status in PENDING:
            return self._run("To publish the fix")
        if tracked.is_out_of_attempts:
            return NextStep("a maintainer", self._by_hand(tracked))
        if tracked.is_settled:
            return self._run("To close the issue, once its other findings are settled too")
        if blocker and (tracked.is_due or status is Status.NO_ROOM):
            return NextStep(
                "a maintainer", f"Merge or decline pull request {blocker.number} first."
            )
        if tracked.is_due or (status is Status.NO_ROOM and target and has_shrunk(tracked, target)):
            is_mechanical = tracked.report and tracked.report.fault
            return self._run("To work on it now", needs_model=not is_mechanical)
        return self._for_stopped(tracked)

    def skillmend(self, *args: str, with_model: bool = False) -> str:
        model = ["--model", self._model] if with_model and self._model not in ("", "none") else []
        return as_typed(self.git.root, *args, *model)

    def _for_stopped(self, tracked: TrackedFinding) -> NextStep:
        """No run takes it up again unless something changes."""
        last, retry = tracked.attempts[-1], self._comment(tracked.thread, f"retry {tracked.index}")
        if last.status is Status.NO_ROOM and not last.trim_tried:
            return self._run("To propose a trim that makes room for the fix", needs_model=True)
        if last.status is Status.NO_ROOM:
            return NextStep(
                "a maintainer", f"Shorten {last.skill} by hand, or raise its size budget."
            )
        if not tracked.has_tries_left:
            return NextStep("a maintainer", self._by_hand(tracked))
        if last.status is Status.UNREPRODUCED:
            again = "It is tried again when it is seen in another log."
            return NextStep("more evidence", f"{again} To ask for a fix anyway, {retry}.")
        why = self.skillmend("status", tracked.ref)
        return NextStep("a maintainer", f"See why with {why}. For another try, {retry}.")

    def _run(self, purpose: str, *, needs_model: bool = False) -> NextStep:
        command = self.skillmend("triage", with_model=needs_model)
        lacks_model = needs_model and self._model == "none"
        hint = " It needs a model, so add --model with one." if lacks_model else ""
        return NextStep("the next run", f"{purpose}, run {command}.{hint}")

    def _by_hand(self, tracked: TrackedFinding) -> str:
        return (
            f"All {MAX_ATTEMPTS} attempts are used. Fix it by hand, or file a finding that says "
            f"more. Then close {tracked.thread.url}."
        )

    def _reopen(self, tracked: TrackedFinding) -> str:
        if tracked.merged or not tracked.has_tries_left:
            return ""
        how = "set `state: open` in" if self._is_local else "reopen"
        return f" For another try, {how} {tracked.thread.url}."

    def _comment(self, thread: Thread, order: str) -> str:
        if not self._is_local:
            return f"comment `/skillmend {order}` on {thread.url}"
        return rf"run `printf '\n## Comment\n\n/skillmend {order}\n' >> {shlex.quote(thread.url)}`"

    @property
    def _is_local(self) -> bool:
        return self.connection.settings.forge == "local"

    @cached_property
    def _model(self) -> str:
        """For --model: nothing if the settings name a model, else the last or a likely one."""
        if load_user_settings().model.lower() != "none":
            return ""
        used = [night.model for night in nights(self.git) if night.model not in ("", "none")]
        return [*used, *agent_clis(), "none"][0]
