"""Lint: what it reports on real skills, and its time beside agnix's and skillsaw's."""

import shutil
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.timing import SKILLMEND, Command, compare, install_peer, run
from gates.skill_review.lint import lint
from skillmend_core.settings import SizeBudget
from skillmend_core.targets.target import Target, find_skills

COPIES = 10
_HEADER = "---\nname: long\ndescription: A long skill.\nallowed-tools: Read\n---\n"


def _report(skills: list[Target]) -> None:
    problems = [(skill.path, p) for skill in skills for p in lint(skill, SizeBudget())]
    affected = Counter(rule for _, rule in {(path, p.rule) for path, p in problems})
    print(
        f"{len(skills)} real skills\n\n| Rule | Severity | Problems | Skills |\n|---|---|---:|---:|"
    )
    for (rule, severity), count in Counter((p.rule, p.severity) for _, p in problems).most_common():
        print(f"| {rule} | {severity} | {count} | {affected[rule]} |")


def _ours(path: Path, name: str = "skillmend lint") -> Command:
    return Command(name, [SKILLMEND, "lint", "."], cwd=path)


def _agnix(path: Path) -> Command:
    return Command("agnix", [install_peer("agnix==0.59.3", "agnix"), "."], cwd=path)


def _skillsaw(path: Path) -> Command:
    program = install_peer("skillsaw==0.22.0", "skillsaw")
    return Command("skillsaw", [program, "lint", "."], cwd=path)


def _long_skill(scratch: Path, skills: list[Target], kilobytes: int) -> Command:
    """Real text under a narrow `allowed-tools`, so that every rule has work."""
    folder = scratch / str(kilobytes) / "long"
    folder.mkdir(parents=True)
    body = "\n".join(skill.body for skill in skills)[: kilobytes * 1000]
    (folder / "SKILL.md").write_text(_HEADER + body, "utf-8")
    return _ours(folder, f"{kilobytes} KB")


def main(corpus: Path) -> None:
    tree = corpus / "skills"
    skills = find_skills(tree)
    _report(skills)
    compare("The corpus", [_ours(tree), _agnix(tree), _skillsaw(tree)], repeats=3)
    compare("One skill", [_ours(skills[0].folder), _agnix(skills[0].folder)])
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        compare("One long skill", [_long_skill(scratch, skills, size) for size in (30, 300, 3000)])
        large = scratch / "large"
        for number in range(COPIES):
            shutil.copytree(tree, large / str(number), symlinks=True)
        compare(f"{COPIES} copies of the corpus", [_ours(large), _agnix(large)], repeats=3)


if __name__ == "__main__":
    run(main)
