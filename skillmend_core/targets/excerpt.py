"""How a skill is shown to a model."""

import re
from collections.abc import Collection, Iterable

from skillmend_core.size import tokens
from skillmend_core.targets.target import Target
from skillmend_core.templates import fence

REFERENCE_TOKENS = 12_000


def show_skill(skill: Target, references: Collection[str] = ()) -> str:
    """SKILL.md and the given reference files. The rest are only named."""
    shown = [name for name in skill.texts if name == skill.main_file or name in references]
    parts = [f"Here is the agent skill `{skill.name}`."]
    parts += [f"File `{name}`:\n{fence(skill.texts[name], 'markdown')}" for name in shown]
    if others := [name for name in skill.texts if name not in shown]:
        parts.append(f"Its other files, not shown: {', '.join(others)}")
    return "\n\n".join(parts) + "\n"


def all_text(skill: Target) -> str:
    return "\n".join([skill.path, *skill.texts, *skill.texts.values()])


def references_for(skill: Target, topic: str) -> list[str]:
    """As many reference files as fit in a prompt, those nearest to the topic first."""
    names = [name for name in skill.texts if name != skill.main_file]
    names.sort(key=lambda name: (name not in topic, -closeness(topic, skill.texts[name])))
    chosen, room = [], REFERENCE_TOKENS
    for name in names:
        size = tokens(skill.texts[name])
        if size <= room or name in topic:
            chosen.append(name)
            room -= size
    return chosen


def closeness(topic: str, text: str) -> float:
    """The share of the topic's words that the text has."""
    wanted = _terms(topic)
    return len(wanted & _terms(text)) / max(len(wanted), 1)


def _terms(text: str) -> set[str]:
    """Words, and pairs of characters in the scripts that have no spaces."""
    pairs: Iterable[str] = re.findall(r"(?=([\u3040-\ud7a3]{2}))", text)
    return {*re.findall(r"[^\W\u3040-\ud7a3]{3,}", text.lower()), *pairs}
