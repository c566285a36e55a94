"""Lint: what it reports on real skills, and its time beside agnix's and skillsaw's."""

import json
import random
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.public import TITLE, public_skills
from benchmarks.timing import SKILLMEND, Command, compare, install_peer, run
from gates.skill_review.lint import lint
from skillmend_core.settings import Settings, SizeBudget
from skillmend_core.targets.discovery import find_targets
from skillmend_core.targets.target import Target

# The size of a sample of public repositories.
SKILLS, FILES, BYTES = 950, 5_280, 80_000_000
_PLUGIN_SIZE = 25
_NARROW = "allowed-tools: Read, Edit, Bash(git status *), Bash(git diff *), Bash(npm test)\n"
_OTHER_FILES = {
    "scripts/run{}.py": "def step(path):\n    return [line.strip() for line in open(path)]\n\n",
    "assets/schema{}.xml": '<xs:element name="row" type="xs:string" minOccurs="0"/>\n',
}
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


def mixed_repository(root: Path, real: list[Target]) -> None:
    """Real Markdown, shaped as public repositories are.

    A quarter of the skills have a narrow `allowed-tools`, and those call three others of their
    plugin. A third are partly Japanese or Chinese. Scripts and XML make up the files and bytes.
    """
    rng, files = random.Random(0), {}
    examples = Path(__file__).with_name("corrections") / "examples"
    foreign = [(examples / f"{name}.txt").read_text("utf-8").split("\n") for name in ("ja", "zh")]
    folders = [f"plugins/p{n // _PLUGIN_SIZE}/skills/skill-{n}" for n in range(SKILLS)]
    for number, folder in enumerate(folders):
        skill, is_narrow = real[number % len(real)], number % 4 == 0
        header = f"name: skill-{number}\ndescription: {json.dumps(skill.description[:900])}\n"
        steps = []
        if is_narrow:
            first = number - number % _PLUGIN_SIZE
            called = rng.sample(range(first, first + _PLUGIN_SIZE), 3)
            steps += [f"- Use the `skill-{other}` skill." for other in called]
        if number % 3 == 0:
            steps += [f"- {line}" for line in rng.sample(foreign[number % 2], 60)]
        files |= {f"{folder}/{name}": text for name, text in skill.texts.items()}
        body = "\n".join([skill.body, "## Steps", *steps, ""])
        files[f"{folder}/SKILL.md"] = f"---\n{header}{_NARROW * is_narrow}---\n{body}"
    missing = FILES - len(files)
    each = (BYTES - sum(len(text.encode()) for text in files.values())) // missing
    for number in range(missing):
        name, line = rng.choice(list(_OTHER_FILES.items()))
        files[f"{rng.choice(folders)}/{name.format(number)}"] = line * (each // len(line))
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")


def main(corpus: Path) -> None:
    tree = corpus / "skills"
    skills = find_targets(tree, Settings())
    _report(skills)
    compare("The corpus", [_ours(tree), _agnix(tree)])
    compare("The corpus, once", [_ours(tree), _skillsaw(tree)], repeats=1, cold=True)
    compare("One skill", [_ours(skills[0].folder), _agnix(skills[0].folder)])
    compare(TITLE, [_ours(public_skills()), _agnix(public_skills())], repeats=5)
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        compare("One long skill", [_long_skill(scratch, skills, size) for size in (30, 300, 3000)])
        mixed_repository(mixed := scratch / "mixed", skills)
        compare(f"{SKILLS} mixed skills in {FILES:,} files", [_ours(mixed), _agnix(mixed)])


if __name__ == "__main__":
    run(main)
