"""One half of the cases, each in a repository of its own so that none can affect another."""

import shutil
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from skillmend_core.models.asker import Asker
from skillmend_core.project import open_project
from skillmend_core.settings import UserSettings
from skillmend_core.summary import Summary
from skillmend_core.system.git import Git
from triage.context import Desk
from triage.pull_requests.commits import commit_all

FOLDER = Path(__file__).with_name("cases")


def load(half: str) -> dict[str, list[dict[str, str]]]:
    return tomllib.loads((FOLDER / half / "cases.toml").read_text("utf-8"))


@contextmanager
def fresh_desk(half: str, asker: Asker) -> Iterator[Desk]:
    with TemporaryDirectory() as folder:
        git, summary = Git(Path(folder).resolve()), Summary()
        shutil.copytree(FOLDER / half / "skills", git.root / "skills")
        git.run("init", "-q", "-b", "main")
        commit_all(git, "Add the skills", [])
        with open_project(git, UserSettings(), summary) as project:
            yield Desk(project, [asker], summary)
