"""What the token may do, as far as GitHub tells without a write."""

from collections.abc import Callable
from dataclasses import dataclass

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import Check
from skillmend_core.forge.github.api import LET_ACTIONS_PROPOSE, Api, Refused
from skillmend_core.forge.github.known import Known
from skillmend_core.forge.github.remote import Remote
from skillmend_core.forge.rules import attempt


@dataclass(frozen=True)
class Rights:
    api: Api
    known: Known
    remote: Callable[[], Remote]
    skills: str
    issues: str

    def checks(self) -> list[Check]:
        token = attempt("token", self._token)
        if not token.ok:
            return [token]
        return [
            token,
            attempt("push", self._push),
            self._writes(attempt("issues", self._issues), self.issues),
            self._writes(attempt("pull requests", self._pulls), self.skills),
            self._actions(),
        ]

    def _token(self) -> str:
        login = self.known.login() or "an app, such as GitHub Actions"
        for name in (self.skills, self.issues):
            self.known.repository(name)
        return f"It acts as {login}."

    def _push(self) -> str:
        self.remote().require_push()
        return f"It may push to {self.skills}."

    def _issues(self) -> str:
        self.known.require_issues(self.issues)
        listing = self.known.repository(self.issues).get_issues()
        self.api.call("list the issues", lambda: listing.get_page(0))
        return self._role(self.issues)

    def _pulls(self) -> str:
        listing = self.known.repository(self.skills).get_pulls()
        self.api.call("list the pull requests", lambda: listing.get_page(0))
        return self._role(self.skills)

    def _role(self, name: str) -> str:
        if self.known.repository(name).archived:
            raise SkillmendError(f"{name} is archived. Unarchive it.")
        if self.known.only_reads(name):
            raise SkillmendError(
                f"{self.known.login()} may only read {name}, which is enough to report findings. "
                "To triage them, ask for write access."
            )
        return f"It may read and write them in {name}."

    def _writes(self, read: Check, name: str) -> Check:
        """Only a classic token's scopes are told. Others' rights show when a write is refused."""
        scopes = str(self.known.repository(name).raw_headers.get("x-oauth-scopes", ""))
        if not read.ok or {"repo", "public_repo"} & set(scopes.split(", ")):
            return read
        if scopes:
            return Check(read.name, False, "The token has no `repo` scope. Add it.")
        detail = f"It may read them in {name}. See that it also has write access to {read.name}."
        return Check(read.name, None, detail)

    def _actions(self) -> Check:
        """Advice, never a failure: the night may run elsewhere, or with another token."""
        url = f"{self.known.repository(self.skills).url}/actions/permissions/workflow"
        send = self.api.client.requester.requestJsonAndCheck
        try:
            _, data = self.api.call("read the Actions settings", lambda: send("GET", url))
            found = "With Actions' own token, pull requests are refused."
        except Refused:
            data, found = {}, "Only an admin can see whether Actions may open pull requests."
        except SkillmendError as error:
            return Check("actions", None, str(error))
        if data.get("can_approve_pull_request_reviews"):
            return Check("actions", True, "Actions may open pull requests.")
        return Check("actions", None, f"{found} For a night there: {LET_ACTIONS_PROPOSE}")
