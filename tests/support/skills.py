"""Skills on disk, from a few words."""

from skillmend_core.targets.target import Target
from tests.support.repos import write


def skill_text(body="Do the work.\n", header="", name="demo"):
    """With no extra header, the body starts on line 5."""
    return f"---\nname: {name}\ndescription: Shows the way. Use when asked.\n{header}---\n{body}"


def make_skill(root, text=None, files=None, name="demo"):
    main = skill_text(name=name) if text is None else text
    write(root / "skills" / name, {"SKILL.md": main, **(files or {})})
    return Target(root, f"skills/{name}")
