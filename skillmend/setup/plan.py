"""The file changes that set up a repository, or undo that. Only `carry_out` writes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from schedules.workflows import NIGHTLY_FILE, REVIEW_FILE, Workflows
from skillmend.setup import agent_hooks
from skillmend.setup.agent_hooks import CLIENTS, PRE_PUSH, STOP, Hook, clients_in_use
from skillmend.setup.answers import Answers, ForgeName, Nightly, is_repository
from skillmend.setup.files import FileChange, plain, read
from skillmend.setup.git_hook import SCRIPT, has_git_hook
from skillmend.setup.receipt import Receipt
from skillmend.setup.toml_file import values_in, with_values
from skillmend_core.errors import UsageError
from skillmend_core.forge import LABEL
from skillmend_core.issues.finding import Category
from skillmend_core.settings import FILE
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.templates import render

FORM_FILE = ".github/ISSUE_TEMPLATE/skillmend.yml"
GENERATED_FILES = {
    FORM_FILE: "the issue form",
    NIGHTLY_FILE: "the nightly workflow",
    REVIEW_FILE: "the review workflow",
}
_PURPOSES = {
    "session-end": "looks for findings in each session's log (--no-hook leaves it out)",
    "stop": "checks what changed before the agent stops",
    "pre-push": "refuses a push that has not passed the checks",
}


@dataclass
class Plan:
    git: Git
    receipt: Receipt
    changes: list[FileChange] = field(default_factory=list)
    # The files that init must not change, each with the reason.
    kept: dict[Path, str] = field(default_factory=dict)

    def set_up(self, answers: Answers, targets: list[str]) -> None:
        self.receipt.answers = answers
        forge = {"forge": answers.forge.value, "issues_repo": answers.issues_repo}
        self._set(self._in_repository(FILE), forge)
        texts = _generated_texts(answers, targets)
        for name in GENERATED_FILES:
            self._generated(name, texts.get(name))
        self._team_hooks({STOP.name: answers.stop_hook, PRE_PUSH.name: answers.pre_push_hook})
        self._git_hook(answers.pre_push_hook)
        listed = self._listed(answers.hook)
        now = values_in(read(home.settings_file()))
        chosen: tuple[tuple[str, object, object], ...] = (
            ("model", answers.model, "none"),
            ("file_publicly", answers.file_publicly, False),
            ("repositories", listed, []),
        )
        user = {key: value for key, value, default in chosen if value != now.get(key, default)}
        self._set(home.settings_file(), user)
        if answers.hook or (user.get("repositories") == []):
            self._session_end_hooks(answers.hook)

    def undo(self) -> None:
        if self.receipt.answers is None:
            return
        self._unset(self._in_repository(FILE), {})
        for name in GENERATED_FILES:
            self._generated(name, None)
        self._git_hook(False)
        for client in CLIENTS:
            if (file := self.git.root / client.project_file) in self.receipt.originals:
                before = agent_hooks.parse(file, self.receipt.originals[file])
                added = (h for h in client.team_hooks if not agent_hooks.entries(before, h))
                self._hooks(self._in_repository(client.project_file), dict.fromkeys(added, False))
        # Another repository still needs the user's model and hook.
        if others := self._listed(False):
            self._set(home.settings_file(), {"repositories": others})
        else:
            self._unset(home.settings_file(), {"repositories": None})
            self._session_end_hooks(False)
        self.receipt.answers = None

    def carry_out(self) -> None:
        """The receipt is written first and deleted last, so that a killed init can be undone."""
        if self.receipt.answers:
            self.receipt.save(self.git)
        for change in self.changes:
            change.make()
            if change.new is None:
                self._remove_empty_folders(change.file)
        self.receipt.save(self.git)

    def _remove_empty_folders(self, file: Path) -> None:
        with suppress(OSError):
            for folder in file.parents:
                if self.git.root in folder.parents:
                    folder.rmdir()

    def _listed(self, with_this: bool) -> list[str]:
        listed: list[str] = values_in(read(home.settings_file())).get("repositories", [])
        others = [path for path in listed if not is_repository(self.git, path)]
        if not with_this:
            return others
        return listed if others != listed else [*listed, str(self.git.root)]

    def _in_repository(self, name: str) -> Path:
        file = self.git.root / name
        if not file.resolve().is_relative_to(self.git.root.resolve()):
            raise UsageError(f"{file} is a link that leaves the repository. Remove the link.")
        return file

    def _change(self, file: Path, old: str | None, new: str | None, what: str) -> None:
        if new != old:
            self.receipt.originals.setdefault(file, old)
            self.changes.append(FileChange(file, old, new, what, executable=new == SCRIPT))

    def _generated(self, name: str, text: str | None) -> None:
        if text is None and self.git.root / name not in self.receipt.written:
            return
        self._write_whole(self._in_repository(name), text, GENERATED_FILES[name])

    def _git_hook(self, wanted: bool) -> None:
        """Never in a folder that core.hooksPath names, which other repositories or people share."""
        file = self.git.state_folder.parent / "hooks/pre-push"
        if file in self.receipt.written or (wanted and not has_git_hook(self.git)):
            if wanted and (used := self.git.hook_file("pre-push")) != file:
                self.kept[used] = "core.hooksPath names its folder, which others may share"
            else:
                self._write_whole(file, SCRIPT if wanted else None, "git's pre-push hook")

    def _write_whole(self, file: Path, text: str | None, what: str) -> None:
        old = read(file)
        if old is not None and plain(old) == text:
            return
        if old is not None and plain(old) != self.receipt.written.get(file):
            self.kept[file] = "init did not write it, or it was edited since"
            return
        if text is not None:
            self.receipt.written[file] = text
        self._change(file, old, text, what)

    def _set(self, file: Path, values: Mapping[str, object]) -> None:
        old = read(file)
        changed = {k: v for k, v in values.items() if values_in(old).get(k) != v}
        self.receipt.values.setdefault(file, {}).update(changed)
        what = ", ".join(f"{key} = {value}" for key, value in changed.items())
        self._change(file, old, with_values(old, changed), what)

    def _unset(self, file: Path, also: Mapping[str, None]) -> None:
        """A key goes back only if it still has the value that init gave it."""
        old = read(file)
        original = self.receipt.originals.get(file, old)
        now, before = values_in(old), values_in(original)
        ours = self.receipt.values.get(file, {})
        back: dict[str, Any] = {k: before.get(k) for k, v in ours.items() if now.get(k) == v}
        back |= {key: [] if before.get(key) == [] else None for key in also}
        if (new := with_values(old, back)) is None:
            return
        # tomlkit leaves the empty line that it put before a table.
        bare = plain(new).split() == plain(original).split()
        self._change(file, old, original if bare else new, f"restore {', '.join(back)}")

    def _session_end_hooks(self, on: bool) -> None:
        for client in clients_in_use() if on else CLIENTS:
            self._hooks(client.user_file, {client.session_end: on})

    def _team_hooks(self, wanted: Mapping[str, bool]) -> None:
        """A hook is added for the clients that this user has, and removed for all."""
        used = clients_in_use()
        for client in CLIENTS:
            hooks = {h: wanted[h.name] for h in client.team_hooks}
            hooks = {hook: on for hook, on in hooks.items() if client in used or not on}
            if any(hooks.values()) or (self.git.root / client.project_file).is_file():
                self._hooks(self._in_repository(client.project_file), hooks)

    def _hooks(self, file: Path, wanted: Mapping[Hook, bool]) -> None:
        old = read(file)
        if (new := agent_hooks.with_hooks(file, old, wanted)) == old:
            return
        was, now = (agent_hooks.parse(file, text) for text in (old, new))
        what = ", ".join(
            f"{'add' if on else 'remove'} the {hook.name} hook, which {_PURPOSES[hook.name]}"
            for hook, on in wanted.items()
            if agent_hooks.entries(was, hook) != agent_hooks.entries(now, hook)
        )
        if agent_hooks.has_comments(file, old):
            ours = json.dumps({hook.event: [hook.group] for hook in wanted})
            how = "add this to" if any(wanted.values()) else "take this out of"
            self.kept[file] = f"init would lose its comments, so {how} its hooks by hand: {ours}"
            return
        original = self.receipt.originals.get(file, old)
        as_before = now == agent_hooks.parse(file, original)
        self._change(file, old, original if as_before else new, what)


def workflows_for(answers: Answers) -> Workflows:
    return Workflows(answers.source, answers.workflow_model or answers.model)


def _generated_texts(answers: Answers, targets: list[str]) -> dict[str, str]:
    texts = {}
    if answers.forge == ForgeName.GITHUB and not answers.issues_repo:
        categories = get_args(Category)
        texts[FORM_FILE] = render(__package__, "issue_form", label=LABEL, categories=categories)
    if answers.workflow != Nightly.NONE:
        matrix = answers.workflow == Nightly.MATRIX
        texts[NIGHTLY_FILE] = workflows_for(answers).nightly(answers.at, matrix=matrix)
    if answers.review_workflow:
        texts[REVIEW_FILE] = workflows_for(answers).review(targets)
    return texts
