"""What a change is for: its linked issue, its author's words, or else its diff."""

import re
from contextlib import suppress
from dataclasses import dataclass

from skillmend_core.forge import Forge, NoSuchIssue
from skillmend_core.issues.finding import visible
from skillmend_core.models.mask import Mask
from skillmend_core.templates import brief, render

_LINK = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+((?:[\w.-]+/[\w.-]+)?#|\S+/issues/)(\d{1,9})\b",
    re.I,
)
_ISSUES, _CHARACTERS = 3, 6_000


@dataclass(frozen=True)
class Intent:
    text: str
    from_issue: bool


def find_intent(forge: Forge, description: str, mask: Mask) -> Intent:
    def short(text: str) -> str:
        """Masked first, since half of a secret would not be recognised."""
        return brief(mask.hide(text.strip()), _CHARACTERS)

    said = visible(description)
    issues = []
    for start, number in list(dict.fromkeys(_LINK.findall(said)))[:_ISSUES]:
        # The number may be a pull request's, or that of another tracker.
        with suppress(NoSuchIssue):
            issue = forge.issue(int(number))
            if f"{start}{number}" in (forge.issue_reference(issue.number), issue.url):
                issues.append(short(f"{issue.title}\n\n{visible(issue.body)}"))
    return Intent(render(__package__, "intent", issues=issues, said=short(said)), bool(issues))
