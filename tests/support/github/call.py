"""One request to a repository: who sent it, what they may do, and GitHub's paging."""

from dataclasses import dataclass
from math import ceil
from urllib.parse import urlencode

from tests.support.github.shapes import Shapes
from tests.support.github.state import Repository, Token
from tests.support.github.wire import Reply, Request, error, invalid

NOT_FOUND = (404, "Not Found")
LIMITS = {"title": 256, "body": 65_536}


@dataclass
class Call:
    request: Request
    token: Token
    repo: Repository
    shapes: Shapes
    # The path after the repository's name.
    rest: str

    @property
    def may_push(self):
        return self.repo.may_push(self.token.login)

    def need(self, *rights):
        """Any one of these. Nothing is needed to read a public repository."""
        writing = self.request.method != "GET"
        held = self.token.writes if writing else self.token.reads
        if not set(rights) & set(held) and (writing or self.repo.private):
            kind = "integration" if self.token.is_app else "personal access token"
            raise error(403, f"Resource not accessible by {kind}")
        if writing and self.repo.archived:
            raise error(403, "Repository was archived so is read-only.")

    def thread(self, number, pull=False):
        thread = self.repo.threads.get(int(number))
        if not thread or (pull and not thread.branch):
            raise error(*NOT_FOUND)
        self.need("pull_requests" if thread.branch else "issues")
        return thread

    def need_to_own(self, thing):
        if thing.author != self.token.login and not self.may_push:
            raise error(403, "Must have admin rights to Repository.")

    def fields(self):
        fields = self.request.json
        for name, limit in LIMITS.items():
            if len(fields.get(name) or "") > limit:
                message = f"{name} is too long (maximum is {limit} characters)"
                raise invalid(field=name, code="custom", message=message)
        if not fields.get("title", "absent").strip():
            raise invalid(field="title", code="missing_field")
        return fields

    def select(self, threads):
        query = self.request.query
        state = query.get("state", "open")
        chosen = [thread for thread in threads if state in ("all", thread.state)]
        return chosen if query.get("direction") == "asc" else chosen[::-1]

    def page(self, items, shape):
        size, page = self._size, int(self.request.query.get("page", 1))
        last = ceil(len(items) / size)
        links = {"next": {"page": page + 1}, "last": {"page": last}} if page < last else {}
        return self._listing(map(shape, items[(page - 1) * size : page * size]), links)

    def cursor_page(self, threads, shape):
        """Issues are paged by a cursor, so no link tells how many pages there are."""
        query = self.request.query
        if "after" in query:
            sign = 1 if query.get("direction") == "asc" else -1
            threads = [t for t in threads if sign * (t.number - int(query["after"])) > 0]
        elif int(query.get("page", 1)) > 1:
            raise error(422, "Pagination with the page parameter is not supported")
        shown = threads[: self._size]
        links = {"next": {"after": shown[-1].number}} if len(threads) > len(shown) else {}
        return self._listing(map(shape, shown), links)

    @property
    def _size(self):
        return min(int(self.request.query.get("per_page", 30)), 100)

    def _listing(self, items, links):
        url = f"{self.shapes.origin}/api/v3/repositories/{self.repo.id}{self.rest}"
        header = ", ".join(
            f'<{url}?{urlencode(self.request.query | query)}>; rel="{name}"'
            for name, query in links.items()
        )
        return Reply(200, list(items), {"Link": header} if header else {})
