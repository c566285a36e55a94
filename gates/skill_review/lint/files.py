"""A skill's files: their names, their size and the links between them."""

from collections.abc import Iterator

from gates.skill_review.budget import Size
from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.markup.links import dead_links
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.target import SKILL_FILE, Target


def file_name(skill: Target) -> Iterator[Problem]:
    if skill.main_file != SKILL_FILE:
        message = f"Some clients find only `{SKILL_FILE}`, in that letter case. Rename the file."
        yield warning(skill.main_file, 1, "file-name", message)


def links(skill: Target) -> Iterator[Problem]:
    for link in dead_links(skill):
        remedy = f"Write {quoted(link.moved_to)}." if link.moved_to else "Mend or remove it."
        message = f"{quoted(link.target)} leads to no file. {remedy}"
        yield warning(link.file, link.line, "dead-link", message)


def size(skill: Target, budget: SizeBudget) -> Iterator[Problem]:
    excess = Size.of(skill).excess(budget)
    # The spec advises 500 lines beside its 5,000 tokens.
    lines = budget.skill_tokens // 10
    if excess.main or skill.text.count("\n") > lines:
        limits = f"{budget.skill_tokens:,} tokens or {lines:,} lines"
        message = f"The file is over {limits}. Try `skillmend trim`."
        yield warning(skill.main_file, 1, "size", message)
    if excess.references:
        message = f"The skill's other Markdown files are over {budget.reference_tokens:,} tokens."
        yield warning(skill.main_file, 1, "size-references", message)
