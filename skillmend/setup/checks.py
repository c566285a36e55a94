"""Is each part of the set-up there, and did it work when it last ran?"""

import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from filelock import Timeout

from reflector.findings.outbox import Outbox
from skillmend.runs.records import last_runs
from skillmend.runs.unattended import schedule_lock
from skillmend.setup import claude_settings
from skillmend.setup.answers import is_listed
from skillmend.setup.checkout import working_settings
from skillmend.setup.claude_settings import PRE_PUSH, PROJECT_FILE, SESSION_END, STOP, Hook
from skillmend.setup.files import read
from skillmend.setup.git_hook import LINE, has_git_hook
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge import Check
from skillmend_core.forge.connect import open_forge
from skillmend_core.models.connect import check_login, open_model
from skillmend_core.sandbox import NoSandbox
from skillmend_core.sandbox.probe import open_sandbox
from skillmend_core.settings import FILE, load_settings, load_user_settings
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets
from skillmend_core.templates import count

_RETRY = {
    "command": "Run it again.",
    "hook": "It tries again when the next session ends.",
    "schedule": "Try again with `skillmend schedule --once`.",
}


def all_checks(git: Git, model: str | None) -> list[Check]:
    """One part's failure hides no other part."""
    parts: dict[str, Callable[[Git], Iterator[Check]]] = {
        "settings": _settings,
        "forge": lambda git: iter(open_forge(git, load_settings(git)).checks()),
        "model": lambda _: _models(model),
        "sandbox": lambda _: _sandbox(),
        "hook": _session_end,
        "team hooks": _team_hooks,
        "schedule": _schedule,
        "last run": _last_runs,
    }
    checks: list[Check] = []
    for name, part in parts.items():
        try:
            checks.extend(part(git))
        except (SkillmendError, OSError) as error:
            checks.append(Check(name, False, str(error)))
    return checks


def _sandbox() -> Iterator[Check]:
    try:
        yield Check("sandbox", True, f"{open_sandbox().name} passed its probe.")
    except NoSandbox as error:
        yield Check("sandbox", False, f"{error} Until then, no fix can be proven.")


def _settings(git: Git) -> Iterator[Check]:
    settings, branch = load_settings(git), git.default_branch
    if working_settings(git) == settings:
        yield Check("settings", True, f"The forge is {settings.forge}.")
    else:
        remedy = f"{FILE} counts only as it is on {branch}. Commit this one there."
        yield Check("settings", False if git.run("status", "-s", FILE) else None, remedy)
    if not (skills := find_targets(git.root, settings)):
        yield Check("skills", False, "There is no SKILL.md here. Add one, or check `exclude`.")
    elif not any(_is_on_default_branch(git, f"{s.path}/{s.main_file}") for s in skills):
        yield Check("skills", False, f"Only skills on {branch} are mended. Commit them there.")
    else:
        yield Check("skills", True, f"{count(len(skills), 'skill')}.")


def _is_on_default_branch(git: Git, file: str) -> bool:
    return any(git.files_at(tip, [file]) for tip in git.default_tips())


def _models(chosen: str | None) -> Iterator[Check]:
    user = load_user_settings()
    for spec in filter(None, (chosen or user.model, user.second_model)):
        model = open_model(spec)
        if model.name == "none":
            remedy = "With none, only mechanical findings are mended. Run `skillmend init --model`."
            yield Check("model", None, remedy)
        elif model.name == "handoff":
            yield Check("model", None, "Only an agent that runs skillmend can answer `handoff`.")
        else:
            check_login(model)
            yield Check("model", True, f"{model.name} has a login. No question was asked.")


def _session_end(git: Git) -> Iterator[Check]:
    user, file = load_user_settings(), claude_settings.user_file()
    remedy = "Run `skillmend init --hook`."
    check = _hook(file, SESSION_END, remedy)
    if not is_listed(git, user):
        yield Check("hook", None, f"Your sessions do not feed this repository. {remedy}")
    else:
        yield check or Check("hook", False, f"{file} has no session-end hook. {remedy}")
    for path in user.repositories:
        if not Git.find(path.expanduser()):
            gone = f"{path} is no repository. Take it out of `repositories` in your config.toml."
            yield Check("hook", False, gone)


