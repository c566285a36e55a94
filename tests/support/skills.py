"""Skills on disk, from a few words."""

from skillmend_core.allowed_tools.coverage import closing_entries
from skillmend_core.targets.mechanical import Fault, edits_for_fault, static_faults
from skillmend_core.targets.target import Target
from tests.support.repos import write


def faults(target):
    """Every fault that code can fix, with the narrowest entry for each uncovered command."""
    entries = dict.fromkeys(each[0] for each in closing_entries(target) if each)
    gaps = (Fault("allowed-tools", target.main_file, entry) for entry in entries)
    return static_faults(target) + [gap for gap in gaps if edits_for_fault(target, gap)]


def skill_text(body="Do the work.\n", header="", name="demo"):
    """With no extra header, the body starts on line 5."""
    return f"---\nname: {name}\ndescription: Shows the way. Use when asked.\n{header}---\n{body}"


def make_skill(root, text=None, files=None, name="demo"):
    main = skill_text(name=name) if text is None else text
    write(root / "skills" / name, {"SKILL.md": main, **(files or {})})
    return Target(root, f"skills/{name}")
