"""The trial's cases. Each gets a repository of its own, so that none can affect another."""

import shutil
import tomllib
from dataclasses import dataclass
from pathlib import Path

from skillmend_core.issues.finding import Finding, write_finding
from skillmend_core.system.git import Git
from skillmend_core.targets.edit import Edit, apply_edits
from skillmend_core.targets.target import Target

FOLDER = Path(__file__).with_name("cases")
_AUTHOR = ("-c", "user.name=Maintainer", "-c", "user.email=maintainer@example.com")


@dataclass(frozen=True)
class Case:
    """A finding to triage, or an edit to review."""

    fields: dict[str, str]
    # The target's text, or else the folder that holds its files.
    source: str | Path

    @property
    def id(self) -> str:
        return self.fields["id"]

    @property
    def is_edit(self) -> bool:
        return "old" in self.fields

    def make_repository(self, root: Path) -> None:
        target = root / self.fields["target"]
        target.parent.mkdir(parents=True)
        if isinstance(self.source, str):
            target.write_text(self.source, "utf-8")
        else:
            shutil.copytree(self.source, target.parent, dirs_exist_ok=True)
        git = Git(root)
        git.run("init", "-q", "-b", "main")
        _commit(git, "Add the instructions")
        path = self.fields["target"].removesuffix("/SKILL.md")
        if self.is_edit:
            git.run("checkout", "-q", "-b", "change")
            apply_edits(Target(root, path), [Edit.model_validate(self.fields)])
            _commit(git, self.fields["intent"])
        else:
            issue = git.state_folder / "issues/1.md"
            issue.parent.mkdir(parents=True)
            finding = Finding.model_validate(self.fields | {"skill": path})
            issue.write_text(write_finding(finding), "utf-8")


def load(file: Path) -> list[Case]:
    """A case's `folder` is relative to the file, and by default is its target's."""
    data = tomllib.loads(file.read_text("utf-8"))
    return [
        Case(
            fields,
            data.get("targets", {}).get(fields["target"])
            or file.parent / fields.get("folder", Path(fields["target"]).parent),
        )
        for fields in (*data.get("finding", ()), *data.get("edit", ()))
    ]


def _commit(git: Git, message: str) -> None:
    git.run("add", "-A")
    git.run(*_AUTHOR, "commit", "-q", "-m", message)
