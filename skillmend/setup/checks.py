"""Doctor's checks: whether each part of the set-up is there, and worked when it last ran."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from filelock import Timeout

from reflector.findings.outbox import Outbox
from skillmend.output import as_typed
from skillmend.runs.records import last_runs
from skillmend.runs.unattended import schedule_lock
from skillmend.setup import agent_hooks
from skillmend.setup.agent_hooks import (
    CLAUDE,
    CLIENTS,
    CODEX,
    PRE_PUSH,
    TRUST_IN_CODEX,
    Client,
    Hook,
)
from skillmend.setup.answers import is_listed, working_settings
from skillmend.setup.files import read
from skillmend.setup.git_hook import LINE, has_git_hook
from skillmend.setup.next_steps import choose_a_model, count_kinds, init_command, start_a_schedule
from skillmend_core.errors import SkillmendError, UsageError
from skillmend_core.forge import SetupCheck
from skillmend_core.forge.connect import open_forge
from skillmend_core.models.claude import Claude
from skillmend_core.models.connect import check_login, open_model
from skillmend_core.sandbox import NoSandbox
from skillmend_core.sandbox.probe import open_sandbox
from skillmend_core.settings import FILE, load_settings, load_user_settings
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.targets.discovery import find_targets
from skillmend_core.templates import count

_CLAUDE_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"


def all_checks(git: Git, model: str | None) -> list[SetupCheck]:
    """One part's failure hides no other part."""
    parts: dict[str, Callable[[Git], Iterator[SetupCheck]]] = {
        "settings": _settings,
        "forge": lambda git: iter(open_forge(git, load_settings(git)).checks()),
        "model": lambda git: _models(git, model),
        "sandbox": lambda _: _sandbox(),
        "hook": _session_end,
        "hook login": _hook_login,
        "team hooks": _team_hooks,
        "schedule": _schedule,
        "last run": _last_runs,
    }
    checks: list[SetupCheck] = []
    for name, part in parts.items():
        try:
            checks.extend(part(git))
        except (SkillmendError, OSError) as error:
            checks.append(SetupCheck(name, False, str(error)))
    return checks


def _sandbox() -> Iterator[SetupCheck]:
    try:
        yield SetupCheck("sandbox", True, f"{open_sandbox().name} passed its probe.")
    except NoSandbox as error:
        yield SetupCheck("sandbox", False, f"{error} Until then, no fix can be proven.")


def _settings(git: Git) -> Iterator[SetupCheck]:
    settings, branch = load_settings(git), git.default_branch
    if working_settings(git) == settings:
        yield SetupCheck("settings", True, f"The forge is {settings.forge}.")
    else:
        remedy = f"{FILE} differs from the one on {branch}, which applies. Commit this one there."
        yield SetupCheck("settings", False if git.run("status", "-s", FILE) else None, remedy)
    if not (targets := find_targets(git.root, settings)):
        found = "There is no skill, command, agent or instructions file here."
        yield SetupCheck("skills", False, f"{found} Add one, or check `exclude` and `targets`.")
    elif not any(_is_on_default_branch(git, t.repo_path(t.main_file)) for t in targets):
        yield SetupCheck("skills", False, f"Only files on {branch} are mended. Commit them there.")
    else:
        yield SetupCheck("skills", True, f"{count_kinds(targets)}.")


def _is_on_default_branch(git: Git, file: str) -> bool:
    return any(git.files_at(tip, [file]) for tip in git.default_tips())


def _models(git: Git, chosen: str | None) -> Iterator[SetupCheck]:
    user = load_user_settings()
    for spec in filter(None, (chosen or user.model, user.second_model)):
        model = open_model(spec)
        if model.name == "none":
            yield SetupCheck("model", None, choose_a_model(git))
        elif model.name == "handoff":
            yield SetupCheck(
                "model", None, "Only an agent that runs skillmend can answer `handoff`."
            )
        else:
            check_login(model)
            yield SetupCheck("model", True, f"{model.name} has a login. No question was asked.")


def _session_end(git: Git) -> Iterator[SetupCheck]:
    user, remedy = load_user_settings(), f"Run {init_command(git, '--hook')}."
    if is_listed(git, user):
        clients = agent_hooks.clients_in_use()
        found = {c: _hook(c, c.user_file, c.session_end, remedy) for c in clients}
        for client, check in found.items():
            missing = f"{client.user_file} has no session-end hook. {remedy}"
            yield check or SetupCheck("hook", None if any(found.values()) else False, missing)
    else:
        yield SetupCheck("hook", None, f"No hook reads your sessions for this repository. {remedy}")
    for path in user.repositories:
        if not Git.find(path.expanduser()):
            how = f"Take it out of `repositories` in {home.settings_file()}."
            yield SetupCheck("hook", False, f"{path} is not a git repository. {how}")


def _hook_login(git: Git) -> Iterator[SetupCheck]:
    """Claude Code keeps its token from hooks, so their worker needs another login."""
    user = load_user_settings()
    if not (os.environ.get(_CLAUDE_TOKEN) and is_listed(git, user)):
        return
    if not isinstance(model := open_model(user.model), Claude):
        return
    token = os.environ.pop(_CLAUDE_TOKEN)
    try:
        check_login(model)
    except SkillmendError:
        why = f"Claude Code does not pass {_CLAUDE_TOKEN} to hooks, and there is no other login."
        yield SetupCheck("hook login", False, f"{why} Run `claude auth login`.")
    finally:
        os.environ[_CLAUDE_TOKEN] = token


