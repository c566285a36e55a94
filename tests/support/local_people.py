"""People on the local forge, who edit its files as docs/forges.md tells them to."""

import json
import re

import pytest

from skillmend_core.forge.local.page import read
from tests.support.people import MAINTAINER, STRANGER, People, Seen
from tests.support.repos import commit


class LocalPeople(People):
    kind = "local"

    def __init__(self, git):
        super().__init__(git, git)

    def configure(self, toml):
        """Commit skillmend.toml to the default branch."""
        commit(self.git, {"skillmend.toml": toml}, "Set up skillmend")

    def threads(self):
        pages = sorted((int(path.stem), read(path)) for path in self._paths())
        return [
            Seen(n, p.header.title, p.body, p.header.state, p.header.branch, _bodies(p))
            for n, p in pages
        ]

    def file_issue(self, title, body, labels=(), by=MAINTAINER):
        return self._add("issues", body, title=title, labels=list(labels), author=_known(by))

    def open_pull_request(self, branch, files, title="A change", body="", by=MAINTAINER):
        self.push(branch, files, title)
        return self._add("pulls", body, title=title, branch=branch, author=_known(by))

    def edit_issue(self, number, body):
        self._replace(number, r"(?s)(?<=\n---\n).*?(?=\n## Comment|\Z)", f"\n{body}\n")

    def comment(self, number, body, by=MAINTAINER):
        self._replace(number, r"\n*\Z", f"\n\n## Comment by {_known(by)}\n\n{body}\n")
        return read(self.path(number)).comments[-1].id

    def review(self, number, body, path=None, by=MAINTAINER):
        """A review here is a comment."""
        self.comment(number, body, by)

    def edit_comment(self, number, comment, body):
        self._replace_comment(number, comment, f"## Comment {comment} by {{}}\n\n", body)

    def delete_comment(self, number, comment):
        self._replace_comment(number, comment, "", "")

    def close(self, number, reason="completed"):
        self._replace(number, r"(?m)^state: .*", f"state: {reason}")

    def reopen(self, number, by=MAINTAINER):
        _known(by)
        self.close(number, "open")

    def decline(self, number, delete_branch=False):
        if delete_branch:
            self.delete_branch(self.see(number).branch)
        else:
            self.close(number, "closed")

    def path(self, number):
        return next(path for path in self._paths() if int(path.stem) == number)

    def _paths(self):
        return self.git.state_folder.glob("*/[0-9]*.md")

    def _add(self, kind, body, **fields):
        number = max((int(path.stem) for path in self._paths()), default=0) + 1
        header = "".join(
            f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items()
        )
        path = self.git.state_folder / kind / f"{number}.md"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"---\nstate: open\n{header}---\n\n{body}\n", encoding="utf-8")
        return number

    def _replace(self, number, pattern, new):
        path = self.path(number)
        text = re.sub(pattern, lambda _: new, path.read_text(encoding="utf-8"), count=1)
        path.write_text(text, encoding="utf-8")

    def _replace_comment(self, number, comment, heading, body):
        path = self.path(number)
        top, *parts = re.split(r"(?m)^(?=## Comment)", path.read_text(encoding="utf-8"))
        index, old = next((i, c) for i, c in enumerate(read(path).comments) if c.id == comment)
        parts[index] = heading and f"{heading.format(old.author)}{body}\n\n"
        path.write_text("".join([top, *parts]), encoding="utf-8")

    def _move(self, branch, new):
        if self.git.query("symbolic-ref", "--short", "HEAD") == branch:
            self.git.run("merge", "--ff-only", new)
        else:
            super()._move(branch, new)


def _known(login):
    if login == STRANGER:
        pytest.skip("The local forge has no strangers.")
    return login


def _bodies(page):
    return [comment.body for comment in page.comments]
