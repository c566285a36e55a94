import pytest

from tests.support.repos import DEPLOY
from tests.support.world import SKILL, World, night

UNINDENTED = DEPLOY.replace("Deploys the ", '"Deploys the\n').replace("or ship.", 'or ship."')


@pytest.mark.parametrize("broken", [UNINDENTED, f"\n{DEPLOY}"], ids=["quote", "late start"])
def test_a_repair_that_makes_a_skill_need_approval_says_so_first(local, broken):
    local.push("main", {SKILL: broken})
    night(local.git, World().model(), logs=[])
    [pull] = local.pulls()
    warning = pull.body.partition("###")[0]
    assert "need approval" in warning and "Skill(deploy)" in warning
