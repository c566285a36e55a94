"""The REST calls under /repos/OWNER/NAME, with GitHub's refusals."""

import re
from fnmatch import fnmatch
from urllib.parse import unquote

from tests.support.github.call import NOT_FOUND
from tests.support.github.state import now
from tests.support.github.wire import Reply, error, invalid

ROUTES = {}
_LEGACY_ROLES = {"maintain": "write", "triage": "read"}


def route(line):
    return lambda function: ROUTES.setdefault(re.compile(line.replace("#", r"(\d+)")), function)


@route("GET ")
def repository(call):
    # An app's token is told that it has no rights, whatever it has.
    person = not call.token.is_app
    admin = call.repo.role(call.token.login) == "admin"
    rights = {"admin": admin, "push": person and call.may_push, "pull": person}
    return call.shapes.repository() | {"permissions": rights}


@route("GET /collaborators")
def collaborators(call):
    """An app is not shown the organisation's members."""
    if not call.may_push:
        raise error(403, "Must have push access to view repository collaborators.")
    shown = [
        login
        for login in call.repo.roles
        if not call.token.is_app or login not in call.repo.members
    ]
    if call.request.query.get("permission") == "push":
        shown = list(filter(call.repo.may_push, shown))

    def shape(login):
        rights = {"admin": False, "pull": True, "push": call.repo.may_push(login)}
        return call.shapes.user(login) | {"permissions": rights}

    return call.page(shown, shape)


@route("GET /collaborators/([^/]+)/permission")
def permission(call, login):
    if not call.may_push:
        raise error(403, "Must have push access to view collaborator permission.")
    if login == "ghost" or login.startswith("deleted"):
        raise error(404, f"{login} is not a user")
    role = call.repo.role(login)
    legacy = _LEGACY_ROLES.get(role, role)
    return {"permission": legacy, "role_name": role, "user": call.shapes.user(login)}


@route("GET /actions/permissions/workflow")
def workflow_permissions(call):
    if call.repo.role(call.token.login) != "admin":
        raise error(403, "Must have admin rights to Repository.")
    return {
        "default_workflow_permissions": "read",
        "can_approve_pull_request_reviews": call.repo.actions_may_open_pulls,
    }


@route("GET /rules/branches/([^/]+)")
def branch_rules(call, branch):
    signed = any(fnmatch(unquote(branch), pattern) for pattern in call.repo.signed_by_rule)
    return [{"type": "deletion"}] + [{"type": "required_signatures"}] * signed


@route("GET /branches/([^/]+)/protection/required_signatures")
def required_signatures(call, branch):
    if call.repo.role(call.token.login) != "admin":
        raise error(*NOT_FOUND)
    if unquote(branch) not in call.repo.signed_by_protection:
        raise error(404, "Branch not protected")
    return {"enabled": True}


@route("GET /labels")
def labels(call):
    call.need("issues", "pull_requests")
    return call.page(list(call.repo.labels.values()), call.shapes.label)


@route("POST /labels")
def create_label(call):
    call.need("issues", "pull_requests")
    fields = call.fields()
    if not call.may_push:
        raise error(*NOT_FOUND)
    if fields["name"].lower() in call.repo.labels:
        raise invalid(field="name", code="already_exists")
    if len(fields.get("description", "")) > 100:
        raise invalid(field="description", code="custom", message="description is too long")
    call.repo.labels[fields["name"].lower()] = fields["name"]
    return Reply(201, call.shapes.label(fields["name"]))


@route("GET /issues")
def issues(call):
    call.need("issues")
    threads = [t for t in call.repo.threads.values() if t.branch or call.repo.has_issues]
    if creator := call.request.query.get("creator"):
        threads = [thread for thread in threads if thread.author == creator]
    return call.cursor_page(call.select(threads), call.shapes.issue)


@route("POST /issues")
def create_issue(call):
    call.need("issues")
    if not call.repo.has_issues:
        raise error(410, "Issues has been disabled in this repository.")
    fields = call.fields()
    body, names = fields.get("body", ""), fields.get("labels", ())
    issue = call.repo.add_issue(fields["title"], body, call.token.login, names)
    return Reply(201, call.shapes.issue(issue))


@route("GET /issues/#")
def issue(call, number):
    return call.shapes.issue(call.thread(number))


@route("PATCH /issues/#")
def edit_issue(call, number):
    return call.shapes.issue(_edit(call, call.thread(number)))


@route("GET /issues/#/events")
def events(call, number):
    happened = call.thread(number).events
    return call.page(happened, lambda e: {"event": e[0], "actor": call.shapes.user(e[1])})


