"""Every command that a message tells the user to run is one that the command line accepts."""

import ast
import os
import re
import shlex
import subprocess
from importlib import import_module
from pathlib import Path

import pytest

from skillmend.main import VERBS
from tests.support.repos import DEPLOY, PERSON, skillmend, write
from tests.support.waiting import PROGRAM

ROOT = Path(__file__).parents[2]
PACKAGES = ("skillmend", "skillmend_core", "reflector", "triage", "gates", "schedules")


def texts_in(file):
    """Its strings, with a number for each value that is filled in. Docstrings are left out."""
    if file.suffix == ".j2":
        return [re.sub(r"\{\{.*?\}\}", "1", file.read_text())]
    nodes = list(ast.walk(ast.parse(file.read_text())))
    docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
    texts = []
    for node in (node for node in nodes if id(node) not in docstrings):
        if isinstance(node, ast.JoinedStr):
            texts.append(
                "".join(p.value if isinstance(p, ast.Constant) else "1" for p in node.values)
            )
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            texts.append(node.value)
    return texts


def commands():
    files = (
        f for name in PACKAGES for end in ("py", "j2") for f in (ROOT / name).rglob(f"*.{end}")
    )
    texts = (text for file in files if "`skillmend " in file.read_text() for text in texts_in(file))
    return sorted({found for text in texts for found in re.findall("`skillmend ([^`]+)`", text)})


@pytest.mark.parametrize("typed", commands())
def test_it_is_accepted(typed):
    verb, *args = shlex.split(typed)
    assert verb in VERBS
    command = import_module(f"skillmend.commands.{verb}").command
    # Every command has --help, which would end the parsing.
    others = [arg for arg in args if arg != "--help"]
    assert command.make_context(verb, others).args == []


def test_a_folder_of_skills_is_told_how_to_start_a_repository(home):
    write(home, {".claude/skills/deploy/SKILL.md": DEPLOY})
    skills = home / ".claude/skills"
    assert "git init" not in skillmend("status", cwd=home).stderr
    refused = skillmend("status", "--repo", skills, cwd=home)
    typed = refused.stderr.partition("To start one: ")[2]
    env = os.environ | PERSON | {"PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(typed, shell=True, cwd=home, env=env, check=True)
    assert (refused.returncode, skillmend("status", cwd=skills).returncode) == (2, 0)
