"""The names that a log reveals, and that nothing published may repeat."""

import re

from msgspec import Raw

from reflector.logs.events import Header

# These tell nothing about anyone, and a finding could not be written without them.
_COMMON = frozenset(
    """
    users user home root mnt media volumes private var tmp temp opt usr srv data folders library
    documents desktop downloads appdata local code src source sources dev develop development work
    workspace workspaces worktree worktrees project projects repo repos repositories git github
    gitlab bitbucket github.com gitlab.com bitbucket.org ssh http https app apps lib libs pkg cmd
    bin packages internal core api cli web server client backend frontend docs doc test tests
    scripts tools config build dist public main master trunk head staging production release
    feature feat fix bugfix hotfix chore skill skills plugin plugins cache marketplaces agents
    claude codex gemini system
    """.split()  # noqa: SIM905
)
_NETWORK = re.compile(rb"git (?:push|pull|fetch|clone|remote)|ssh ")
# As `git` and `ssh` print and take them.
_REMOTE = re.compile(
    r"(?:\b(?:git@|ssh://|ssh (?:-\w )*(?=[\w.-]+@))|(?:^To|^From|^origin|^upstream|git clone)\s+"
    r"(?=\w+://|[\w.-]+:\w))([\w@:/.~-]{4,200})",
    re.M,
)


def names_remote(command: Raw | str) -> bool:
    """Whether a shell call's input is worth decoding for `remotes_in`."""
    return bool(_NETWORK.search(command.encode() if isinstance(command, str) else bytes(command)))


def remotes_in(text: str) -> list[str]:
    return _REMOTE.findall(text, 0, 2000)


def revealed_names(header: Header) -> frozenset[str]:
    """Each folder in a working path, each branch, and a remote's host, owner and repository."""
    names = set(header.branches)
    for folder in header.folders:
        names.update(re.split(r"[/\\]", folder))
    for remote in header.remotes:
        bare = re.sub(r"^\w+://(?:[^/@:]*:[^/@]*@)?", "", remote)
        names.update(re.split(r"[/:@]", bare.rstrip("/").removesuffix(".git")))
    return frozenset(
        name
        for name in (name.strip(". ~") for name in names)
        if len(name.encode()) > 2 and not name.isdigit() and name.lower() not in _COMMON
    )
