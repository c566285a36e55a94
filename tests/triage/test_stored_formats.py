"""What version 1 stored, letter for letter. These texts must stay readable: never edit them."""

from skillmend_core.issues.backlog import Trust, load_backlog
from skillmend_core.issues.markers import Notice, PullRequestHeader, read_marker
from skillmend_core.settings import Settings
from tests.support.repos import DEPLOY, skillmend, write
from tests.support.world import SKILL

ISSUE = (
    "---\nversion: 1\ntitle: 'deploy: Skips the tests'\nstate: open\nauthor: skillmend\n"
    "labels:\n- skillmend\n---\n\n"
    '<!-- skillmend:1 {"kind":"report","skill":"skills/deploy",'
    '"logs":{"0123456789abcdef":{"signals":{"correction":1}}}} -->\n'
    "### Finding 1\n**Target skill:** deploy\n**Category:** missing-branch\n"
    "**Description:** It skips the tests.\n**Suggested fix direction:** Run them.\n\n"
    "Findings: 1\n\n"
    "## Comment 1 by skillmend\n\n"
    '<!-- skillmend:1 {"kind":"sightings","finding":1,'
    '"logs":{"fedcba9876543210":{"signals":{"loop":2}}}} -->\nSeen again.\n\n'
    "## Comment 2 by skillmend\n\n"
    '<!-- skillmend:1 {"kind":"attempt","finding":1,"number":1,"status":"ready",'
    '"skill":"skills/deploy","grounds":{"text":"00112233445566aa","logs":2},"days":["2026-01-01"],'
    '"fix":{"title":"Run the tests","problem":"It skips the tests.","edits":[{"file":"SKILL.md",'
    '"old":"Deploy the current branch.","new":"Test \\u003cbranch\\u003e, then deploy."}],'
    '"evidence":{"kind":"proven","new":5,"plays":5},"verdicts":{"verify-diff":"passes"},'
    '"growth":1,"model":"claude","calls":22,"tokens":9000},"branch":"skillmend/deploy/fix-1"} -->\n'
    "**Accepted, and a fix is ready**.\n"
)
PROPOSAL = '<!-- skillmend:1 {"kind":"proposal","skill":"skills/deploy","digest":"ab"} -->\nText'
PULL = (
    "---\nversion: 1\ntitle: 'deploy: Run the tests'\nstate: open\nauthor: skillmend\n"
    f"branch: skillmend/deploy/fix-1\n---\n\n{PROPOSAL}\n"
)


def test_a_stored_fix_becomes_a_pull_request_with_no_model(local):
    write(local.git.state_folder, {"issues/1.md": "\ufeff" + ISSUE.replace("\n", "\r\n")})
    [case] = load_backlog(Trust(local.forge(), Settings()), []).findings
    assert case.signals == [("loop", 2), ("correction", 1)]

    assert skillmend("triage", cwd=local.git.root).returncode == 0

    [pull] = local.pulls()
    new = DEPLOY.replace("Deploy the current branch.", "Test <branch>, then deploy.")
    assert local.read(SKILL, pull.branch) == new
    assert "22 model calls, 9,000 tokens" in pull.body


def test_a_stored_pull_request_and_its_trailer_settle_the_issue(local):
    write(local.git.state_folder, {"issues/1.md": ISSUE, "pulls/2.md": PULL})
    message = "deploy: Run the tests\n\nEvidence: proven\nSkillmend-Fix: 1/1"
    local.push("skillmend/deploy/fix-1", {SKILL: f"{DEPLOY}Test.\n"}, message)
    local.merge(2)
    assert skillmend("triage", cwd=local.git.root).returncode == 0
    assert [seen.state for seen in local.threads()] == ["completed", "merged"]


def test_the_other_markers():
    notice = '<!-- skillmend:1 {"kind":"notice","key":"unreadable"} -->\nText'
    assert read_marker(notice, trusted=True) == Notice(key="unreadable")
    assert read_marker(PROPOSAL, trusted=True) == PullRequestHeader(
        skill="skills/deploy", digest="ab"
    )
    report = (
        '<!-- skillmend:1 {"kind":"report","skill":"skills/deploy",'
        '"fault":{"rule":"allowed-tools","file":"SKILL.md","subject":"Bash(gh run list *)"}} -->'
    )
    assert read_marker(report, trusted=True).fault.subject == "Bash(gh run list *)"
