"""Which entries code may add to `allowed-tools`."""

import re
from collections.abc import Sequence
from itertools import takewhile

from skillmend_core.allowed_tools import programs, shell
from skillmend_core.allowed_tools.entries import bash_pattern

_PLAIN = re.compile(r"[\w./:=@+~^,%-]+", re.A)
_PLACEHOLDER = re.compile(r"(?!(?:ORIG_|FETCH_)?HEAD$)[A-Z][A-Z_]*|.*path/to.*|\.\.\.|your[-_].*")
_ELSEWHERE = re.compile(r"(^|=)[/~]|(^|[/=])\.\.(/|$)|://|\w@[\w.-]+:|::|(^|[/=])\.env")
_HARMLESS_TOOLS = {"Read", "Grep", "Glob", "TodoWrite", "AskUserQuestion"}


def is_safe(entry: str) -> bool:
    """Whether code may add the entry. What is not known to be harmless is at most exact."""
    pattern = bash_pattern(entry)
    if pattern is None:
        return entry in _HARMLESS_TOOLS
    words = pattern.removesuffix(" *").split()
    if not words or not all(_PLAIN.fullmatch(w) and not _ELSEWHERE.search(w) for w in words):
        return False
    if known := _open_ended(words):
        return not any(
            re.match(r"--?(output|exec|amend|no-verify|no-gpg|force)|-f$", w) for w in words[known:]
        )
    return not pattern.endswith("*") and _is_safe_exactly(words)


def _open_ended(words: Sequence[str]) -> int:
    """How many of the first words make a command that any arguments may follow, or 0."""
    if len(words) > 2 and words[0] in programs.SCRIPT_RUNNERS and words[1] == "run":
        checks = words[2].split(":")[0] in programs.CHECKING_SCRIPTS
        return 3 if checks and not _sounds_harmful(words) else 0
    return next((n for n in (1, 2, 3) if tuple(words[:n]) in programs.OPEN_ENDED), 0)


def _is_safe_exactly(words: Sequence[str]) -> bool:
    name = words[0].rpartition("/")[2].lower().removesuffix(".exe")
    names = {name, re.sub(r"[-\d.]+$", "", name), name.partition(".")[0]}
    if "=" in words[0] or names & programs.NEVER:
        return False
    if names & programs.MANY_VERBED:
        known = any(tuple(words[:n]) in programs.EXACT_ONLY for n in (2, 3))
        risky = any(_is_risky_option(words[0], word) for word in words[2:])
        return known and not risky and not _sounds_harmful(words[2:])
    if _sounds_harmful(words):
        return False
    # A program that is handed the name of another may be a wrapper.
    handed = set(words[1:]) & (programs.NEVER | programs.MANY_VERBED | {"run", "--"}) - {"."}
    return not handed and not any("=" in word and word[0] != "-" for word in words)


def _is_risky_option(program: str, word: str) -> bool:
    if program == "git":
        return bool(re.match(r"-[a-zA-Z]*[dDfmMCOpPu]|--(move|open)|\+|.*:|add$|set-|rename", word))
    return bool(re.match(r"--?(toolexec|vettool|post-renderer|raw|script-shell)|fix$", word))


def _sounds_harmful(words: Sequence[str]) -> bool:
    spelt_out = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(words)).lower()
    return not programs.HARMFUL_WORDS.isdisjoint(re.findall(r"[a-z]+", spelt_out))


def safe_entries(part: shell.Part) -> list[str]:
    """The safe entries that cover a skill's command: the exact one, then with open arguments."""
    literal = list(
        takewhile(lambda w: _PLAIN.fullmatch(w) and not _PLACEHOLDER.fullmatch(w), part.words)
    )
    entries = [f"Bash({' '.join(literal)} *)"]
    if len(literal) == len(part.words):
        entries.insert(0, f"Bash({part.text})")
    return [entry for entry in entries if is_safe(entry)]
