"""Python before 3.11.5 matches a possessive repeat of a group wrongly, and can loop on it."""

import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_pattern_repeats_a_group_possessively():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    packages = settings["tool"]["importlinter"]["root_packages"]
    files = [file for package in packages for file in (ROOT / package).rglob("*.py")]
    assert files and POSSESSIVE_GROUP.search("(?:ab?c)*+")
    assert [file for file in files if POSSESSIVE_GROUP.search(file.read_text("utf-8"))] == []
