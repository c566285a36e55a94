"""Rebuild a project from its agents' logs, as a git repository that whole nights can run on.

    python -m benchmarks.recover NEW_FOLDER LOGS...
    cd NEW_FOLDER/repo && skillmend run ../logs --model handoff

Skills and commands get the text that the logs loaded last, whoever wrote them. Instructions get
the text that the logs show, or else only a heading. Logs hold no sub-agent's text and no code.
In the copies of the logs, the main project's working folders are replaced by the repository.
"""

import json
import re
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from reflector.logs.discovery import named_logs
from reflector.logs.events import MAIN_FILE, Use
from reflector.signals.model import Log
from reflector.signals.projects import name_projects
from reflector.signals.read import read_logs
from skillmend_core.targets.kinds import INSTRUCTION_FILES

_CODEX_INSTRUCTIONS = re.compile(
    r"# AGENTS\.md instr.*?<INSTRUCTIONS>\s*(.*?)</INSTRUCTIONS>", re.S
)


@click.command()
@click.argument("folder", type=Path)
@click.argument("logs", type=Path, nargs=-1, required=True)
@click.option("--only-skills", is_flag=True)
def recover(folder: Path, logs: Sequence[Path], only_skills: bool) -> None:
    """With --only-skills, commands become skills and there are no instructions."""
    read = [log for log in read_logs(named_logs(logs, None)) if log.client]
    projects, repo = name_projects(read), folder.resolve() / "repo"
    [(project, _)] = Counter(projects[log.cwd] for log in read).most_common(1)
    own = [log for log in read if projects[log.cwd] == project]
    own.sort(key=lambda log: log.started.timestamp() if log.started else 0)
    files = {"skillmend.toml": 'forge = "local"\n'}
    for use in (use for log in own for use in log.uses if use.text):
        files |= _files_of(use, only_skills)
    repo.mkdir(parents=True)
    _write(repo, files if only_skills else files | _instructions(own))
    author = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
    for command in (("init", "-qb", "main"), ("add", "-A"), (*author, "commit", "-qm", "Recover")):
        subprocess.run(["git", *command], cwd=repo, check=True)
    folders = sorted({log.cwd for log in own}, key=len, reverse=True)
    cwd = re.compile("|".join(rf"{re.escape(each)}(?![\w.-])" for each in folders))
    for number, log in enumerate(own):
        text = cwd.sub(repo.as_posix(), log.file.read_text("utf-8", "replace"))
        _write(folder / "logs", {f"{number:03}-{log.file.name}": text})
    print(f"{project}: {len(own)} logs in {folder / 'logs'}, and its texts in {repo}")


def _files_of(use: Use, only_skills: bool) -> dict[str, str]:
    name, texts = re.sub(r"[^\w-]", "-", use.name), use.texts
    text = texts.pop(MAIN_FILE).strip() + "\n"
    if use.kind == "command" and not only_skills:
        return {f".claude/commands/{name}.md": text}
    if not text.startswith("---"):
        # Claude Code logs a skill without its frontmatter.
        lines = [line for line in text.splitlines() if line[:1].isalpha()] or [name]
        description = json.dumps(lines[0][:300], ensure_ascii=False)
        text = f"---\nname: {name}\ndescription: {description}\n---\n\n{text}"
    own = {file: text for file, text in texts.items() if file.endswith(".md") and ".." not in file}
    return {f".claude/skills/{name}/{f}": t for f, t in (own | {"SKILL.md": text}).items()}


def _instructions(logs: Sequence[Log]) -> dict[str, str]:
    found: dict[str, str] = {}
    for log in logs:
        with log.file.open(encoding="utf-8", errors="replace") as lines:
            for line in lines:
                if line.endswith("}\n") and any(name in line for name in INSTRUCTION_FILES):
                    found.update(_shown(json.loads(line), log.cwd))
    name = "CLAUDE.md" if logs[-1].client == "claude-code" else "AGENTS.md"
    return found or {name: "# Instructions\n"}


def _shown(value: object, cwd: str) -> Iterator[tuple[str, str]]:
    """Claude Code logs a file that it reads or edits, and Codex the instructions that it loads."""
    if isinstance(value, str) and (match := _CODEX_INSTRUCTIONS.match(value)):
        yield "AGENTS.md", match[1]
    elif isinstance(value, dict):
        name = str(value.get("filePath") or value.get("path")).removeprefix(f"{cwd}/")
        text = value.get("originalFile") or value.get("content")
        whole = value.get("numLines") == value.get("totalLines")
        if name in INSTRUCTION_FILES and isinstance(text, str) and whole:
            yield name, text
    for inner in (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    ):
        yield from _shown(inner, cwd)


def _write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8", "replace")


if __name__ == "__main__":
    recover()
