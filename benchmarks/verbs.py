"""Every command: on a machine's first run, at the usual size and at ten times that.

No model is called.
"""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks.report import copies
from benchmarks.timing import SKILLMEND, Command, compare, everyday_logs, run, time_once
from skillmend_core.errors import AnswerPending
from skillmend_core.issues.finding import Finding, write_finding
from skillmend_core.sandbox import TaskFolder
from skillmend_core.sandbox.agent import Assignment
from skillmend_core.sandbox.handoff import HandoffAgent
from skillmend_core.settings import Settings
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets
from triage.pull_requests.commits import commit_all

SKILLS, ISSUES, LOG_BYTES, LONG_SKILL_BYTES = 300, 100, 10**8, 30_000
_EVALS = [{"prompt": "Sum up this folder.", "expectations": ["It names each file."]}]
_FIRST_RUNS = ("lint", "scan", "review", "hook stop", "report")
# It is run once beforehand, so that the logs have been read.
_LOGS_READ = "reflect, logs read"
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
        site._write("skills/long/evals/evals.json", json.dumps({"evals": _EVALS}))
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
        for number, data in enumerate(copies(everyday_logs(corpus), LOG_BYTES * scale)):
            (site.logs / f"{number}.jsonl").write_bytes(data)
        return site

    def _write(self, name: str, text: str) -> None:
        (self.repo / name).parent.mkdir(parents=True, exist_ok=True)
        (self.repo / name).write_text(text, "utf-8")

    def commands(self) -> Iterator[Command]:
        ended = json.dumps({"transcript_path": str(self.logs / "0.jsonl")})
        stop = json.dumps({"session_id": "one", "cwd": str(self.repo)})
        yield self._verb("report", "report", self.logs)
        yield self._verb("report --html", "report", self.logs, "--html", self.logs / "page.html")
        yield self._verb("reflect, logs unread", "reflect", self.logs, "--dry-run")
        yield self._verb(_LOGS_READ, "reflect", self.logs)
        yield self._verb("status", "status")
        yield self._verb("status FINDING", "status", "1")
        yield self._verb("file --dry-run", "file", "long", "Step 1 is unclear.", "--dry-run")
        yield self._verb("eval, to its question", "eval", "--model", "handoff", code=75)
        yield self._verb("triage", "triage")
        yield self._verb("run, logs read", "run", self.logs)
        yield self._verb("plan", "plan", "--json")
        yield self._verb("trim, to its question", "trim", "long", "--model", "handoff", code=75)
        yield self._verb("review", "review")
        yield self._verb("lint", "lint", code=1)
        yield self._verb("scan", "scan", code=1)
        yield self._verb("init --dry-run", "init", "--dry-run")
        yield self._verb("doctor", "doctor", code=3)
        yield self._verb("schedule --crontab", "schedule", "--crontab")
        yield self._verb("hook stop", "hook", "stop", stdin=stop)
        yield self._verb("hook pre-push", "hook", "pre-push", code=2, stdin=_tool_call("git push"))
        yield self._verb("hook pre-push, no push", "hook", "pre-push", stdin=_tool_call("ls"))
        yield self._verb("hook session-end", "hook", "session-end", stdin=ended)

    def _verb(self, name: str, *args: str | Path, code: int = 0, stdin: str = "") -> Command:
        return Command(name, [SKILLMEND, *args], self.repo, exit_codes=(0, code), stdin=stdin)


def _tool_call(command: str) -> str:
    return json.dumps({"tool_name": "Bash", "tool_input": {"command": command}})


def _time_starts(scratch: Path) -> None:
    """The commands whose work does not grow with the repository."""
    folders = []

    def assign(folder: TaskFolder) -> Assignment:
        folders.append(folder)
        (main_file := folder.plugin / "SKILL.md").write_text(_LONG)
        return Assignment(folder, "skill", "long", main_file, "Sum up this folder.")

    with suppress(AnswerPending), HandoffAgent(scratch).result("one", assign):
        pass
    # Without a sandbox, a step exits with 3.
    step = Command("step", [SKILLMEND, "step", scratch / "task-one.md"], None, {}, (0, 3), "ls")
    starts = [Command(word, [SKILLMEND, word], exit_codes=[0]) for word in ("--help", "demo")]
    compare("Starting", [*starts, step])
    folders[0].remove()


def _time_site(site: Site, home: Path, repeats: int) -> dict[str, tuple[float, float]]:
    """Seconds and megabytes. The commands go in turn, since `reflect` remembers what it read."""
    timings = {}
    for command in site.commands():
        if command.name == _LOGS_READ:
            time_once(command, home)
        timings[command.name] = [time_once(command, home) for _ in range(repeats)]
    return {name: (median(t.wall for t in ts), ts[0].megabytes) for name, ts in timings.items()}


def main(corpus: Path) -> None:
    with TemporaryDirectory(ignore_cleanup_errors=True) as name:
        scratch = Path(name)
        _time_starts(scratch)
        usual, tenfold = (Site.make(corpus, scratch / str(scale), scale) for scale in (1, 10))
        firsts = [command for command in usual.commands() if command.name in _FIRST_RUNS]
        compare("A machine's first run, at the usual size", firsts, repeats=1, cold=True)
        (home := scratch / "home").mkdir()
        time_once(next(command for command in firsts if command.name == "scan"), home)
        small, large = _time_site(usual, home, 3), _time_site(tenfold, home, 1)
    print(f"\nUsual: {SKILLS} skills, {ISSUES} issues, {LOG_BYTES // 10**6} MB of logs. ", end="")
    print("It is the median of 3, and the tenfold size is run once.\n")
    print("| Command | Usual s | Tenfold s | Ratio | Tenfold peak MB |\n|---|---:|---:|---:|---:|")
    for name, (seconds, megabytes) in large.items():
        figures = f"{small[name][0]:.2f} | {seconds:.2f} | {seconds / small[name][0]:.1f}"
        print(f"| {name} | {figures} | {megabytes:.0f} |")


if __name__ == "__main__":
    run(main)
