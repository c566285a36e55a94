"""A finding, and the form that it has in an issue."""

import re
from typing import Literal, get_args

from pydantic import BaseModel

from skillmend_core.markup.markdown import parse
from skillmend_core.templates import printable, prose, unprose

Category = Literal["ambiguity", "missing-branch", "wrong-default", "rules-conflict", "other"]

_LABELS = {
    "target skill": "skill",
    "category": "category",
    "description": "description",
    "suggested fix direction": "direction",
}
_LABEL = "|".join(_LABELS)
_FINDING = re.compile(r"#{2,4}\s*finding\s*#?\d+\b.*", re.I)
# `**Label:** text` as people vary it, or the `### Label` that an issue form writes.
_FIELD = re.compile(
    rf"(?:[-*]\s+)?\*\*({_LABEL})\s*(?:[:：]\*\*|\*\*\s*[:：])(.*)|###\s+({_LABEL})", re.I
)
_COUNT = re.compile(r"\**findings\**\s*:\**\s*(\d{1,6})", re.I)
_OTHER_SECTION = re.compile(r"#{1,6}\s.*|\*\*producer version.*|-{3,}", re.I)


class Finding(BaseModel, frozen=True):
    """One problem in one skill. Its text is untrusted, whoever filed it."""

    skill: str
    category: Category
    description: str
    direction: str

    @property
    def text(self) -> str:
        return f"{self.description}\n\n{self.direction}".strip()


class UnreadableIssue(Exception):
    """The message says what the issue lacks, and holds none of its text."""


def visible(body: str) -> str:
    """What a maintainer cannot see on the page, they have not approved."""
    return parse(printable(body).removeprefix("\ufeff")).without_comments().strip()


def write_finding(finding: Finding) -> str:
    return (
        "### Finding 1\n"
        f"**Target skill:** {prose(finding.skill)}\n"
        f"**Category:** {finding.category}\n"
        f"**Description:** {prose(finding.description)}\n"
        f"**Suggested fix direction:** {prose(finding.direction)}\n\n"
        "Findings: 1\n"
    )


def read_findings(body: str) -> list[Finding]:
    """The findings in an issue's body. Empty if it does not use the form."""
    sections: list[dict[str, list[str]]] = []
    field = stated = None
    text = visible(body)
    fenced = {number for fence in parse(text).fences for number in fence}
    for number, written in enumerate(text.split("\n"), 1):
        line = written.strip()
        if number in fenced:
            line = written
        elif _FINDING.fullmatch(line):
            sections.append({})
            field = None
        elif match := _FIELD.fullmatch(line):
            label = _LABELS[(match[1] or match[3]).lower()]
            if not sections or (label == "skill" and label in sections[-1]):
                sections.append({})
            # A later section of the issue may use the same labels.
            if label not in sections[-1]:
                field, line = label, match[2] or ""
        elif match := _COUNT.fullmatch(line):
            field, stated = None, int(match[1])
        elif _OTHER_SECTION.fullmatch(line):
            field = None
        if field:
            sections[-1].setdefault(field, []).append(line)
    if not any("skill" in section for section in sections):
        return []
    if stated not in (None, len(sections)):
        raise UnreadableIssue(f"it counts {stated} findings, but holds {len(sections)}")
    return [_finding(number, section) for number, section in enumerate(sections, 1)]


def _finding(number: int, section: dict[str, list[str]]) -> Finding:
    values = {name: unprose("\n".join(section.get(name, []))).strip() for name in _LABELS.values()}
    if not values["skill"] or not values["description"]:
        raise UnreadableIssue(f"finding {number} lacks a target skill or a description")
    # Fields that we do not read, such as `**Fix kind:**`, may follow these two.
    skill, category = (values[name].split("\n")[0].strip("`'\" ") for name in ("skill", "category"))
    category = re.sub(r"[\s_]+", "-", category.lower())
    return Finding.model_validate(
        {
            "skill": skill,
            "category": category if category in get_args(Category) else "other",
            "description": values["description"],
            "direction": "" if values["direction"] == "_No response_" else values["direction"],
        }
    )
