"""How local.json and github.json were made. It needs version 0.1.0's code, not today's.

    cd CHECKOUT_OF_0e0dd50 && PYTHONPATH=. .venv/bin/python PATH/TO/record.py

Each skill is named for the state in which its finding is left.
"""

import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import date
from io import BytesIO, TextIOWrapper
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from skillmend.hooks import session_end
from skillmend_core.errors import SkillmendError
from skillmend_core.publisher import Publisher
from tests.support.github_people import GitHubPeople
from tests.support.local_people import LocalPeople
from tests.support.logs import ClaudeLog
from tests.support.people import STRANGER
from tests.support.repos import make_repo, skillmend
from tests.support.world import TESTS, Problem, World, named, night, open_run, review, wish
from triage.night import triage
from triage.shards import Shard
from triage.trim.run import trim

NAMES = [
    *("merged", "proposed", "requested", "reviewed", "replayed", "declined", "rejected"),
    *("unreproduced", "failed", "parked", "working", "ready", "stale", "full", "large"),
    *("landed", "closed", "outbox", "queued", "stranger", "trimmed"),
]
SETTINGS = """\
version = 1
trusted_logins = ["github-actions[bot]"]
checks = ["true"]
after_edit = "true"
allow_unproven = true
exclude = ["vendor"]
mirrors = { "skills/proposed" = ["bundle/proposed"] }
night = { findings = 10, model_calls = 400, spend_usd = 20, minutes = 60, fixes_per_pull_request = 3 }
size = { skill_tokens = 120, reference_tokens = 20000, allowance_tokens = 250 }
review = { stance = "neutral", rules = ["Keep steps short."] }
leaks = { allow = ["build[.]example"], forbidden = ["Project Nightjar"] }
"""  # noqa: E501
RARE = "\n## Rolling back\n\nWait 45 seconds, then undo the release." + " Watch it closely." * 20
MOVE = {"first": 6, "last": 7, "fate": "moved", "file": "references/rollback.md", "reason": "Rare."}
MOVE["text"] = "To roll back, read [the steps](references/rollback.md)."


def file_of(name):
    return f"skills/{name}/SKILL.md"


def problem(name):
    more = " Stop if one of them fails." if name == "large" else ""
    return replace(TESTS, skill=name, key=f"{name}tests", new=TESTS.new + more)


def fail(*_):
    raise SkillmendError("It broke.")


def files():
    found = {path: text for name in NAMES for path, text in named(name).items()}
    for name in ("full", "large", "trimmed"):
        found[file_of(name)] += f"{RARE}\n"
    return found | {
        "bundle/proposed/SKILL.md": found[file_of("proposed")],
        ".skillmend/allowance/full.json": '{"version": 1, "spent": {"skills/full": 250}}\n',
    }


def work(people, name, *problems, day=1, **roles):
    world = World(*problems or [problem(name)])
    vars(world).update(roles, Cuts=lambda _: {"cuts": [MOVE]})
    with open_run(people.git, world.model(name=f"scripted-{name}")).desk() as desk:
        if name == "trimmed":
            return trim(desk, desk.project.skill_called(name))
        return triage(replace(desk, today=date(2026, 1, day)), Shard((name,)))


def pull_of(people, name):
    return next(pull.number for pull in people.pulls() if f"/{name}/" in pull.branch)


def log_of(people, name, path, trouble=True):
    text = people.read(file_of(name))
    log = ClaudeLog().user("Ship it").skill(name, people.git.root / "skills" / name, text)
    said = f"No, that is wrong. You forgot {name}tests." if trouble else "Thanks."
    return log.say("Done.").user(said).write(path)


def reflect(people, name, *logs):
    with patch("tests.support.world.triage_half"):
        night(people.git, World(problem(name)).model(), logs=logs, errors=True)


