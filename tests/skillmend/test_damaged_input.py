"""What other programs write for us is read or refused, however it is damaged."""

import io
import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from skillmend.hooks import run_hook, session_end
from skillmend.runs.records import RunRecord, nights
from skillmend.setup.agent_hooks import CLIENTS, GEMINI, entries, parse, with_hooks
from skillmend_core.errors import UsageError
from skillmend_core.models.answers import InvalidAnswer, read_reply, unfenced
from skillmend_core.sandbox import TaskFolder
from skillmend_core.sandbox.handoff import TaskState, take_step
from skillmend_core.system.home import cache_folder
from tests.support.repos import skillmend, write
from tests.support.tasks import CLEAN_UP, task

ODD = [None, True, -1, 10**30, "", "\0", "\ud83d", "a/" * 3000, [], [None], {}, {"a": None}]


def one_change(value):
    """The value with one part of it replaced, wrapped in a list or left out, in every way."""
    yield from [*ODD, [value]]
    if isinstance(value, dict):
        for key, inner in value.items():
            yield {other: kept for other, kept in value.items() if other != key}
            yield from (value | {key: new} for new in one_change(inner))
    elif isinstance(value, list) and value:
        yield from ([new, *value[1:]] for new in one_change(value[0]))


def damaged(value, most=300):
    dice, whole = random.Random(0), json.dumps(value)
    texts = [*map(json.dumps, one_change(value)), *(whole[:n] for n in range(1, len(whole), 40))]
    return dice.sample(texts, min(most, len(texts)))


@pytest.mark.parametrize("client", CLIENTS, ids=lambda client: client.program)
def test_a_clients_settings_get_the_hook_or_are_refused(client):
    file, hook = Path(client.project_file), client.session_end
    for text in damaged(json.loads(with_hooks(file, '{"theme": "dark"}', {hook: True}))):
        with suppress(UsageError):
            settings = parse(file, with_hooks(file, text, {hook: True}))
            assert len(entries(settings, hook)) == 1
            assert settings.get("theme") == json.loads(text).get("theme")


@pytest.mark.parametrize(
    "text",
    ['{"a": 1e999}', '{"a": [NaN]}', "{} /* open", "/* " * 100_000, '"' + '\\"' * 100_000],
    ids=lambda text: text[:12],
)
def test_settings_that_would_not_be_json_afterwards_are_refused(text):
    with pytest.raises(UsageError, match="Correct it first"):
        with_hooks(Path(GEMINI.project_file), text, {GEMINI.session_end: True})


@pytest.mark.parametrize(
    ("hook", "codes"),
    [("session-end", {0}), ("stop", {0}), ("pre-push", {0, 2}), ("answerer", {0, 2})],
)
def test_a_hook_ends_with_one_of_its_hosts_codes(tmp_path, monkeypatch, hook, codes):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(session_end, "_start_worker", lambda: None)
    event = {"cwd": str(tmp_path), "session_id": "one", "transcript_path": "log.jsonl"}
    event |= {"agent_type": "skillmend:worker", "agent_id": "a", "tool_name": "Bash"}
    for text in damaged(event | {"tool_input": {"command": "git push"}}, 40):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
        assert run_hook(hook, []) in codes


def test_an_answer_is_read_as_it_was_written_or_refused():
    for text in damaged(task().model_dump()):
        with suppress(InvalidAnswer):
            assert read_reply(text, type(task()), 0).answer.request == json.loads(text)["request"]


@pytest.mark.parametrize(("start", "run"), [("", "`"), ("```", "a"), ("~~~", "json")])
def test_a_fence_that_is_never_closed_is_left_as_it_is(start, run):
    text = f"{start}{run * 200_000}."
    assert unfenced(text) == text


