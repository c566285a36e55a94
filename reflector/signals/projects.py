"""Which project is a log about? A repository's clones and worktrees are one project."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from reflector.signals.model import Log

# A worktree lies in a folder for all of the user's worktrees, under its repository's name...
_SHARED_WORKTREE = re.compile(
    r"(?:/\.codex/worktrees/[^/]+|/\.(?:cursor|superset)/worktrees|/conductor/workspaces|/wt"
    r"|^/(?:home|Users)/[^/]+/(?:(?i:code|src|dev|work|projects|git|repos)/)?\.?worktrees)/[^/]+"
)
# ...or else in its clone, or beside it.
_WORKTREE = re.compile(r"(?:/\.\w+/worktrees|/\.?worktrees|[.-]worktrees|/\.trees)/.*")
_ORIGIN = re.compile(r'\[remote "origin"\][^\[]*?\burl\s*=\s*(\S+)')
# Unrelated projects have folders of these names.
_GENERIC = frozenset(
    {"app", "src", "repo", "workspace", "project", "frontend", "backend", "web", "api", "server"}
    | {"client", "main", "docs", "test", "tmp", "work", "code"}
)


def name_projects(logs: Sequence[Log]) -> dict[str, str]:
    """For each working folder, its project: `owner/name` if the remote is known, else a name."""
    roots = {cwd: clone_of(cwd) for cwd in {log.cwd for log in logs}}
    links = {(roots[log.cwd][0], _short(log.repository)) for log in logs if log.repository}
    links |= {(root, _short(origin)) for root, origin in roots.values() if origin}
    # One folder with two remotes is one project: it was renamed, moved or forked.
    remotes: dict[str, str] = {}
    for root, remote in sorted(links):
        if (other := remotes.setdefault(root, remotes.get(remote, remote))) != remote:
            old = remotes.get(remote, remote)
            remotes = {key: other if value == old else value for key, value in remotes.items()}
        remotes[remote] = other
    by_name: defaultdict[str, set[str]] = defaultdict(set)
    for key, remote in remotes.items():
        by_name[_name(key)].add(remote)

    def project(root: str) -> str:
        if root in remotes:
            return remotes[root]
        name = _name(root)
        if name in _GENERIC:
            return "/".join(root.lower().split("/")[-2:])
        return next(iter(by_name[name])) if len(by_name[name]) == 1 else name

    return {cwd: project(root) for cwd, (root, _) in roots.items()}


def is_project(wanted: str, cwd: str, project: str) -> bool:
    """Whether the user means this project, by its name or by one of its folders."""
    if wanted.lower() in (project, project.rpartition("/")[2], _name(clone_of(cwd)[0])):
        return True
    if not ("/" in wanted or wanted in (".", "..")):
        return False
    root, origin = clone_of(Path(wanted).resolve().as_posix())
    return root == clone_of(cwd)[0] or (bool(origin) and _short(origin) == project)


def clone_of(cwd: str) -> tuple[str, str]:
    """The main clone's folder, and its origin if that clone is on this machine."""
    with suppress(OSError, ValueError):
        start = Path(cwd)
        for folder in (start, *start.parents) if start.is_absolute() and start.exists() else ():
            git = folder / ".git"
            if git.is_file():
                git = (folder / git.read_text("utf-8").removeprefix("gitdir:").strip()).resolve()
                git = git.parents[1] if git.parent.name == "worktrees" else git
            # A repository of dotfiles in the home folder does not hold the projects below it.
            if git.is_dir() and folder != Path.home():
                origin = _ORIGIN.search((git / "config").read_text("utf-8"))
                root = git.parent if git.name == ".git" else folder
                return root.as_posix(), origin[1] if origin else ""
    path = cwd.replace("\\", "/").rstrip("/")
    shared = _SHARED_WORKTREE.search(path)
    return path[: shared.end()] if shared else _WORKTREE.sub("", path), ""


def _short(remote: str) -> str:
    """`owner/name`, without the host or any credential."""
    path = re.sub(r"^(?:\w+://[^/]*|[^/]*:)", "", remote.lower().rstrip("/").removesuffix(".git"))
    return "/".join(path.strip("/").split("/")[-2:])


def _name(path: str) -> str:
    """Without the number or date that tells one clone from another."""
    return re.sub(r"^\d+[-_]|[-_]\d+$", "", path.rpartition("/")[2].lower())