def live(people, home):
    def issue(name, **roles):
        people.file_issue(name, problem(name).issue)
        work(people, name, **roles)

    people.configure(SETTINGS)
    for number in (1, 2):
        reflect(people, "merged", log_of(people, "merged", home / f"merged-{number}.jsonl"))
    work(people, "merged")
    people.merge(pull_of(people, "merged"), "squash", delete_branch=True)
    work(people, "merged")
    reflect(people, "merged", log_of(people, "merged", home / "calm.jsonl", trouble=False))
    for name in ("proposed", "requested", "declined", "large", "landed", "closed", "stale", "full"):
        issue(name)
    people.review(pull_of(people, "requested"), "Say unittests.")
    reword = Problem("unittests", "Run the tests", "Run the unit tests", "requested")
    first = replace(problem("requested"), new="then deploy")
    work(people, "requested", first, reword, Wish=wish("edit", "Mention unittests."))
    issue("reviewed", Scenarios=lambda _: {"cause": "It is silent.", "scenarios": []})
    people.decline(pull_of(people, "declined"))
    work(people, "declined")
    people.file_issue("rejected", problem("rejected").issue)
    work(people, "rejected", replace(problem("rejected"), verdict="too vague"))
    issue("unreproduced", Play=lambda _: {"actions": [{"kind": "tool", "text": "right"}]})
    issue("failed", Review=lambda _: review("critical", TESTS.new))
    issue("parked", Draft=fail)
    for day in (2, 3, 4):
        work(people, "parked", day=day, Draft=fail)
    issue("working", Draft=fail)
    with patch.object(Publisher, "push", fail):
        issue("ready")
    stale = people.read(file_of("stale")).replace(TESTS.old, "2. Deploy this branch.")
    linked = people.read(file_of("replayed")) + "\nSee [the guide](guide.md).\n"
    moved = {file_of("replayed"): linked, "skills/replayed/references/guide.md": "# Guide\n"}
    people.push("main", {file_of("stale"): stale, **moved})
    with open_run(people.git, World().model()).desk() as desk:
        triage(desk, Shard(("stale",), findings=0))
    reflect(people, "replayed")
    work(people, "replayed")
    work(people, "trimmed")
    people.file_issue("unreadable", "It is all wrong.", labels=["skillmend"])
    if people.kind == "github":
        people.file_issue("stranger", problem("stranger").issue, by=STRANGER)
    work(people, "/inbox")
    people.merge(pull_of(people, "large"), "rebase")
    work(people, "large")
    # No night has seen these yet.
    people.merge(pull_of(people, "landed"))
    people.decline(pull_of(people, "closed"))
    with patch.object(Publisher, "file_issue", fail):
        reflect(people, "outbox", log_of(people, "outbox", home / "outbox.jsonl"))
    event = {"transcript_path": str(log_of(people, "queued", home / "queued.jsonl"))}
    with patch.object(session_end, "_start_worker"):
        sys.stdin = TextIOWrapper(BytesIO(json.dumps(event).encode()))
        session_end.main([])
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").write_text('{"env": {"MINE": "1"}}\n')
    options = ("--yes", "--model=api:openai:world", "--hook", "--stop-hook", "--pre-push-hook")
    done = skillmend("init", *options, cwd=people.git.root)
    assert done.returncode == 0, done.stderr


def frozen(people, top):
    git, home = people.git, top / "home"
    changed = git.run("ls-files", "-mo", "--exclude-standard").split()
    paths = [*git.state_folder.rglob("*"), *home.rglob("*"), *(git.root / n for n in changed)]
    kept = (p for p in paths if p.is_file() and ".cache" not in p.parts and p.suffix != ".lock")
    found = {
        "commits": people.store.run("fast-export", "--all").split("\n"),
        "files": {str(path.relative_to(top)): path.read_text() for path in sorted(kept)},
    }
    if people.kind == "github":
        found["checkout"] = git.commit_of("main")
        found["threads"] = [asdict(thread) for thread in people.repo.threads.values()]
        found["ids"], found["labels"] = people.repo.ids, people.repo.labels
    places = {str(top): "<TOP>", str(Path(sys.executable).parent): "<BIN>"}
    places |= {people.server.origin: "<ORIGIN>"} if people.kind == "github" else {}
    text = json.dumps(found, indent=0, ensure_ascii=False)
    for place, name in places.items():
        text = text.replace(place, name)
    return f"{text}\n"


for kind in ("local", "github"):
    with TemporaryDirectory() as folder:
        top = Path(folder).resolve()
        (top / "home").mkdir()
        os.environ["HOME"] = str(top / "home")
        git = make_repo(top / "repo", files())
        people = (
            LocalPeople(git) if kind == "local" else GitHubPeople(git, top, os.environ.__setitem__)
        )
        live(people, top / "home")
        Path(__file__).with_name(f"{kind}.json").write_text(frozen(people, top))
        with suppress(AttributeError):
            people.server.close()
