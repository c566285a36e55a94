"""The text of issues and pull requests about a mechanical fault."""

from typing import NamedTuple

from skillmend_core.targets.mechanical import Fault

_LINKS_SHOWN = 10


class Description(NamedTuple):
    title: str
    problem: str
    # What is replayed as the evidence.
    check: str


def describe(fault: Fault) -> Description:
    if fault.rule == "frontmatter":
        return Description(
            "Mend the frontmatter",
            "The frontmatter does not parse, so its description and settings are lost.",
            "Parsing the frontmatter",
        )
    if fault.rule == "dead-link" and len(destinations := fault.subjects) > 1:
        shown = ", ".join(f"`{destination}`" for destination in destinations[:_LINKS_SHOWN])
        rest = (
            f" and {len(destinations) - _LINKS_SHOWN} more" if destinations[_LINKS_SHOWN:] else ""
        )
        return Description(
            f"Mend {len(destinations)} links to files that moved",
            f"The links to {shown}{rest} lead to files that have moved.",
            "The lint of those links",
        )
    if fault.rule == "dead-link":
        return Description(
            f"Mend the link to {fault.subject.rpartition('/')[2]}",
            f"In {fault.file}, the link to `{fault.subject}` leads to a file that has moved.",
            "The lint of that link",
        )
    return Description(
        f"Allow {fault.subject}",
        "The skill tells the agent to run a command that was denied, because `allowed-tools` "
        f"lacks `{fault.subject}`.",
        "Matching the skill's command against `allowed-tools`",
    )
