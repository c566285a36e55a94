"""Git over HTTP, through git's own server."""

import os
import subprocess
from email import message_from_bytes
from urllib.parse import urlencode

from tests.support.github.wire import Reply


def serve_git(request, token, repo, rest):
    pushing = "git-receive-pack" in (request.query.get("service"), rest[1:])
    if pushing and not (token and repo.may_push(token.login) and "contents" in token.writes):
        return _refusal(token, b"Write access to repository not granted.")
    if pushing and repo.archived:
        return _refusal(token, b"This repository was archived so it is read-only.")
    if repo.private and not (token and "contents" in token.reads):
        return _refusal(token, b"Repository not found.")
    env = {
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_HTTP_EXPORT_ALL": "1",
        "GIT_PROJECT_ROOT": str(repo.git.root),
        "GIT_PROTOCOL": request.headers.get("git-protocol", ""),
        "PATH_INFO": rest,
        "QUERY_STRING": urlencode(request.query),
        "REQUEST_METHOD": request.method,
        "REMOTE_USER": token.login if token else "",
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "CONTENT_LENGTH": str(len(request.data)),
        "HTTP_CONTENT_ENCODING": request.headers.get("content-encoding", ""),
    }
    done = subprocess.run(["git", "http-backend"], input=request.data, env=env, capture_output=True)
    head, _, body = done.stdout.partition(b"\r\n\r\n")
    headers = dict(message_from_bytes(head))
    if pushing and request.method == "POST":
        repo.after_push(token.login)
    return Reply(int(headers.pop("Status", "200")[:3]), body, headers)


def _refusal(token, text):
    challenge = {} if token else {"WWW-Authenticate": 'Basic realm="GitHub"'}
    return Reply(403 if token else 401, text, {"Content-Type": "text/plain", **challenge})
