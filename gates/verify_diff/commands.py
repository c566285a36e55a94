"""The repository's own check commands. Only what newly fails counts."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import TimeoutExpired

from gates.verdict import Verdict
from skillmend_core.errors import SkillmendError
from skillmend_core.system.environment import run_child, without_secrets
from skillmend_core.templates import count

TIMEOUT_SECONDS = 900
_SHELL_COULD_NOT_RUN = (126, 127)
_FAILURE = re.compile(r"fail|error|not ok|[✗✘✖]|^(?:\s*--> )?\S+:\d+", re.I)
_SUCCESS = re.compile(
    r"^(?!.*\b(?:FAIL|ERROR)).*\bPASS(?:ED)?\b|^\s*(?:ok\b|[✓✔]|=== RUN)|\.\.\. ok$"
)
# A runner's last line changes with every test that is added or mended.
_TALLY = (
    r"(?<![\w:.,(])(\d{1,9}) (?:tests? )?(?:failed|failing|failures?|errors?)\b"
    r"|\b(?:failures|errors)=(\d{1,9})"
)
_TALLY_LINE = re.compile(rf"^(?=.*?(?:{_TALLY})).*", re.I | re.M)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
# Line numbers, counts, times and addresses shift from run to run; `test_2` is a name.
_SHIFTING = re.compile(r"0x[0-9a-f]+|(?<![\w\[])\d+(?:\.\d+)?|[=_-]{2,}")


def run_command(
    command: str, root: Path, extra: Mapping[str, str] | None = None
) -> tuple[int, str]:
    """The exit code and the output. No token or key is in its environment."""
    env = {**without_secrets(), **(extra or {})}
    try:
        done = run_child(command, cwd=root, env=env, timeout=TIMEOUT_SECONDS)
    except TimeoutExpired as error:
        raise SkillmendError(
            f"`{command}` ran for over {TIMEOUT_SECONDS // 60} minutes. "
            "Name a quicker command in skillmend.toml."
        ) from error
    return done.returncode, _COLOUR.sub("", done.stdout + done.stderr).replace(str(root), ".")


@dataclass
class CheckCommands:
    commands: Sequence[str]
    _baseline: dict[tuple[str, Path], tuple[int, str]] = field(default_factory=dict)

    def verdict(self, before: Callable[[], Path], after: Path) -> Verdict:
        if failures := self._new_failures(before, after):
            return Verdict("verify-diff", "revise", "a check newly fails", tuple(failures))
        ran = len(self.commands)
        summary = f"no new failure in {count(ran, 'repository check')}" if ran else ""
        return Verdict("verify-diff", "pass", summary)

    def _new_failures(self, check_out: Callable[[], Path], after: Path) -> list[str]:
        """The old text is checked only when the new one fails, and then once."""
        failures = []
        for command in self.commands:
            code, output = run_command(command, after)
            if code == 0:
                continue
            before = check_out()
            if (command, before) not in self._baseline:
                self._baseline[command, before] = run_command(command, before)
            old_code, old_output = self._baseline[command, before]
            if old_code in _SHELL_COULD_NOT_RUN and code == old_code:
                raise SkillmendError(
                    f"The check `{command}` could not be started. Install what it needs, "
                    "or take it out of `checks` in skillmend.toml."
                )
            new_lines = _failure_lines(output)
            if old_code:
                new_lines = _worse(output, old_output, same_code=code == old_code)
            # Such as a script that did not exist before, and now fails without a word.
            silently = code != old_code and old_output.strip() and not output.strip()
            if new_lines or not old_code or silently:
                shown = "\n".join(new_lines[:10]) or _steady(output)[-500:]
                failures.append(f"`{command}` newly fails: {shown}".strip())
        return failures


def _worse(output: str, old_output: str, same_code: bool) -> list[str]:
    """What tells of a new failure, where the command failed before too."""
    new, old = (_TALLY_LINE.sub("", text) for text in (output, old_output))
    if lines := _without(_failure_lines(new), _failure_lines(old)):
        return lines
    if _failures_counted(output) > _failures_counted(old_output):
        return [_steady(line[0]) for line in _TALLY_LINE.finditer(output)]
    # A script may list its complaints in words of its own.
    said, old_said = (list(filter(None, map(_steady, text.splitlines()))) for text in (new, old))
    has_own_words = not (_failure_lines(output) or _failure_lines(old_output))
    differs = len(said) > len(old_said) or not same_code
    return _without(said, old_said) if has_own_words and differs else []


def _failures_counted(output: str) -> int:
    return sum(int(before or after) for before, after in re.findall(_TALLY, output, re.I))


def _steady(text: str) -> str:
    return _SHIFTING.sub("#", text).strip()


def _failure_lines(output: str) -> list[str]:
    lines = (line for line in output.splitlines() if _FAILURE.search(line))
    return [_steady(line)[:300] for line in lines if not _SUCCESS.search(line)]


def _without(lines: list[str], old: list[str]) -> list[str]:
    return list((Counter(lines) - Counter(old)).elements())