def _team_hooks(git: Git) -> Iterator[Check]:
    look = partial(_hook, git.root / PROJECT_FILE, remedy="Put skillmend on PATH.")
    yield from filter(None, map(look, (STOP, PRE_PUSH)))
    if has_git_hook(git):
        yield Check("git hook", True, "Git asks skillmend before each push.")
    elif look(PRE_PUSH):
        remedy = (
            "Git does not ask skillmend before a push, so one inside a script is not seen. "
            f"Run `skillmend init`, or add this to your own hook: {LINE} || exit"
        )
        yield Check("git hook", None, remedy)


def _hook(file: Path, hook: Hook, remedy: str) -> Check | None:
    """The command is not run: a repository's settings may name anything."""
    settings = claude_settings.parse(file, read(file))
    if not (entries := claude_settings.entries(settings, hook)):
        return None
    name = "hook" if hook is SESSION_END else f"{hook.name} hook"
    if settings.get("disableAllHooks"):
        return Check(name, False, f"{file} turns all hooks off. Remove disableAllHooks.")
    try:
        program = shlex.split(entries[0]["command"])[0]
    except ValueError as error:
        raise UsageError(f"The {hook.name} hook in {file} has an open quote. Close it.") from error
    if not shutil.which(program):
        return Check(name, False, f"It runs {program}, which is not there. {remedy}")
    return Check(name, True, f"It is in {file}.")


def _schedule(git: Git) -> Iterator[Check]:
    found = [*_workflows(git), *_service(git), *_crontab(git)]
    remedy = "There is none. Run `skillmend schedule`, or `skillmend init --workflow single`."
    return iter(found or [Check("schedule", None, remedy)])


def _workflows(git: Git) -> Iterator[Check]:
    def nightly(*ref: str) -> list[str]:
        words = ("-e", "skillmend (triage|run)", "-e", "cron:")
        names = git.query("grep", "-lE", "--all-match", *words, *ref, "--", ".github/workflows")
        return [name.rpartition(":")[2] for name in (names or "").splitlines()]

    branch = git.default_branch
    pushed = nightly(ref) if git.tips(ref := f"refs/remotes/origin/{branch}") else []
    for name in dict.fromkeys([*pushed, *nightly("--untracked")]):
        if name not in pushed:
            yield Check(
                "schedule", False, f"{name} is not on origin's {branch}. Commit and push it."
            )
        elif load_settings(git).forge != "github":
            yield Check("schedule", False, f'{name} needs forge = "github" in {FILE}. Commit that.')
        else:
            yield Check(
                "schedule", True, f"{name} is on {branch}. Its runs are in the Actions tab."
            )


def _service(git: Git) -> Iterator[Check]:
    lock = schedule_lock(git)
    try:
        if Path(lock.lock_file).exists():
            lock.acquire(blocking=False)
            lock.release()
    except Timeout:
        yield Check("schedule", True, "`skillmend schedule` is running.")


def _crontab(git: Git) -> Iterator[Check]:
    if not shutil.which("crontab"):
        return
    table = subprocess.run(["crontab", "-l"], capture_output=True, errors="replace").stdout
    lines = re.findall(r"^\s*[^#\s].*skillmend.*", table, re.M)
    if any(_unquoted(f"{git.root} ") in _unquoted(f"{line} ") for line in lines):
        yield Check("schedule", True, "Your crontab has a line for this repository.")


def _unquoted(text: str) -> str:
    return re.sub(r"['\"\\]", "", text)


def _last_runs(git: Git) -> Iterator[Check]:
    for by, run in last_runs(git).items():
        name, when = f"last {by} run", f"{run.time.astimezone():%F %R}"
        if run.errors:
            # Whoever ran a command has seen its errors, which may have been a mistyped option.
            ok = None if by == "command" else False
            yield Check(name, ok, f"{when}: {' '.join(run.errors[:3])} {_RETRY[by]}")
        else:
            yield Check(name, True, f"{when}, with no error.")
    if waiting := Outbox(git).files():
        remedy = "Run `skillmend reflect` at a terminal."
        yield Check("outbox", None, f"{count(len(waiting), 'finding')} not yet filed. {remedy}")
