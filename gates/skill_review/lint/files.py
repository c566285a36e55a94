"""A target's files: their names, their size and the links between them."""

import os
import shlex
from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, quoted, warning
from gates.skill_review.size import Size, limit_of
from skillmend_core.markup.links import dead_links
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.instructions import imports
from skillmend_core.targets.target import SKILL_FILE, Target
from skillmend_core.token_count import tokens

# The spec advises 500 lines beside its 5,000 tokens. A few lines more cost an agent nothing.
_TOKENS_PER_LINE, _LINE_SLACK = 10, 1.2


def file_name(skill: Target) -> Iterator[Problem]:
    if skill.main_file != SKILL_FILE:
        message = f"Some clients find only `{SKILL_FILE}`, in that letter case. Rename the file."
        yield warning(skill.main_file, 1, "file-name", message)


def links(target: Target) -> Iterator[Problem]:
    for link in dead_links(target):
        remedy = f"Write {quoted(link.moved_to)}." if link.moved_to else "Fix or remove it."
        message = f"{quoted(link.destination)} leads to no file. {remedy}"
        yield warning(link.file, link.line, "dead-link", message)


def dead_imports(target: Target) -> Iterator[Problem]:
    """One from a home folder, or of a `.local.md` file, may exist on other machines."""
    for file in target.texts:
        for path, line in imports(target.document(file)):
            is_shared = path.endswith(".md") and path[0] not in "~/" and ".local." not in path
            if is_shared and not os.path.exists(target.folder / path):  # noqa: PTH110
                message = f"The import {quoted(f'@{path}')} leads to no file. Fix or remove it."
                yield warning(file, line, "dead-link", message)


def size(target: Target, budget: SizeBudget) -> Iterator[Problem]:
    limit, over = limit_of(target, budget), []
    main = tokens(target.text) if target.kind == "skill" else Size.of(target).main
    lines, most_lines = target.text.count("\n"), limit.main // _TOKENS_PER_LINE
    if main > limit.main:
        over.append(
            f"about {main:,} tokens, {main - limit.main:,} over its budget of {limit.main:,}"
        )
    if target.kind == "skill" and lines >= most_lines * _LINE_SLACK:
        over.append(f"{lines:,} lines, {lines - most_lines:,} over the limit of {most_lines:,}")
    if over:
        trim = f"`skillmend trim {shlex.quote(target.path)}`"
        message = f"The file has {', and '.join(over)}. Try {trim}."
        yield warning(target.main_file, 1, "size", message)
    # References are read one at a time and on demand, so their total costs an agent nothing.
    for file, text in target.texts.items() if target.kind == "skill" else ():
        if file != target.main_file and len(text) > limit.references < (count := tokens(text)):
            excess = f"{count - limit.references:,} over the budget of {limit.references:,}"
            message = f"The file has about {count:,} tokens, {excess}. Split it by topic."
            yield warning(file, 1, "size-references", message)
