"""What both forges refuse, before they write anything."""

import re
from collections.abc import Callable

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import MAX_BODY_CHARACTERS, SetupCheck
from skillmend_core.system.git import Git

# The rules of git-check-ref-format(1).
_BAD_REF = re.compile(r"[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|/[./]|\.lock(/|\Z)|[./]\Z")


def check_body(body: str) -> None:
    if len(body) > MAX_BODY_CHARACTERS:
        raise SkillmendError(
            f"The text is too long: {len(body):,} characters, where a forge takes "
            f"{MAX_BODY_CHARACTERS:,}. Shorten it."
        )


def branch_ref(branch: str) -> str:
    """The full name. Git would read `a:b`, `a*` or `a~1` as something other than one branch."""
    if _BAD_REF.search(ref := f"refs/heads/{branch}"):
        raise SkillmendError(f"{branch!r} is not a valid branch name. Choose another.")
    return ref


def check_push(git: Git, branch: str, commit: str, default: str) -> None:
    # On macOS and Windows, `Main` and `main` are one file.
    if branch.casefold() == default.casefold():
        raise SkillmendError(
            f"skillmend never writes the default branch, {default}. Use another branch."
        )
    # Git takes an empty or zero commit as an order to delete the branch.
    if not git.commit_of(commit):
        raise SkillmendError(f"There is no commit {commit!r} to push. Run again.")


def branch_moved(branch: str) -> SkillmendError:
    return SkillmendError(
        f"The branch {branch} moved during this run, so it was left as it is. "
        "Run again to build on its new tip."
    )


def attempt(name: str, look: Callable[[], str]) -> SetupCheck:
    """`look` says what it found, or raises with the remedy."""
    try:
        return SetupCheck(name, True, look())
    except SkillmendError as error:
        return SetupCheck(name, False, str(error))
