"""Each git call and each GitHub request of a night fails in turn, in each state of a finding.

No failure may bring a verdict that the undisturbed night does not, or change the user's files.
It must be reported unless the night got past it, and the next night must finish the work.
"""

import re
import shutil
import subprocess
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from itertools import count
from threading import Lock
from unittest.mock import patch

import pytest

from skillmend_core.errors import SkillmendError
from skillmend_core.publisher import Publisher
from skillmend_core.system.git import Git
from tests.support.github.wire import BAD_GATEWAY, error
from tests.support.repos import DEPLOY, write
from tests.support.world import SKILL, TESTS, World, corrected, night, review, wish
from tests.triage.test_limits import nights_on
from tests.triage.trim.test_run import LONG, MOVE

pytestmark = pytest.mark.slow

UNFINISHED = {"open", "working", "ready"}


def fail(*_, **__):
    raise SkillmendError("It broke.")


def new(people, world):
    people.file_issue("Tests", TESTS.issue)


def rejected(people, world):
    new(people, world)
    world.problems = [replace(TESTS, verdict="too vague")]


def working(people, world):
    new(people, world)
    broken = World(TESTS)
    broken.Draft = fail
    night(people.git, broken.model(name="broken"), errors=True)


def failed(people, world):
    new(people, world)
    world.Review = lambda prompt: (
        review("critical", TESTS.new) if TESTS.new in prompt else World().Review(prompt)
    )
    night(people.git, world.model())


def ready(people, world):
    new(people, world)
    with patch.object(Publisher, "push", fail):
        night(people.git, world.model(), errors=True)


def proposed(people, world):
    new(people, world)
    night(people.git, world.model())
    return people.pulls()[0]


def behind(people, world):
    proposed(people, world)
    people.push("main", {SKILL: DEPLOY.replace("# Deploy", "# Ship")})


def behind_with_a_persons_commit(people, world):
    people.push(proposed(people, world).branch, {"notes.md": "Mine.\n"})
    people.push("main", {SKILL: DEPLOY.replace("# Deploy", "# Ship")})


def stale(people, world):
    proposed(people, world)
    people.push("main", {SKILL: DEPLOY.replace(TESTS.old, "2. Deploy this branch.")})
    world.problems = [replace(TESTS, verdict="too vague")]


def commented(people, world):
    people.review(proposed(people, world).number, "Nice.")
    world.ChangeRequest = wish()


def merged(people, world):
    people.merge(proposed(people, world).number, "squash", delete_branch=True)


def declined(people, world):
    people.decline(proposed(people, world).number, delete_branch=True)


def unreproduced(people, world):
    new(people, world)
    world.Play = lambda _: {"actions": [{"kind": "tool", "text": "right"}]}


def parked(people, world):
    new(people, world)
    world.Draft = lambda _: "I would rather not."
    nights_on(people, world, range(3))


def no_room(people, world):
    """The night finds no room for the fix, and proposes a trim."""
    people.push("main", {SKILL: LONG})
    people.configure("[size]\nskill_tokens = 10\nallowance_tokens = 0")
    new(people, world)
    world.problems = [replace(TESTS, new=f"{TESTS.new} Wait until all of them have passed.")]
    world.Cuts = lambda _: {"cuts": [MOVE | {"reason": "Rare."}]}


def trim_proposed(people, world):
    no_room(people, world)
    night(people.git, world.model())
    people.push("main", {"notes.md": "Mine.\n"})


def unread_log(people, world):
    """The night files a finding from a log, which the model then rejects."""
    world.logs = [corrected(people.git, people.git.root.parent / "a.jsonl")]
    world.problems = [replace(TESTS, verdict="too vague")]


def log_of_a_known_finding(people, world):
    proposed(people, world)
    world.logs = [corrected(people.git, people.git.root.parent / "a.jsonl")]


STATES = [
    *(new, rejected, working, failed, ready, proposed, behind, behind_with_a_persons_commit),
    *(stale, commented, merged, declined, unreproduced, parked, no_room, trim_proposed),
    *(unread_log, log_of_a_known_finding),
]


