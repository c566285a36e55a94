"""The verbs that have no peer, at the usual size and at ten times that. No model is called."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import copies
from benchmarks.timing import SKILLMEND, Command, compare, measure, run
from skillmend_core.issues.finding import Finding, write_finding
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets
from triage.pull_requests.commits import commit_all

SKILLS, ISSUES, LOG_BYTES, LONG_SKILL_BYTES = 300, 100, 2 * 10**8, 30_000
_LONG = "---\nname: long\ndescription: A long skill.\n---\n"


@dataclass(frozen=True)
class Site:
    """A repository with skills and open issues, and a folder of logs."""

    repo: Path
    logs: Path

    @classmethod
    def make(cls, corpus: Path, folder: Path, scale: int) -> "Site":
        site = cls(folder / "repo", folder / "logs")
        real = find_targets(corpus / "skills", Settings())
        for number in range(SKILLS * scale):
            skill = real[number % len(real)]
            text = skill.texts[skill.main_file].replace(skill.name, f"skill-{number}", 1)
            site._write(f"skills/skill-{number}/SKILL.md", text)
        prose = "\n".join(skill.body for skill in real)[: LONG_SKILL_BYTES * scale]
        site._write("skills/long/SKILL.md", _LONG + prose)
        git = Git(site.repo)
        git.run("init", "-q", "-b", "main")
        commit_all(git, "Add the skills", [])
        site._write("skills/long/SKILL.md", f"{_LONG}Ask first.\n\n{prose}")
        for number in range(1, ISSUES * scale + 1):
            words = f"Step {number} is unclear."
            finding = Finding(
                skill=f"skill-{number}", category="other", description=words, direction=""
            )
            site._write(f".git/skillmend/issues/{number}.md", write_finding(finding))
        site.logs.mkdir()
        for number, data in enumerate(copies(corpus / "everyday/logs", LOG_BYTES * scale)):
            (site.logs / f"{number}.jsonl").write_bytes(data)
        return site

    def _write(self, name: str, text: str) -> None:
        (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (self.repo / name).write_text(text, "utf-8")

    def commands(self) -> Iterator[Command]:
        ended = json.dumps({"transcript_path": str(self.logs / "0.jsonl")})
        push = json.dumps({"tool_name": "Bash", "tool_input": {"command": "git status"}})
        stop = json.dumps({"session_id": "one", "cwd": str(self.repo)})
        yield self._verb("report", "report", self.logs)
        yield self._verb("report --html", "report", self.logs, "--html", self.logs / "page.html")
        yield self._verb("reflect, logs unread", "reflect", self.logs, "--dry-run")
        yield self._verb("reflect, logs read", "reflect", self.logs)
        yield self._verb("triage", "triage")
        yield self._verb("run, logs read", "run", self.logs)
        yield self._verb("plan", "plan", "--json")
        yield self._verb("trim, to its question", "trim", "long", "--model", "handoff", code=75)
        yield self._verb("review", "review")
        yield self._verb("lint", "lint")
        yield self._verb("scan", "scan", code=1)
        yield self._verb("init --dry-run", "init", "--dry-run")
        yield self._verb("doctor", "doctor")
        yield self._verb("schedule --crontab", "schedule", "--crontab")
        yield self._verb("hook stop", "hook", "stop", stdin=stop)
        yield self._verb("hook pre-push, no push", "hook", "pre-push", stdin=push)
        yield self._verb("hook session-end", "hook", "session-end", stdin=ended)

    def _verb(self, name: str, *args: str | Path, code: int = 0, stdin: str = "") -> Command:
        return Command(name, [SKILLMEND, *args], self.repo, exit_codes=(0, code), stdin=stdin)


def main(corpus: Path) -> None:
    starts = [Command(f"skillmend {word}", [SKILLMEND, word]) for word in ("--help", "demo")]
    compare("Starting", starts)
    timings = []
    for scale in (1, 10):
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            site = Site.make(corpus, Path(folder), scale)
            # One after another, since `reflect` remembers what it has read.
            timings.append({c.name: measure([c], repeats=3)[c.name] for c in site.commands()})
    print("\nThe usual size and ten times that (median of 3)\n")
    print("| Command | Usual s | Tenfold s | Ratio | Tenfold peak MB |\n|---|---:|---:|---:|---:|")
    for (name, usual), large in zip(timings[0].items(), timings[1].values(), strict=True):
        figures = f"{usual.wall:.2f} | {large.wall:.2f} | {large.wall / usual.wall:.1f}"
        print(f"| {name} | {figures} | {large.megabytes:.0f} |")


if __name__ == "__main__":
    run(main)
