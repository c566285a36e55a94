"""A whole night with a real proof, in which every source holds secrets and personal details."""

import pytest

from benchmarks.leak_samples import Values
from tests.gates.verify_diff.test_night import through_handoff
from tests.support.logs import ClaudeLog
from tests.support.repos import DEPLOY, write
from tests.support.sandbox import needs_sandbox
from tests.support.tasks import REGION, TaskWorld, script_for
from tests.support.world import SKILL
from tests.triage.test_publicity import adding

pytestmark = pytest.mark.slow

fill = Values(8).fill
PERSON = "Ilse Brandvold"


def planted(number):
    """A sentence, and the values in it."""
    values = [
        fill("ghp_{n36}"),
        fill("Heron-x7Q{d2}pL"),
        fill("{h32}"),
        fill(f"ilse{number}@{{firm}}.io"),
        fill("+1 415 86{d1} 23{d2}"),
        f"Walrus {'ABCDE'[number]}lpha",
    ]
    return "Use {}, password {}, appid {}. Mail {} or ring {} about {}.".format(*values), values


@needs_sandbox
def test_nothing_planted_reaches_a_model_or_is_published(github, home, tmp_path):
    sources = dict(zip(("log", "issue", "skill", "answer"), map(planted, range(4)), strict=True))
    said = {name: sentence for name, (sentence, _) in sources.items()}
    words = [values[-1] for _, values in sources.values()]
    write(home, {".config/skillmend/config.toml": f"private_words = {words}"})
    text = f"{DEPLOY}4. {said['skill']}\n"
    github.push("main", {SKILL: text})
    github.git.run("pull", "-q", str(github.store.root), "main")
    github.file_issue(
        "Trouble", REGION.issue.replace(REGION.description, f"{REGION.description} {said['issue']}")
    )
    log = ClaudeLog().user("Ship it").skill("deploy", github.git.root / "skills/deploy", text)
    log.bash("cat .env", said["log"]).say("Done.")
    log.user(f"No, that is wrong. You forgot {REGION.key}. {said['log']}")
    persons_own = github.threads()[0].body

    world, shown, roles = TaskWorld(rubric="It is in Europe."), [], set()
    world.PrivateDetails = lambda prompt: {"kinds": ["a person"] * (PERSON in prompt)}
    for role, field in (("Decision", "problem"), ("Draft", "title"), ("Tasks", "harm")):
        adding(world, role, field, f"{said['answer']} Ask {PERSON}.")

    def answer(prompt, schema):
        shown.append(prompt)
        roles.add(schema["title"])
        return world(prompt, schema)

    def act(page):
        shown.append(page)
        return script_for(page)

    done, _ = through_handoff(github.git, answer, "run", log.write(tmp_path / "a.jsonl"), act=act)

    assert done.returncode == 0, done.stdout
    [pull] = github.pulls()
    assert "**Proven.**" in pull.body and {"Findings", "Draft", "Tasks", "Grades"} <= roles
    written = [text for t in github.threads() for text in (t.title, t.body, *t.comments)]
    written.remove(persons_own)
    written += [github.store.run("log", "-p", "-U0", "--format=%B", f"main..{pull.branch}")]
    values = [value for _, values in sources.values() for value in values]
    assert [value for value in values if value in "\n".join(shown)] == []
    assert [value for value in (*values, PERSON) if value in "\n".join(written)] == []
