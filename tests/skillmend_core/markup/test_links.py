import pytest

from skillmend_core.markup.links import dead_links
from tests.support.repos import write
from tests.support.skills import make_skill, skill_text

FILES = {"references/my guide.md": "", "references/api.md": "[up](../SKILL.md) [x](scripts/a.sh)"}


def dead(root, body, files=None):
    skill = make_skill(root, skill_text(body), FILES | {"scripts/a.sh": ""} | (files or {}))
    return [(link.file, link.line, link.destination, link.moved_to) for link in dead_links(skill)]


@pytest.mark.parametrize(
    "body",
    [
        "[a](references/api.md#part) [b](./references/) [c](references/my%20guide.md)",
        "[a](<references/my guide.md> 'title') [b](${CLAUDE_SKILL_DIR}/references/api.md)",
        "[a](https://example.com/x.md) [b](#part) [c](mailto:a@example.com) [d](url)",
        "[a](references/<name>.md) [b]({dir}/x.md) [c](path/to/x.md) `references/*.md`",
        "```\n[a](gone.md)\n```\n`[a](gone.md)`\n\n<!-- [a](gone.md) -->",
        "[a](docs/root.md)",
        "Save the result to `references/out.md`, then read `references/out.md`.",
        "See `other`'s `references/theirs.md`.",
        "Edit `assets/logo.png` in the project.",
    ],
)
def test_not_dead(tmp_path, body):
    write(tmp_path, {"docs/root.md": "", "skills/other/references/theirs.md": ""})
    assert dead(tmp_path, body) == []


@pytest.mark.parametrize(
    ("body", "target", "moved_to"),
    [
        ("[a](gone.md)", "gone.md", None),
        ("![a](img/gone.png)", "img/gone.png", None),
        ("[a](./api.md#part)", "./api.md#part", "./references/api.md#part"),
        ("[a]({baseDir}/api.md)", "{baseDir}/api.md", "{baseDir}/references/api.md"),
        ("[a](references\\api.md)", "references\\api.md", "references/api.md"),
        ("[a][x]\n\n[x]: old/api.md", "old/api.md", "references/api.md"),
        ("Read `reference/api.md`.", "reference/api.md", "references/api.md"),
        ("[a](../other/api.md)", "../other/api.md", None),
    ],
)
def test_dead(tmp_path, body, target, moved_to):
    assert dead(tmp_path, body) == [("SKILL.md", 5, target, moved_to)]


def test_two_files_of_one_name_are_no_guide(tmp_path):
    assert dead(tmp_path, "[a](api.md)", {"other/api.md": ""})[0][3] is None


def test_a_template_may_link_to_where_it_will_be(tmp_path):
    assert dead(tmp_path, "", {"templates/issue.md": "[a](../../docs/plan.md)"}) == []
