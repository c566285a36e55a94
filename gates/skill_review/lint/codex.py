"""What only Codex asks of a skill."""

import re
from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, warning
from skillmend_core.markup.frontmatter import read_frontmatter
from skillmend_core.targets.target import Target

_EXTRAS = "agents/openai.yaml"


def extras(skill: Target) -> Iterator[Problem]:
    if _EXTRAS not in skill.files:
        return
    source = re.sub(r"(?m)^---[ \t]*$", "", skill.read(_EXTRAS))
    header = read_frontmatter(f"---\n{source}\n---\n")
    if not header.is_valid:
        line = header.line_of(header.unquoted[0]) if header.unquoted else header.error_line
        message = f"The file {header.error or 'is not valid YAML'}, so Codex cannot use it."
        yield warning(_EXTRAS, max(line - 1, 1), "codex", message)


def byte_order_mark(skill: Target) -> Iterator[Problem]:
    for_codex = _EXTRAS in skill.files or {".agents", ".codex"} & set(skill.folder.parts)
    if for_codex and skill.has_bom:
        message = "Codex skips a skill that starts with a byte order mark. Save it without one."
        yield warning(skill.main_file, 1, "codex", message)
