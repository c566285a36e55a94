"""Requests, replies and the faults that can stand in for a reply."""

import json
import time
from dataclasses import dataclass, field

# Patterns over "METHOD path", for `StandIn.inject` and `StandIn.sent`.
WRITE = r"^(POST|PATCH|PUT|DELETE) (?!.*git-upload-pack$)"
PUSH = r"^POST .*git-receive-pack$"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict = field(repr=False)
    data: bytes = field(repr=False)
    status: int = 0

    @property
    def line(self):
        return f"{self.method} {self.path}"

    @property
    def json(self):
        return json.loads(self.data) if self.data else None


@dataclass
class Reply(Exception):
    """Bytes are sent as they are, and anything else as JSON."""

    status: int
    body: object = b""
    headers: dict = field(default_factory=dict)


def error(status, message, *details, **headers):
    body = {"message": message, "status": str(status)} | ({"errors": details} if details else {})
    return Reply(status, body, {name.replace("_", "-"): value for name, value in headers.items()})


def invalid(**detail):
    return error(422, "Validation Failed", detail)


def rate_limit(seconds=0, status=403):
    """The secondary limit, which says how long to wait."""
    return error(status, "You have exceeded a secondary rate limit.", retry_after=str(seconds))


def quota_used_up(seconds):
    """The hourly limit, which says when it ends."""
    reset = str(int(time.time() + seconds))
    return error(403, "API rate limit exceeded", x_ratelimit_remaining="0", x_ratelimit_reset=reset)


BAD_GATEWAY = Reply(502, b"<html>Unicorn!</html>", {"Content-Type": "text/html"})
LOGIN_PAGE = Reply(200, b"<html>Sign in to this network</html>", {"Content-Type": "text/html"})
CUT_OFF = Reply(200, b'{"id": 1, "tit')
# The connection closes with no answer: what a timeout is to the client, without the wait.
DROPPED = Reply(0)
# No answer, until the client gives up.
TIMEOUT = Reply(-1)