def test_a_tasks_record_takes_the_step_or_the_task_is_over(tmp_path):
    TaskFolder(tmp_path).home.mkdir()
    record, page = TaskState(root=tmp_path, command="", briefing="", replies=[]), tmp_path / "t.md"
    for text in damaged(record.model_dump(mode="json")):
        page.with_suffix(".run").write_text(text)
        with suppress(UsageError):
            take_step(page, "Finished.", to_user=True)
            assert "Finished." in page.with_suffix(".run").read_text()


def test_a_damaged_record_of_a_run_hides_no_other(repo):
    record = RunRecord(repository=repo.root, exit_code=0, errors=[], verb="run", tokens=7)
    rows = damaged(record.model_dump(mode="json") | {"version": 1})
    (cache_folder("runs") / "runs.jsonl").write_text("\n".join(rows))
    record.save()
    assert nights(repo)[0] == record


def run_row(repo, **changes):
    record = RunRecord(repository=repo.root, exit_code=0, errors=[], verb="run")
    return json.dumps({"version": 1} | record.model_dump(mode="json") | changes)


def status_with(repo, saved):
    write(cache_folder("runs"), {"runs.jsonl": saved})
    return skillmend("status", "--json", cwd=repo.root)


@pytest.mark.parametrize("end", ["\r", "\r\n", "\n\n"])
def test_run_records_as_people_save_them_and_as_a_kill_leaves_them(repo, end):
    row = run_row(repo)
    done = status_with(repo, "\ufeff" + end.join([row, row[:5], row[:50], row]))
    assert (done.returncode, len(done.json["runs"])) == (0, 2)


@pytest.mark.parametrize(
    "damage",
    [
        lambda repo: f"[{run_row(repo)}]",
        lambda repo: json.dumps(json.loads(run_row(repo)), indent=2),
        lambda repo: run_row(repo).encode("utf-16").decode("latin-1"),
        lambda _: "[" * 100_000,
        lambda repo: run_row(repo, time="0001-01-01T00:00:00+14:00"),
        lambda repo: run_row(repo, time="9999-12-31T23:59:59-14:00"),
        lambda repo: run_row(repo, cost_usd=float("nan")),
        lambda repo: run_row(repo, tokens="many"),
    ],
)
def test_status_names_run_records_that_it_cannot_read_and_shows_the_rest(repo, damage):
    done = status_with(repo, f"{damage(repo)}\n{run_row(repo)}")
    [error] = done.json["errors"]
    assert (done.returncode, len(done.json["runs"])) == (3, 1)
    assert "runs.jsonl" in error and "on line" in error


def test_a_pipe_in_place_of_the_run_records_is_named(repo):
    os.mkfifo(cache_folder("runs") / "runs.jsonl")
    done = skillmend("status", cwd=repo.root)
    assert done.returncode == 2 and "runs.jsonl" in done.stderr


@pytest.mark.parametrize(
    ("changes", "place"),
    [
        ({"skill": "a\0"}, "skill"),
        ({"tests": []}, "tests"),
        ({"tests": [{"replay": CLEAN_UP}]}, "tests"),
        ({"tests": [{"replay": CLEAN_UP, "wordings": {}}]}, "tests"),
    ],
)
def test_a_damaged_kept_test_is_named(repo, changes, place):
    origin = {"version": 2, "skill": "skills/deploy", "finding": "1", "uid": "a", "edits": []}
    entry = {"skillmend": origin | {"tests": [task().model_dump()]} | changes}
    write(repo.root, {".skillmend/evals/deploy.json": json.dumps({"evals": [entry]})})
    done = skillmend("eval", cwd=repo.root)
    assert done.returncode == 2 and "deploy.json" in done.stderr and f".{place}" in done.stderr


def test_half_a_character_in_a_skills_own_eval_is_named(repo):
    entry = {"prompt": "Ship \ud83d", "expectations": ["It ships."]}
    write(repo.root, {"skills/deploy/evals/evals.json": json.dumps([entry])})
    done = skillmend("eval", cwd=repo.root)
    assert done.returncode == 3 and "It cannot be read" in done.stdout
