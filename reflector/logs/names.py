"""The names that a log reveals, and that nothing published may repeat."""

import re

from reflector.logs.events import Called, Header, Returned, Use

# These tell nothing about anyone, and a finding could not be written without them.
_COMMON_WORDS = """
    users user home root mnt media volumes private var tmp temp opt usr srv data folders library
    documents desktop downloads appdata local code src source sources dev develop development work
    workspace workspaces worktree worktrees project projects repo repos repositories git github
    gitlab bitbucket github.com gitlab.com bitbucket.org ssh http https app apps lib libs pkg cmd
    bin packages internal core api cli web server client backend frontend docs doc test tests
    scripts tools config build dist public main master trunk head staging production release
    feature feat fix bugfix hotfix chore skill skills plugin plugins cache marketplaces agents
    claude codex gemini system cwd path types demo example examples
"""
_COMMON = frozenset(_COMMON_WORDS.split())
_GIT_NETWORK = re.compile(rb"git (?:push|pull|fetch|clone|remote)")
_SHELL_PROMPT = re.compile(r"(?<![\w.-])([\w.-]++@[\w.-]++)[: ][~/]")
_HOME = re.compile(r"(?:/home|[/\\]Users)[/\\]([^/\\]+)")
# As `git` and `ssh` print and take them.
_REMOTE = re.compile(
    r"(?:\b(?:git@|ssh://|ssh (?:-\w )*(?=[\w.-]+@))|(?:(?:^|Output: )(?:To|From|origin|upstream)"
    r"|git clone)\s+(?=\w+://|[\w.-]+:\w))([\w@:/.~-]{4,200})",
    re.M,
)


def remotes_in(call: Called, result: Returned) -> list[str]:
    head = call.head
    if not (_GIT_NETWORK.search(head) or b"ssh " in head):
        return []
    return _REMOTE.findall(f"{call.subject[:2000]}\n{result.text[:2000]}")


def logins_in(text: str) -> list[str]:
    """`user@host`, from a pasted shell prompt."""
    return _SHELL_PROMPT.findall(text) if "@" in text else []


def revealed_names(header: Header, uses: list[Use]) -> frozenset[str]:
    """Each folder in a working path, each branch, and a remote's host, owner and repository."""
    # People call `feat/some-name` by its last part. One plain word, as in `fix/typo`, is no name.
    ends = (branch.rpartition("/")[2] for branch in header.branches)
    names = header.branches | {end for end in ends if not end.isalpha()}
    names.update(home[1] for use in uses if (home := _HOME.search(use.folder or "")))
    for folder in header.folders:
        names.update(re.split(r"[/\\]", folder))
    for remote in header.remotes:
        bare = re.sub(r"^\w+://", "", remote)
        if not remote.startswith("ssh:") and "://" in remote:
            bare = bare.rpartition("@")[2]  # What comes before it is a credential.
        names.update(re.split(r"[/:@]", bare.rstrip("/").removesuffix(".git")))
    return frozenset(
        name
        for name in (name.strip(". ~") for name in names)
        if len(name.encode()) > 2 and not name.isdigit() and name.lower() not in _COMMON
    )