@route("GET /issues/#/comments")
def thread_comments(call, number):
    thread = call.thread(number)
    return call.page(thread.comments, lambda note: call.shapes.comment(thread, note))


@route("POST /issues/#/comments")
def add_comment(call, number):
    thread, body = call.thread(number), call.fields()["body"]
    if thread.locked and not call.may_push:
        raise error(403, "Unable to create comment because issue is locked.")
    if not body.strip():
        raise invalid(field="data", code="unprocessable", message="Body cannot be blank")
    note = call.repo.add_note(thread, "comments", call.token.login, body)
    return Reply(201, call.shapes.comment(thread, note))


@route("GET /issues/comments")
def all_comments(call):
    call.need("issues", "pull_requests")
    since = call.request.query.get("since", "")
    pairs = [(t, n) for t, n in _comments(call) if (n.edited or n.created) >= since]
    pairs.sort(key=lambda pair: pair[1].id, reverse=call.request.query.get("direction") == "desc")
    return call.page(pairs, lambda pair: call.shapes.comment(*pair))


@route("PATCH /issues/comments/#")
def edit_comment(call, wanted):
    thread, note = _own_comment(call, wanted)
    note.body, note.edited = call.fields()["body"], now()
    return call.shapes.comment(thread, note)


@route("DELETE /issues/comments/#")
def delete_comment(call, wanted):
    thread, note = _own_comment(call, wanted)
    thread.comments.remove(note)
    return Reply(204)


@route("GET /pulls")
def pulls(call):
    call.need("pull_requests")
    found = [thread for thread in call.repo.threads.values() if thread.branch]
    owner, _, branch = call.request.query.get("head", "").partition(":")
    # A filter with no owner is ignored.
    if branch:
        ours = call.repo.name.split("/")[0]
        found = [p for p in found if (p.author if p.fork else ours, p.branch) == (owner, branch)]
    return call.page(call.select(found), call.shapes.pull)


@route("POST /pulls")
def create_pull(call):
    call.need("pull_requests")
    repo, login, fields = call.repo, call.token.login, call.fields()
    branch, base = fields["head"].rpartition(":")[2], fields["base"]
    if login == "github-actions[bot]" and not repo.actions_may_open_pulls:
        raise error(403, "GitHub Actions is not permitted to create or approve pull requests.")
    if not call.may_push:
        raise invalid(code="custom", message="must be a collaborator")
    for name, ref in (("head", branch), ("base", base)):
        if not repo.tip(ref):
            raise invalid(field=name, code="invalid")
    same = (t for t in repo.threads.values() if (t.branch, t.base, t.fork) == (branch, base, False))
    if any(pull.state == "open" for pull in same):
        raise invalid(code="custom", message=f"A pull request already exists for {branch}.")
    if repo.git.is_ancestor(branch, base):
        raise invalid(code="custom", message=f"No commits between {base} and {branch}")
    pull = repo.add_pull(
        fields["title"], fields.get("body", ""), login, branch, repo.tip(branch), base
    )
    return Reply(201, call.shapes.pull(pull))


@route("GET /pulls/#")
def pull(call, number):
    return call.shapes.pull(call.thread(number, pull=True))


@route("PATCH /pulls/#")
def edit_pull(call, number):
    return call.shapes.pull(_edit(call, call.thread(number, pull=True)))


@route("GET /pulls/#/reviews")
def reviews(call, number):
    return call.page(call.thread(number, pull=True).reviews, call.shapes.review)


@route("GET /pulls/#/comments")
def line_comments(call, number):
    return call.page(call.thread(number, pull=True).lines, call.shapes.line)


def _comments(call):
    return ((thread, note) for thread in call.repo.threads.values() for note in thread.comments)


def _own_comment(call, wanted):
    for thread, note in _comments(call):
        if note.id == int(wanted):
            call.thread(thread.number)
            call.need_to_own(note)
            return thread, note
    raise error(*NOT_FOUND)


def _edit(call, thread):
    call.need_to_own(thread)
    fields = call.fields()
    if unknown := fields.keys() - {"title", "body", "state", "state_reason"}:
        raise NotImplementedError(f"The stand-in cannot edit {unknown}")
    if thread.merged_at and "state" in fields:
        raise invalid(field="state", code="custom", message="state cannot be changed")
    thread.title = fields.get("title", thread.title).strip()
    thread.body = fields.get("body", thread.body)
    if "state" in fields:
        thread.set_state(fields["state"], call.token.login, fields.get("state_reason"))
    return thread
