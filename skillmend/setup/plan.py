"""From answers to changes, and back. Nothing is written before `carry_out`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from schedules.workflows import NIGHTLY_FILE, REVIEW_FILE, Workflows
from skillmend.setup import claude_settings
from skillmend.setup.answers import Answers, ForgeName, Nightly, is_repository
from skillmend.setup.claude_settings import PRE_PUSH, PROJECT_FILE, SESSION_END, STOP, Hook
from skillmend.setup.files import Change, plain, read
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
WHOLE_FILES = {
    FORM_FILE: "the issue form",
    NIGHTLY_FILE: "the nightly workflow",
    REVIEW_FILE: "the review workflow",
}


@dataclass
class Plan:
    git: Git
    receipt: Receipt
    changes: list[Change] = field(default_factory=list)
    # Files that are not as init wrote them, and so are not its to change.
    kept: list[Path] = field(default_factory=list)

    def set_up(self, answers: Answers, skills: list[str]) -> None:
        self.receipt.answers = answers
        forge = {"forge": answers.forge.value, "issues_repo": answers.issues_repo}
        self._set(self._in_repository(FILE), forge)
        texts = _whole_texts(answers, skills)
        for name in WHOLE_FILES:
            self._own(name, texts.get(name))
        self._team_hooks({STOP: answers.stop_hook, PRE_PUSH: answers.pre_push_hook})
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
            self._hooks(claude_settings.user_file(), {SESSION_END: answers.hook})

    def undo(self) -> None:
        if self.receipt.answers is None:
            return
        self._unset(self._in_repository(FILE), {})
        for name in WHOLE_FILES:
            self._own(name, None)
        self._git_hook(False)
        if (team := self.git.root / PROJECT_FILE) in self.receipt.originals:
            before = claude_settings.parse(team, self.receipt.originals[team])
            added = (h for h in (STOP, PRE_PUSH) if not claude_settings.entries(before, h))
            self._team_hooks(dict.fromkeys(added, False))
        # Another repository still needs the user's model and hook.
        if others := self._listed(False):
            self._set(home.settings_file(), {"repositories": others})
        else:
            self._unset(home.settings_file(), {"repositories": None})
            self._hooks(claude_settings.user_file(), {SESSION_END: False})
        self.receipt.answers = None

    def carry_out(self) -> None:
        """The receipt is written first and deleted last, so that a kill leaves a way back."""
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
            self.changes.append(Change(file, old, new, what, executable=new == SCRIPT))

    def _own(self, name: str, text: str | None) -> None:
        if text is None and self.git.root / name not in self.receipt.written:
            return
        self._write_whole(self._in_repository(name), text, WHOLE_FILES[name])

    def _git_hook(self, wanted: bool) -> None:
        """Never in a folder that core.hooksPath names, which other repositories or people share."""
        file = self.git.state_folder.parent / "hooks/pre-push"
        if file in self.receipt.written or (wanted and not has_git_hook(self.git)):
            if wanted and (used := self.git.hook_file("pre-push")) != file:
                self.kept.append(used)
            else:
                self._write_whole(file, SCRIPT if wanted else None, "git's pre-push hook")

    def _write_whole(self, file: Path, text: str | None, what: str) -> None:
        old = read(file)
        if old is not None and plain(old) == text:
            return
        if old is not None and plain(old) != self.receipt.written.get(file):
            self.kept.append(file)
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
        self._change(file, old, original if bare else new, f"take back {', '.join(back)}")

    def _team_hooks(self, wanted: Mapping[Hook, bool]) -> None:
        if any(wanted.values()) or (self.git.root / PROJECT_FILE).is_file():
            self._hooks(self._in_repository(PROJECT_FILE), wanted)

    def _hooks(self, file: Path, wanted: Mapping[Hook, bool]) -> None:
        old = read(file)
        if (new := claude_settings.with_hooks(file, old, wanted)) == old:
            return
        was, now = (claude_settings.parse(file, text) for text in (old, new))
        what = ", ".join(
            f"{'run' if on else 'no longer run'} `skillmend hook {hook.name}` at {hook.event}"
            for hook, on in wanted.items()
            if claude_settings.entries(was, hook) != claude_settings.entries(now, hook)
        )
        original = self.receipt.originals.get(file, old)
        as_before = now == claude_settings.parse(file, original)
        self._change(file, old, original if as_before else new, what)


def workflows_for(answers: Answers) -> Workflows:
    return Workflows(answers.source, answers.workflow_model or answers.model)


def _whole_texts(answers: Answers, skills: list[str]) -> dict[str, str]:
    texts = {}
    if answers.forge == ForgeName.GITHUB and not answers.issues_repo:
        categories = get_args(Category)
        texts[FORM_FILE] = render(__package__, "issue_form", label=LABEL, categories=categories)
    if answers.workflow != Nightly.NONE:
        matrix = answers.workflow == Nightly.MATRIX
        texts[NIGHTLY_FILE] = workflows_for(answers).nightly(answers.at, matrix=matrix)
    if answers.review_workflow:
        texts[REVIEW_FILE] = workflows_for(answers).review(skills)
    return texts
