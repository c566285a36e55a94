"""The sample repository: four skills, their logs, and three issues that a person filed."""

import shutil
from pathlib import Path

from skillmend_core.errors import UsageError
from skillmend_core.system.git import Git
from triage.pull_requests.commits import commit_all

_HERE = Path(__file__).parent


def make_sample(folder: Path) -> Git:
    """In a new or empty folder. An earlier demo's folder is left as it is, for its next night."""
    git = Git(folder.resolve())
    mark = git.root / ".git/skillmend/demo"
    if mark.exists():
        return git
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is not an empty folder. Give a new one with --dir.")
    _copy("sample", git.root)
    git.run("init", "-q", "--template=", "-b", "main")
    commit_all(git, "Add four skills\n", ["skills"])
    _copy("logs", git.root / "logs")
    (git.root / "logs/.gitignore").write_text("*\n")
    _copy("issues", git.state_folder / "issues")
    mark.touch()
    return git


def sample_logs(git: Git) -> list[Path]:
    return sorted((git.root / "logs").glob("*.jsonl"))


def _copy(name: str, target: Path) -> None:
    """Without the modes, since an installation may be read-only."""
    for file in (_HERE / name).rglob("*.*"):
        copy = target / file.relative_to(_HERE / name)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)
