"""`skillmend lint`: the static half of skill-review."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from copy import copy
from functools import cache
from itertools import chain
from pathlib import Path

import click

from gates.skill_review.lint import Problem, check_rule_names, lint
from skillmend import options
from skillmend.annotations import (
    Annotation,
    Style,
    check_one_output,
    format_option,
    print_annotations,
)
from skillmend.output import print_json, progress
from skillmend_core.allowed_tools.calls import CallGraph
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.settings import Settings, load_settings
from skillmend_core.system.git import repository_of
from skillmend_core.system.processes import map_in_processes
from skillmend_core.targets.discovery import (
    Found,
    commands_and_agents,
    search,
    targets_among,
    unread_among,
)
from skillmend_core.targets.kinds import FOLDER_KINDS, is_instructions
from skillmend_core.targets.target import Target, holds_skill, without_copies

# This many targets are worth a process of their own.
_MANY = 100
# Neighbours call one another, so they go to the same process.
_BATCH = 25


@click.command()
@click.argument(
    "paths",
    nargs=-1,
    type=options.PATH,
    help="Files, or folders that hold them. By default, this folder.",
)
@format_option
@options.as_json
def command(paths: Sequence[Path], format: Style, as_json: bool) -> None:
    """Check skills, commands, sub-agents and instructions for loading, links, size and tools.

    Exits with 1 if there is an error, and else with 3 if one could not be read.
    """
    check_one_output(format, as_json)
    targets, manifests = _targets(paths or [Path()])
    batches = [targets[at : at + _BATCH] for at in range(0, len(targets), _BATCH)]
    notes = sorted(chain.from_iterable(map_in_processes(_notes, batches, _MANY // _BATCH)))
    problems = [note for note in notes if note.rule != "unread"]
    unread = [note for note in notes if note.rule == "unread"]
    count = len(targets) - len(unread)
    unread += manifests
    if as_json:
        reasons = [{"file": note.file, "reason": note.message} for note in unread]
        print_json(
            {"skills": count, "problems": [p._asdict() for p in problems], "unread": reasons}
        )
    else:
        print_annotations(problems + unread, format, "skillmend lint")
    errors = sum(problem.severity == "error" for problem in problems)
    progress(f"Checked: {count}. Errors: {errors}. Warnings: {len(problems) - errors}.")
    sys.exit(1 if errors else SkillmendError.exit_code if unread else 0)


def _notes(batches: Iterable[Sequence[tuple[Target, Settings]]]) -> list[Annotation]:
    notes, calls = [], CallGraph()
    for batch in batches:
        # A target keeps all that was read of it, so copies are checked and let go.
        copies = {copy(target): settings for target, settings in batch}
        calls.reuse(copies)
        for target, settings in copies.items():
            if found := _problems(target, settings, calls):
                shown = _shown(target.folder)
                notes += [Annotation(str(shown / p.file), *p[1:]) for p in found]
    return notes


def _shown(path: Path) -> Path:
    return path.relative_to(here) if path.is_relative_to(here := Path.cwd()) else path


def _problems(target: Target, settings: Settings, calls: CallGraph) -> list[Problem]:
    try:
        return lint(target, settings.size, settings.lint, calls)
    except (OSError, UsageError) as error:
        return [_unread(target.main_file, str(error))]


def _unread(file: str, why: str) -> Problem:
    return Problem(file, 1, "unread", "error", f"Not checked: {why}")


def _targets(paths: Sequence[Path]) -> tuple[list[tuple[Target, Settings]], list[Annotation]]:
    """Each once, with the settings of its own repository, and the manifests that may hide more."""
    chosen, unread = [], []
    for root, found in _by_root(paths).items():
        settings = load_settings(repository_of(root))
        check_rule_names(settings.lint)
        targets = without_copies(targets_among(root, found), settings.mirrors)
        chosen += [(target, settings) for target in targets if target.kind in settings.targets]
        for file, why in unread_among(root, found, settings).items():
            unread.append(Annotation(str(_shown(root / file)), *_unread(file, why)[1:]))
    return chosen, unread


def _by_root(paths: Sequence[Path]) -> dict[Path, Found]:
    roots: dict[str, Path] = {}
    by_root: defaultdict[Path, Found] = defaultdict(Found)
    repository_around = cache(lambda folder: repository_of(Path(folder)))
    for top, found in map(_search, paths):
        for place in sorted(found.skills | found.files | found.unread.keys()):
            is_skill, parent = place in found.skills, os.path.dirname(place)  # noqa: PTH120
            is_root = is_skill and os.path.exists(f"{place}/.git")  # noqa: PTH110
            git = repository_around(place if is_root else parent)
            is_below = f"{parent}{os.sep}".startswith(os.path.join(top, ""))  # noqa: PTH118
            root = git.root if git else top if is_below else Path(parent)
            own = by_root[roots.setdefault(place, root)]
            if place in found.unread:
                own.unread[place] = found.unread[place]
            else:
                (own.skills if is_skill else own.files).add(place)
    return by_root


def _search(path: Path) -> tuple[Path, Found]:
    """The folder that serves as the root outside a repository, and the targets at the path."""
    if not path.exists():
        raise UsageError(f"{path} does not exist. Name a file or a folder to check.")
    place = path.resolve() if path.is_dir() else path.absolute().parent.resolve() / path.name
    # Commands and agents are known by a folder above them.
    for home in (
        folder.parent for folder in (place, *place.parents) if folder.name in FOLDER_KINDS
    ):
        if files := {f for f in commands_and_agents(home) if Path(f).is_relative_to(place)}:
            return home.parent, Found(files=files)
    if path.is_dir():
        return place, search(place)
    skill = next(filter(holds_skill, place.parents), None)
    if is_instructions(place.name) and (skill is None or (skill / ".git").exists()):
        return place.parent, Found(files={str(place)})
    if skill is None:
        raise UsageError(
            f"{path} is not part of a skill, nor a command, a sub-agent or an instructions file. "
            "Name one of those, or a folder."
        )
    return skill, Found(skills=search(skill).skills)
