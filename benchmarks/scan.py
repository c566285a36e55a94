"""The leak scan: what it finds, what it wrongly flags, and its time beside the kingfisher CLI's."""

import shutil
import sysconfig
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.leak_samples import samples
from benchmarks.public import TITLE, public_skills
from benchmarks.timing import SKILLMEND, Command, compare, install_peer, run
from skillmend_core.leaks import Scanner
from skillmend_core.leaks.documents import documents_at
from skillmend_core.leaks.survey import Survey

_XML = '<xsd:element name="row{0}" type="CT_TableCell" minOccurs="0" maxOccurs="unbounded"/>\n'
_CJK = (
    "## 手順 {0}\n設定ファイルを開き、APIキー（任意）を入れてから `make test` を実行します。\n"
    "第{0}步：先检查配置文件，然后运行测试；如果失败，请查看日志。\n"
)
# Without these, the CLI sends what it finds to the providers, and looks for an update.
OFFLINE = ("--no-validate", "--no-update-check")


def flagged_shares(seeds: Iterable[int]) -> dict[str | None, float]:
    """By category, the share of samples that were found. Under None, the false alarms."""
    scanner = Scanner()
    total: Counter[str | None] = Counter()
    flagged: Counter[str | None] = Counter()
    for category, _, text in (sample for seed in seeds for sample in samples(seed)):
        found = {leak.category for leak in scanner.scan(text, "SKILL.md")}
        total[category] += 1
        flagged[category] += category in found if category else bool(found)
    return {category: flagged[category] / count for category, count in total.items()}


def _accuracy(skills: Path) -> None:
    print("| Samples | Flagged |\n|---|---:|")
    for category, share in flagged_shares(range(100, 110)).items():
        print(f"| {category or 'harmless'} | {share:.1%} |")
    survey = Survey()
    survey.add(Scanner(), documents_at(skills, None))
    counts = Counter(leak.category for _, leak in survey.leaks)
    print(f"\nFlagged in {survey.files} files of real skills: {dict(counts)}")


def _race(title: str, path: Path, cold: bool = False) -> None:
    peer = install_peer("kingfisher-bin==2.14.0", "kingfisher")
    commands = [
        Command("skillmend scan", [SKILLMEND, "scan", path]),
        Command("kingfisher scan", [peer, "scan", path, *OFFLINE], exit_codes=(0, 200)),
    ]
    compare(title, commands, repeats=1 if cold else 3, cold=cold)


def _copy_apart(skills: Path, copy: Path) -> None:
    """Kingfisher skips a file whose content it has seen, so each copy gets a line of its own."""
    for file in shutil.copytree(skills, copy, symlinks=True).rglob("*.md"):
        if not file.is_symlink():
            file.write_bytes(file.read_bytes() + f"\n{copy.name}\n".encode())


def _mixed_repository(skills: Path, tree: Path, copies: int) -> None:
    """Skills with scripts, XML, and Japanese and Chinese text: about 20 MB for each copy."""
    scripts = sorted(Path(sysconfig.get_path("stdlib")).glob("[a-m]*.py"))
    for number in range(copies):
        copy = tree / f"copy-{number}"
        _copy_apart(skills, copy)
        for index, script in enumerate(scripts):
            texts = {
                script.name: script.read_text(encoding="utf-8"),
                f"schema-{index}.xsd": "".join(_XML.format(row) for row in range(300)),
                f"guide-{index}.md": "".join(_CJK.format(row) for row in range(60)),
            }
            for name, text in texts.items():
                (copy / name).write_text(f"{text}\n# {number} {index}\n", encoding="utf-8")


def main(corpus: Path) -> None:
    skills = corpus / "skills"
    _accuracy(skills)
    by_size = sorted(skills.rglob("SKILL.md"), key=lambda file: file.stat().st_size)
    _race("One skill, of median size", by_size[len(by_size) // 2].parent)
    _race("Every skill", skills)
    _race("Every skill, on a machine's first run", skills, cold=True)
    _race(TITLE, public_skills())
    with TemporaryDirectory() as tree:
        _mixed_repository(skills, Path(tree), copies=4)
        _race("A mixed repository of 80 MB", Path(tree))


if __name__ == "__main__":
    run(main)
