"""Write the providers' token patterns, from kingfisher's rules, for the leak scan to ship.

Kingfisher takes seconds to compile all of its rules. With each pattern's keywords at hand, the scan
compiles only the few whose keywords occur. Run this again after upgrading kingfisher.
"""

import json
import re
import warnings
from importlib import import_module
from typing import Any

from kingfisher_sdk import Rules

from skillmend_core.leaks.providers import RULES_FILE

_PARSER = import_module("re._parser")
# Our own rules find these with fewer false alarms, and ids are no secrets.
_SKIPPED = re.compile(
    r"^(?:generic-|curl-auth|private-key|mongodb-connection|jwt|gcp-service-account|gcp-application)"
    r"|-id(?:\.\d)?$|publishable|pub(?:lic)?-|sourcegraph|scaleway|^age-|short-lived"
)
# What another rule takes as a name: without the other half of its pair, it says too little.
_COMMON_NAMES = {"key", "secret", "app", "token"}


def exported() -> list[dict[str, Any]]:
    catalog = Rules(cache=False)
    rules = []
    for rule in (catalog.detail(row["id"]) for row in catalog.metadata() if row["visible"]):
        name = rule["id"].partition(".")[2]
        if rule["path"] or _SKIPPED.search(name):
            continue
        pattern = _for_python(rule["pattern"])
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            keywords = _keywords(_PARSER.parse(pattern))
        if _shortest(keywords) >= 2 and not (rule["depends_on_rule"] and keywords & _COMMON_NAMES):
            group = rule["betterleaks_secret_group"] or min(1, re.compile(pattern).groups)
            rules.append(
                {"name": name, "keywords": sorted(keywords), "pattern": pattern, "group": group}
            )
    return rules


def _for_python(pattern: str) -> str:
    """Python takes `(?i)` only at the start, and has no POSIX classes."""
    caseless = "(?i)" if "(?i)" in pattern else ""
    for theirs, ours in (("(?i)", ""), ("[:alnum:]", "A-Za-z0-9"), (r"\z", r"\Z")):
        pattern = pattern.replace(theirs, ours)
    return caseless + pattern


def _keywords(parsed: Any) -> set[str]:
    """Lower-case texts, of which each match has at least one. The longer, the better."""
    choices = []
    literal = ""
    for operator, operand in parsed:
        literal = literal + chr(operand).lower() if operator.name == "LITERAL" else ""
        if literal:
            choices.append({literal})
        elif operator.name == "SUBPATTERN" or (operator.name.endswith("REPEAT") and operand[0]):
            choices.append(_keywords(operand[-1]))
        elif operator.name == "BRANCH":
            choices.append(set().union(*(_keywords(branch) for branch in operand[1])))
    return max(choices, key=_shortest, default={""})


def _shortest(keywords: set[str]) -> int:
    return min(map(len, keywords))


if __name__ == "__main__":
    RULES_FILE.write_text("[\n" + ",\n".join(map(json.dumps, exported())) + "\n]\n")
