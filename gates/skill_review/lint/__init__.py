"""The checks that need no model. A rule is a function from a target to its problems."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches

from gates.skill_review.lint import clients, files, header, invocation, repeats, tools
from gates.skill_review.lint.problem import RULES, Problem, quoted, warning
from skillmend_core.allowed_tools.calls import CallGraph
from skillmend_core.errors import UsageError
from skillmend_core.settings import FILE, LintSettings, SizeBudget
from skillmend_core.targets.discovery import is_excluded
from skillmend_core.targets.target import Target

__all__ = ["Problem", "lint", "new_problems", "turned_off_in"]

_INVOKED = (
    header.loading,
    header.fields,
    files.links,
    repeats.passages,
    tools.entries,
    invocation.refused_on_load,
    invocation.replaced_by_arguments,
)
_BY_KIND = {
    "skill": (*_INVOKED, files.file_name, clients.codex_extras, clients.byte_order_mark),
    "command": _INVOKED,
    "agent": (header.loading, header.fields, files.links, repeats.passages),
    "instructions": (header.loading, files.links, files.dead_imports, repeats.lines),
}
_TURN_OFF = re.compile(r"<!--\s*skillmend:disable\s([\w\s,-]{1,500}?)-->", re.I)
_ALL_ON = LintSettings()


def lint(
    target: Target, size: SizeBudget, rules: LintSettings = _ALL_ON, calls: CallGraph | None = None
) -> list[Problem]:
    """To lint many targets of one checkout, give each the same `calls`."""
    found = _problems(target, size, rules, calls or CallGraph())
    # One repeat is enough to send a maintainer to the file.
    first = next((problem for problem in found if problem.rule == "repeated-passage"), None)
    return [problem for problem in found if problem.rule != "repeated-passage" or problem is first]


def new_problems(
    before: Target, after: Target, size: SizeBudget, rules: LintSettings = _ALL_ON
) -> list[Problem]:
    """What a change made worse. A problem that it only brought to light is not counted."""
    known = _problems(before, size, _ALL_ON, CallGraph()) if before.text else []
    if before.text and any(header.loading(before)):
        # Its fields could not be checked.
        known += [*header.fields(after), *tools.entries(after)]
    if before.text and not before.allowed_tools:
        known += tools.coverage(before, CallGraph())
    old, new = Counter(map(_identity, known)), []
    for problem in _problems(after, size, rules, CallGraph()):
        old[_identity(problem)] -= 1
        if old[_identity(problem)] < 0:
            new.append(problem)
    return new


def turned_off_in(text: str) -> list[str]:
    """The rules that a file's own `<!-- skillmend:disable RULE -->` comments name."""
    return re.findall(r"\w[\w-]*", " ".join(_TURN_OFF.findall(text)).lower())


def check_rule_names(rules: LintSettings) -> None:
    for name in [*rules.off, *(name for names in rules.off_in.values() for name in names)]:
        if name.lower() not in RULES:
            raise UsageError(f"{FILE}: {_unknown(name)}")


def _problems(
    target: Target, size: SizeBudget, rules: LintSettings, calls: CallGraph
) -> list[Problem]:
    check_rule_names(rules)
    found = [problem for rule in _BY_KIND[target.kind] for problem in rule(target)]
    found += [*files.size(target, size), *tools.uncovered(target, calls), *_misspelt(target)]
    off = {file: _off_for(target, file, rules) for file in {problem.file for problem in found}}
    return sorted(problem for problem in found if problem.rule not in off[problem.file])


def _off_for(target: Target, file: str, rules: LintSettings) -> set[str]:
    off = [*rules.off, *turned_off_in(target.texts.get(file, ""))]
    for pattern, names in rules.off_in.items():
        if any(is_excluded(path, [pattern]) for path in (target.path, target.repo_path(file))):
            off += names
    return set(map(str.lower, off))


def _misspelt(target: Target) -> Iterator[Problem]:
    for name in turned_off_in(target.text):
        if name not in RULES:
            yield warning(target.main_file, 1, "unknown-rule", _unknown(name))


def _unknown(name: str) -> str:
    near = get_close_matches(name, RULES, 1)
    remedy = f"Write `{near[0]}`." if near else f"The rules are {', '.join(RULES)}."
    return f"There is no lint rule {quoted(name)}. {remedy}"


def _identity(problem: Problem) -> tuple[str, str]:
    """Without its place, since a trim moves text to other files, and without a size."""
    return problem.rule, "" if problem.rule.startswith("size") else problem.message
