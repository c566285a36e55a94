"""What Claude Code does to a skill or a command as it loads it."""

import re
from collections.abc import Iterator

from gates.skill_review.lint.problem import Problem, quoted, warning
from skillmend_core.allowed_tools import shell
from skillmend_core.allowed_tools.entries import Grant, entries_of, is_checkable, is_read_only
from skillmend_core.markup.markdown import run_on_load
from skillmend_core.targets.target import Target

_POSITIONAL = re.compile(r"\$(?<!\\\$)\d(?!\w)")
# These make `$1` mean something else than the first argument.
_PRICE = re.compile(r"[.,]\d|/(mo|month|year|hour|user|day)\b| (per|a month|million|USD)\b")
_PROGRAM_BEFORE = re.compile(r"\b(g?awk|perl)\b[^']*'[^']*$|\b(sh|bash) -c '[^']*$")
_SCRIPT = re.compile(r"^#!|^\s*(function [\w-]+|[\w-]+ ?\(\))\s*\{", re.M)
_OWN_DOLLARS = {"sql", "awk", "perl", "nginx", "js", "javascript", "ts", "typescript", "go"}


def refused_on_load(target: Target) -> Iterator[Problem]:
    grant = Grant(target.allowed_tools)
    if "*" in grant.patterns:
        return
    names = ["ARGUMENTS", r"CLAUDE_\w+", r"\d"]
    names += map(re.escape, entries_of(target.frontmatter.get("arguments")))
    for code in run_on_load(target.text, target.header.body_start):
        filled = re.sub(rf"\$\{{?(?:{'|'.join(names)})\b\}}?", "x", code.text)
        parts = shell.parts(code.text)
        if not is_checkable(filled):
            remedy = "it holds a variable or a nested command. Move it to a script"
        elif not all(grant.allows(part) or is_read_only(part) for part in parts):
            remedy = (
                "`allowed-tools` does not cover it. Add it there, or if it is not meant to run,"
            )
            remedy += " keep the `!` away from the backtick"
        else:
            continue
        message = (
            f"Claude Code runs {quoted(code.text)} on load, and does not load the {target.noun} if "
            f"that is refused. By default it is, since {remedy}."
        )
        yield warning(target.main_file, code.line, "run-on-load", message)


def replaced_by_arguments(target: Target) -> Iterator[Problem]:
    if not _POSITIONAL.search(target.text) or not _takes_arguments(target):
        return
    fences = (block.fence for block in target.document(target.main_file).blocks if block.fence)
    programs = [f for f in fences if f.language in _OWN_DOLLARS or _SCRIPT.search(f.text)]
    in_programs = {f.line + row for f in programs for row in range(f.text.count("\n"))}
    first: dict[str, int] = {}
    for number, line in enumerate(target.body.split("\n"), target.body_line):
        for found in _POSITIONAL.finditer(line):
            before = line[max(found.start() - 200, 0) : found.start()]
            is_price = _PRICE.match(line, found.end())
            if is_price or number in in_programs or _PROGRAM_BEFORE.search(before):
                first.setdefault(found[0], number)
    for name, number in first.items():
        message = (
            f"`{name}` is not meant as an argument here, but Claude Code may replace it with one. "
            f"Write `\\{name}`."
        )
        yield warning(target.main_file, number, "argument", message)


def _takes_arguments(target: Target) -> bool:
    declared = {"argument-hint", "arguments"} & target.frontmatter.keys()
    return bool(declared) or target.kind == "command" or "$ARGUMENTS" in target.text