def _team_hooks(git: Git) -> Iterator[SetupCheck]:
    remedy = "Put skillmend on PATH."
    for client in CLIENTS:
        file = git.root / client.project_file
        yield from filter(None, (_hook(client, file, hook, remedy) for hook in client.team_hooks))
    if has_git_hook(git):
        yield SetupCheck("git hook", True, "Git asks skillmend before each push.")
    elif _hook(CLAUDE, git.root / CLAUDE.project_file, PRE_PUSH, remedy):
        remedy = (
            "Git does not ask skillmend before a push, so one inside a script is not seen. "
            f"Run {init_command(git)}, or add this to your own hook: {LINE} || exit"
        )
        yield SetupCheck("git hook", None, remedy)


def _hook(client: Client, file: Path, hook: Hook, remedy: str) -> SetupCheck | None:
    """None if it is not installed. It is never run, since a repository can name any command."""
    settings = agent_hooks.parse(file, read(file))
    if not (entries := agent_hooks.entries(settings, hook)):
        return None
    name = "hook" if hook is client.session_end else f"{hook.name} hook"
    if settings.get("disableAllHooks"):
        return SetupCheck(name, False, f"{file} turns all hooks off. Remove disableAllHooks.")
    try:
        program = shlex.split(entries[0]["command"])[0]
    except ValueError as error:
        raise UsageError(f"The {hook.name} hook in {file} has an open quote. Close it.") from error
    if not shutil.which(program):
        return SetupCheck(name, False, f"It runs {program}, which was not found. {remedy}")
    if client is CODEX and not _codex_trusts(file, hook):
        return SetupCheck(name, None, f"It is in {file}. {TRUST_IN_CODEX}")
    return SetupCheck(name, True, f"It is in {file}.")


def _codex_trusts(file: Path, hook: Hook) -> bool:
    """Whether it was ever trusted. Codex asks again at its start if the hook has changed since."""
    key = f"{file}:{hook.name.replace('-', '_')}:"
    return key in (read(CODEX.folder() / "config.toml") or "")


def _schedule(git: Git) -> Iterator[SetupCheck]:
    found = [*_workflows(git), *_service(git), *_crontab(git)]
    return iter(found or [SetupCheck("schedule", None, f"There is none. {start_a_schedule(git)}")])


def _workflows(git: Git) -> Iterator[SetupCheck]:
    def nightly(*ref: str) -> list[str]:
        words = ("-e", "skillmend (triage|run)", "-e", "cron:")
        names = git.query("grep", "-lE", "--all-match", *words, *ref, "--", ".github/workflows")
        return [name.rpartition(":")[2] for name in (names or "").splitlines()]

    branch = git.default_branch
    pushed = nightly(ref) if git.tips(ref := f"refs/remotes/origin/{branch}") else []
    for name in dict.fromkeys([*pushed, *nightly("--untracked")]):
        if name not in pushed:
            yield SetupCheck(
                "schedule", False, f"{name} is not on origin's {branch}. Commit and push it."
            )
        elif load_settings(git).forge != "github":
            yield SetupCheck(
                "schedule", False, f'{name} needs forge = "github" in {FILE}. Commit that.'
            )
        else:
            yield SetupCheck(
                "schedule", True, f"{name} is on {branch}. Its runs are in the Actions tab."
            )


def _service(git: Git) -> Iterator[SetupCheck]:
    lock = schedule_lock(git)
    try:
        if Path(lock.lock_file).exists():
            lock.acquire(blocking=False)
            lock.release()
    except Timeout:
        yield SetupCheck("schedule", True, "`skillmend schedule` is running.")


def _crontab(git: Git) -> Iterator[SetupCheck]:
    if not shutil.which("crontab"):
        return
    table = subprocess.run(["crontab", "-l"], capture_output=True, errors="replace").stdout
    lines = re.findall(r"^\s*[^#\s].*skillmend.*", table, re.M)
    if any(_unquoted(f"{git.root} ") in _unquoted(f"{line} ") for line in lines):
        yield SetupCheck("schedule", True, "Your crontab has a line for this repository.")


def _unquoted(text: str) -> str:
    return re.sub(r"['\"\\]", "", text)


def _last_runs(git: Git) -> Iterator[SetupCheck]:
    retry = {
        "command": "Run it again.",
        "hook": "It tries again when the next session ends.",
        "schedule": f"Try again with {as_typed(git.root, 'schedule', '--once')}.",
    }
    for by, run in last_runs(git).items():
        name, when = f"last {by} run", f"{run.time.astimezone():%F %R}"
        if run.errors:
            # Whoever ran a command has seen its errors, which may have been a mistyped option.
            ok = None if by == "command" else False
            yield SetupCheck(name, ok, f"{when}: {' '.join(run.errors[:3])} {retry[by]}")
        else:
            yield SetupCheck(name, True, f"{when}, with no error.")
    if waiting := Outbox(git).files():
        remedy = f"Run {as_typed(git.root, 'reflect', '--all')} at a terminal."
        yield SetupCheck(
            "outbox", None, f"{count(len(waiting), 'finding')} not yet filed. {remedy}"
        )
