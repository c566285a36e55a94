"""The stand-in: repositories, tokens, a log of requests, faults and hooks.

server.inject(BAD_GATEWAY, on="POST .*/issues$", after=True)  # It lands, then answers 502.
server.inject(DROPPED, on=WRITE, skip=2)                      # The third write never arrives.
server.after_write = lambda request: child.kill()             # Before the client hears back.
assert server.sent(WRITE) == []
"""

import re
import secrets
from base64 import b64decode
from dataclasses import dataclass
from threading import RLock

from skillmend_core.system.git import Git
from tests.support.github import openapi
from tests.support.github.call import NOT_FOUND, Call
from tests.support.github.git_http import serve_git
from tests.support.github.routes import ROUTES
from tests.support.github.shapes import Shapes
from tests.support.github.state import Repository, Token
from tests.support.github.transport import Listener
from tests.support.github.wire import WRITE, Reply, error

_API = re.compile(r"/api/v3/(?:repos/([^/]+/[^/]+)|repositories/(\d+))(.*)")
_GIT = re.compile(r"/([^/]+/[^/]+)\.git(/.*)")
_PROXIED = re.compile(r"/git/([^/]+/[^/]+)(/.*)")


@dataclass
class _Fault:
    reply: Reply
    on: str
    after: bool
    skip: int
    times: float


class StandIn:
    def __init__(self, folder):
        self.repositories, self.tokens, self.requests, self.faults = {}, {}, [], []
        # Requests that GitHub's description forbids, and the stand-in's own crashes.
        self.violations = []
        self.before_read = self.before_write = self.after_write = lambda request: None
        self.lock = RLock()
        self._folder = folder
        self._listener = Listener(self._answer, self.violations)
        self.origin = f"http://127.0.0.1:{self._listener.server_port}"
        self.api_url = f"{self.origin}/api/v3"

    def close(self):
        self._listener.shutdown()
        self._listener.server_close()

    def add_repository(self, name, **fields):
        git = Git(self._folder / f"{name}.git")
        git.root.mkdir(parents=True)
        repo = Repository(len(self.repositories) + 1, name, git, self.repositories, **fields)
        git.run("init", "-q", "--bare", "--template=", "-b", repo.default_branch)
        git.run("config", "receive.hideRefs", "refs/pull")
        self.repositories[name.lower()] = repo
        return repo

    def rename(self, repo, name):
        """The old name goes on as a redirect."""
        repo.name, self.repositories[name.lower()] = name, repo

    def add_token(self, login, **fields):
        token = Token(login, **fields)
        secret = f"gh{'s' if token.is_app else 'p'}_{secrets.token_hex(18)}"
        self.tokens[secret] = token
        return secret

    def inject(self, reply, on=WRITE, *, after=False, skip=0, times=1):
        """Answer with `reply` in place of the real answer, or `after` the request took effect."""
        self.faults.append(_Fault(reply, on, after, skip, times))

    def refuse_pushes(self, repo, refuse=True):
        """As a branch rule does."""
        hook = repo.git.root / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        script = "echo 'GH013: Repository rule violations found' >&2; exit 1" if refuse else ""
        hook.write_text(f"#!/bin/sh\n{script}\n")
        hook.chmod(0o755)

    def sent(self, pattern=""):
        """The requests whose "METHOD path" matches, git's among them."""
        return [request for request in self.requests if re.search(pattern, request.line)]

    def _answer(self, request):
        writing = re.search(WRITE, request.line)
        with self.lock:
            self.requests.append(request)
            fault = self._fault_for(request)
        (self.before_write if writing else self.before_read)(request)
        if not fault or fault.after:
            try:
                with self.lock:
                    reply = self._dispatch(request)
            except Reply as refusal:
                reply = refusal
            if writing:
                self.after_write(request)
        reply = fault.reply if fault else reply
        request.status = reply.status
        return reply

    def _fault_for(self, request):
        for fault in self.faults:
            if fault.times and re.search(fault.on, request.line):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    return fault
        return None

    def _dispatch(self, request):
        token = self._token(request)
        if proxied := _PROXIED.fullmatch(request.path):
            return self._routine_proxy(request, token, *proxied.groups())
        if git := _GIT.fullmatch(request.path):
            return serve_git(request, token, self._visible(git[1], token), git[2])
        if not token:
            raise error(401, "Bad credentials")
        body = (
            self._user(token) if request.line == "GET /api/v3/user" else self._call(request, token)
        )
        reply = body if isinstance(body, Reply) else Reply(200, body)
        if token.scopes is not None:
            reply.headers["X-OAuth-Scopes"] = token.scopes
        return reply

    def _routine_proxy(self, request, token, name, rest):
        """A Claude Code Routine's git proxy has its own credentials, for branches below claude/."""
        if token:
            raise self._violation(request, "the token was sent to the proxy")
        if re.search(rb"[0-9a-f]{40} refs/heads/(?!claude/)", request.data):
            return Reply(403)
        return serve_git(request, Token("claude[bot]"), self.repositories[name.lower()], rest)

    def _token(self, request):
        scheme, _, secret = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "basic":
            secret = b64decode(secret).decode().partition(":")[2]
        return self.tokens.get(secret)

    def _user(self, token):
        if token.is_app:
            raise error(403, "Resource not accessible by integration")
        return Shapes(self.origin, None).user(token.login)

    def _visible(self, name, token):
        """A private repository does not exist for those who may not see it."""
        repo = self.repositories.get(name.lower())
        if not repo or (token and not token.is_app and repo.role(token.login) == "none"):
            raise error(*NOT_FOUND)
        scopes = token and token.scopes
        if repo.private and scopes is not None and "repo" not in scopes.split(", "):
            raise error(*NOT_FOUND)
        return repo

    def _call(self, request, token):
        if not (found := _API.fullmatch(request.path)):
            raise self._violation(request, "the stand-in has no such route")
        name, number, rest = found.groups()
        name = name or next(r.name for r in self.repositories.values() if r.id == int(number))
        self._validate(request, f"/repos/{name}{rest}", linked=bool(number))
        repo = self._visible(name, token)
        if name.lower() != repo.name.lower():
            moved = f"{self.api_url}/repositories/{repo.id}{rest}"
            raise error(301 if request.method == "GET" else 307, "Moved", location=moved)
        call = Call(request, token, repo, Shapes(self.origin, repo), rest)
        for pattern, handler in ROUTES.items():
            if match := pattern.fullmatch(f"{request.method} {rest}"):
                return handler(call, *match.groups())
        raise self._violation(request, "the stand-in has no such route")

    def _validate(self, request, path, linked):
        # GitHub's own links carry a cursor that its description does not list.
        query = {k: v for k, v in request.query.items() if not (linked and k == "after")}
        if not openapi.DESCRIPTION.exists():
            return
        if faults := openapi.violations(request.method, path, query, request.json):
            raise self._violation(request, "; ".join(faults))

    def _violation(self, request, why):
        self.violations.append(f"{request.line}: {why}")
        return error(400, why)
