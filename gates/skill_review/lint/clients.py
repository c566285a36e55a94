"""What Codex and Gemini CLI ask of a skill, beyond what Claude Code does."""

import re
from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, warning
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.targets.target import Target

_EXTRAS = "agents/openai.yaml"
_REQUIRED = {"Codex": ("description",), "Gemini CLI": ("name", "description")}


def codex_extras(skill: Target) -> Iterator[Problem]:
    if _EXTRAS not in skill.files:
        return
    source = re.sub(r"(?m)^---[ \t]*$", "", skill.read(_EXTRAS))
    header = read_frontmatter(f"---\n{source}\n---\n")
    if not header.is_valid:
        line = header.line_of(header.unquoted[0]) if header.unquoted else header.error_line
        message = f"The file {header.error or 'is not valid YAML'}, so Codex cannot use it."
        yield warning(_EXTRAS, max(line - 1, 1), "codex", message)


def skipping_without(key: str, skill: Target) -> list[str]:
    """The clients that the skill is meant for, and that do not load it without that key."""
    return [client for client in _meant_for(skill) if key in _REQUIRED[client]]


def _meant_for(skill: Target) -> list[str]:
    folders = set(skill.folder.parts)
    codex = _EXTRAS in skill.files or bool({".agents", ".codex"} & folders)
    return ["Codex"] * codex + ["Gemini CLI"] * bool({".agents", ".gemini"} & folders)


def byte_order_mark(skill: Target) -> Iterator[Problem]:
    if skill.has_bom and "Codex" in _meant_for(skill):
        message = "Codex skips a skill that starts with a byte order mark. Save it without one."
        yield warning(skill.main_file, 1, "codex", message)
