"""What both forges refuse, before they write anything."""

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import MAX_BODY_CHARACTERS
from skillmend_core.git import Git


def check_body(body: str) -> None:
    if len(body) > MAX_BODY_CHARACTERS:
        raise SkillmendError(
            f"The text is too long: {len(body):,} characters, where a forge takes "
            f"{MAX_BODY_CHARACTERS:,}. Shorten it."
        )


def branch_ref(git: Git, branch: str) -> str:
    """The full name. Git would read `a:b`, `a*` or `a~1` as something other than one branch."""
    ref = f"refs/heads/{branch}"
    if git.query("check-ref-format", ref) is None:
        raise SkillmendError(f"{branch!r} is not a valid branch name. Choose another.")
    return ref


def refuse_default(branch: str, default: str) -> None:
    # On macOS and Windows, `Main` and `main` are one file.
    if branch.casefold() == default.casefold():
        raise SkillmendError(
            f"skillmend never writes the default branch, {default}. Use another branch."
        )


def branch_moved(branch: str) -> SkillmendError:
    return SkillmendError(
        f"The branch {branch} moved during this run, so it was left as it is. "
        "Run again to build on its new tip."
    )
