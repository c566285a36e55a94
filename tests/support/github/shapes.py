"""The stored things as GitHub's JSON."""

from dataclasses import dataclass
from zlib import crc32

from tests.support.github.state import Repository


@dataclass
class Shapes:
    origin: str
    repo: Repository

    @property
    def api(self):
        return f"{self.origin}/api/v3/repos/{self.repo.name}"

    @property
    def web(self):
        return f"{self.origin}/{self.repo.name}"

    def user(self, login):
        return login and {
            "login": login,
            "id": crc32(login.encode()),
            "type": "Bot" if login.endswith("[bot]") else "User",
            "url": f"{self.origin}/api/v3/users/{login}",
        }

    def repository(self):
        owner, name = self.repo.name.split("/")
        return {
            "id": self.repo.id,
            "name": name,
            "full_name": self.repo.name,
            "owner": self.user(owner),
            "private": self.repo.private,
            "archived": self.repo.archived,
            "has_issues": self.repo.has_issues,
            "default_branch": self.repo.default_branch,
            "url": self.api,
            "html_url": self.web,
            "clone_url": f"{self.web}.git",
        }

    def label(self, name):
        return {"name": name, "color": "ededed", "url": f"{self.api}/labels/{name}"}

    def issue(self, thread):
        shape = self._thread(thread) | {
            "url": f"{self.api}/issues/{thread.number}",
            "state_reason": None if thread.branch else thread.reason,
            "comments": len(thread.comments),
        }
        link = {"url": f"{self.api}/pulls/{thread.number}", "merged_at": thread.merged_at}
        return shape | {"pull_request": link} if thread.branch else shape

    def pull(self, thread):
        """As in a listing, which has `merged_at` but not `merged`."""
        base = self.repository()
        head = base | {"id": 0, "full_name": f"{thread.author}/fork"} if thread.fork else base
        return self._thread(thread) | {
            "url": f"{self.api}/pulls/{thread.number}",
            "issue_url": f"{self.api}/issues/{thread.number}",
            "merged_at": thread.merged_at,
            "head": {"ref": thread.branch, "sha": thread.head, "repo": head},
            "base": {"ref": thread.base, "sha": self.repo.default_tip, "repo": base},
        }

    def comment(self, thread, note):
        return self._note(note) | {
            "url": f"{self.api}/issues/comments/{note.id}",
            "issue_url": f"{self.api}/issues/{thread.number}",
            "created_at": note.created,
            "updated_at": note.edited or note.created,
        }

    def review(self, note):
        pending = note.extra["state"] == "PENDING"
        return self._note(note) | ({} if pending else {"submitted_at": note.created})

    def line(self, note):
        url = f"{self.api}/pulls/comments/{note.id}"
        return self._note(note) | {"url": url, "created_at": note.created}

    def _note(self, note):
        return {"id": note.id, "user": self.user(note.author), "body": note.body, **note.extra}

    def _thread(self, thread):
        return {
            "id": self.repo.id * 100_000 + thread.number,
            "number": thread.number,
            "title": thread.title,
            "body": thread.body or None,
            "user": self.user(thread.author),
            # A private member of an organisation looks like anyone else.
            "author_association": "NONE",
            "state": thread.state,
            "locked": thread.locked,
            "labels": [self.label(name) for name in thread.labels],
            "created_at": thread.created,
            "html_url": f"{self.web}/{'pull' if thread.branch else 'issues'}/{thread.number}",
        }
