"""The stand-in itself, held to GitHub's description."""

import pytest
import requests

from tests.support.github import openapi
from tests.support.people import MAINTAINER

pytest_plugins = "tests.support.forges"
described = pytest.mark.skipif(
    not openapi.DESCRIPTION.exists(), reason="GitHub's OpenAPI description is not in .tools"
)


def send(github, method, path, **arguments):
    url, headers = f"{github.server.api_url}{path}", {"Authorization": f"token {github.token}"}
    return requests.request(method, url, headers=headers, timeout=30, **arguments)


@described
@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "/issues?state=merged", None),
        ("GET", "/issues?label=a", None),
        ("GET", "/issue", None),
        ("POST", "/issues", {"body": "No title"}),
        ("POST", "/issues", {"title": "a", "label": "b"}),
        ("PATCH", "/issues/1", {"state_reason": "rejected"}),
    ],
)
def test_a_request_outside_the_description_is_caught(github, method, path, body):
    assert send(github, method, f"/repos/acme/skills{path}", json=body).status_code == 400
    assert path.partition("?")[0] in github.server.violations.pop()


@described
def test_every_field_in_an_answer_is_one_of_githubs(github):
    github.act_as(MAINTAINER)
    github.comment(github.file_issue("Title", "", ["bug"]), "Hello")
    github.review(github.open_pull_request("topic", {"a.md": "a"}), "Why?", "a.md")
    ends = "/labels /issues /issues/1 /issues/comments /pulls /pulls/2 /pulls/2/reviews"
    ends += " /pulls/2/comments /collaborators /collaborators/a/permission"
    for end in ("", "/actions/permissions/workflow", *ends.split()):
        path = f"/repos/acme/skills{end}"
        answer = send(github, "GET", path).json()
        reply = openapi.resolve(openapi.operation("GET", path)["responses"]["200"])
        schema = openapi.resolve(reply["content"]["application/json"]["schema"])
        wrong = [e.message for e in openapi.errors(schema, answer) if e.validator != "required"]
        item = answer[0] if isinstance(answer, list) else answer
        fields = openapi.resolve(schema.get("items", schema))["properties"]
        assert (wrong, item.keys() - fields.keys()) == ([], set()), path


def test_a_keyword_closes_one_issue_and_only_on_the_default_branch(github):
    for _ in range(3):
        github.file_issue("Title", "Text")
    pull = github.open_pull_request("topic", {"a.md": "a"}, body="Fixes #1, #2")
    github.push("topic", {"b.md": "b"}, "Resolved: #3")
    assert {seen.state for seen in github.issues()} == {"open"}
    github.merge(pull, "rebase")
    assert [seen.state for seen in github.issues()] == ["completed", "open", "completed"]