class Nights:
    """Runs the same night again and again, each time from the state in which it was made."""

    def __init__(self, people, world, folder):
        self.people, self.world = people, world
        write(people.git.root, {"draft.md": "Not committed.\n"})
        self.files = self.users_files()
        self.saved = {
            root: folder / str(n) for n, root in enumerate({people.git.root, people.store.root})
        }
        for root, copy in self.saved.items():
            shutil.rmtree(root / ".git/hooks", ignore_errors=True)
            shutil.copytree(root, copy)
        self.threads = deepcopy(people.repo.threads) if people.kind == "github" else None
        self.start = self.state()
        assert not self.run()
        self.end = self.state()
        self.recovered = set()

    def restore(self):
        for root, copy in self.saved.items():
            shutil.rmtree(root)
            shutil.copytree(copy, root)
        if self.threads is not None:
            self.people.repo.threads = deepcopy(self.threads)

    def run(self):
        """Whether it reported an error."""
        with suppress(SkillmendError):
            git, logs = Git(self.people.git.root), getattr(self.world, "logs", None)
            return bool(night(git, self.world.model(), logs=logs, errors=True).errors)
        return True

    def state(self):
        """The state of each issue and pull request, and the status of each record on it."""
        found = set()
        for seen in self.people.threads():
            found.add((seen.number, "state", seen.state))
            for index, comment in enumerate(seen.comments):
                status = re.search(r'"status":"([\w-]+)"', comment)
                found.add((seen.number, index, status[1] if status else "a comment"))
        return frozenset(found)

    def users_files(self):
        root = self.people.git.root
        own = [p for p in root.rglob("*") if ".git" not in p.parts and p.is_file()]
        git = [root / ".git" / name for name in ("HEAD", "index", "config", "refs/heads/main")]
        return {path: path.read_bytes() for path in (*own, *git)}

    def fail_each(self, failing):
        """`failing(n)` makes the nth step fail, and gives a list that then names that step."""
        for step in count():
            self.restore()
            with failing(step) as struck:
                reported = self.run()
            if not struck:
                break
            now = self.state()
            assert {each[2] for each in now - self.start - self.end} <= UNFINISHED, (struck, now)
            assert reported or now == self.end, (struck, now)
            assert self.users_files() == self.files, struck
            if now != self.start and now not in self.recovered:
                self.recovered.add(now)
                assert (self.run(), self.state()) == (False, self.end), (struck, now)
        return step


def failing_git(people):
    real, lock = subprocess.run, Lock()

    @contextmanager
    def failing(step):
        steps, struck = count(), []

        def run(command, **options):
            servers = people.store is not people.git and options.get("cwd") == people.store.root
            if command[0] == "git" and command[1] == "-c" and not servers:
                with lock:
                    if next(steps) == step:
                        struck.append(" ".join(a for a in command if a != "-c" and "." not in a))
                        return subprocess.CompletedProcess(command, 128, b"", b"fatal: I/O error")
            return real(command, **options)

        with patch("subprocess.run", run):
            yield struck

    return failing


def failing_requests(server, reply):
    @contextmanager
    def failing(step):
        struck, server.requests[:] = [], []
        # A read is tried up to four times.
        server.inject(reply, on="", skip=step, times=4)
        yield struck
        server.faults.clear()
        struck += [request.line for request in server.requests[step : step + 1]]

    return failing


@pytest.mark.parametrize("state", STATES)
def test_a_failed_git_call_is_no_verdict(people, tmp_path, state):
    state(people, world := World(TESTS))
    assert Nights(people, world, tmp_path).fail_each(failing_git(people)) > 5


@pytest.mark.parametrize("reply", [BAD_GATEWAY, error(404, "Not Found")], ids=["502", "404"])
@pytest.mark.parametrize("state", STATES)
def test_a_failed_request_is_no_verdict(github, tmp_path, state, reply):
    state(github, world := World(TESTS))
    assert Nights(github, world, tmp_path).fail_each(failing_requests(github.server, reply)) > 5
