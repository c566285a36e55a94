"""`skillmend lint`: the static half of skill-review."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit

from gates.skill_review.lint import lint
from skillmend.annotations import Annotation, Format, Style, check_one_output, print_annotations
from skillmend.options import Json
from skillmend.output import print_json, progress
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.leaks.documents import repository_of
from skillmend_core.settings import SizeBudget, load_settings
from skillmend_core.system.parallel import map_in_processes
from skillmend_core.targets.target import Target, holds_skill, skill_folders, without_copies

# So many skills are worth a process of their own.
_MANY = 100


def command(
    paths: Annotated[
        list[Path] | None,
        Argument(help="Skills, their files, or folders that hold skills. By default, this folder."),
    ] = None,
    format: Format = Style.TEXT,
    as_json: Json = False,
) -> None:
    """Check that skills load, and check their links, size, repeats and allowed-tools.

    Exits with 1 if there is an error, and else with 3 if a skill could not be read.
    """
    check_one_output(format, as_json)
    skills = list(_skills(paths or [Path()]))
    notes = sorted(chain.from_iterable(map_in_processes(_notes, skills, _MANY)))
    problems = [note for note in notes if note.rule != "unread"]
    unread = [note for note in notes if note.rule == "unread"]
    count = len(skills) - len(unread)
    if as_json:
        reasons = [{"file": note.file, "reason": note.message} for note in unread]
        print_json(
            {"skills": count, "problems": [p._asdict() for p in problems], "unread": reasons}
        )
    else:
        print_annotations(problems + unread, format, "skillmend lint")
    errors = sum(problem.severity == "error" for problem in problems)
    progress(f"Skills checked: {count}. Errors: {errors}. Warnings: {len(problems) - errors}.")
    raise Exit(1 if errors else SkillmendError.exit_code if unread else 0)


def _notes(skills: Sequence[tuple[Target, SizeBudget]]) -> list[Annotation]:
    notes = []
    for skill, size in skills:
        folder = _shown(skill.folder)
        try:
            # A skill keeps all that was read of it, so a copy is checked and let go.
            found = lint(replace(skill), size)
            notes += [Annotation(str(folder / p.file), *p[1:]) for p in found]
        except (OSError, UsageError) as error:
            file = str(folder / skill.main_file)
            notes.append(Annotation(file, 1, "unread", "error", f"Not checked: {error}"))
    return notes


def _skills(paths: list[Path]) -> Iterator[tuple[Target, SizeBudget]]:
    """Each once, with the budget of its own repository."""
    roots: dict[Path, Path] = {}
    for top in map(_top, paths):
        for folder in skill_folders(top):
            git = repository_of(folder)
            outside_git = top if folder.parent.is_relative_to(top) else folder.parent
            roots.setdefault(folder, git.root if git else outside_git)
    by_root: dict[Path, list[Target]] = {}
    for folder, root in roots.items():
        by_root.setdefault(root, []).append(Target(root, folder.relative_to(root).as_posix()))
    for root, skills in by_root.items():
        settings = load_settings(repository_of(root))
        yield from ((skill, settings.size) for skill in without_copies(skills, settings.mirrors))


def _top(path: Path) -> Path:
    """The folder to search. A file stands for the skill that it is in."""
    if not path.exists():
        raise UsageError(f"{path} does not exist. Name a skill, or a folder that holds skills.")
    real = path.resolve()
    folder = real if real.is_dir() else next(filter(holds_skill, real.parents), None)
    if folder is None:
        raise UsageError(f"{path} is in no skill. Name a SKILL.md, or a folder that holds skills.")
    return folder


def _shown(folder: Path) -> Path:
    here = Path.cwd()
    return folder.relative_to(here) if folder.is_relative_to(here) else folder
