"""What the token may do, as far as GitHub tells without a write."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from skillmend_core.errors import SkillmendError
from skillmend_core.forge import OWN_PREFIX, SetupCheck
from skillmend_core.forge.github.api import LET_ACTIONS_PROPOSE, PAGE, GitHubApi, RequestRefused
from skillmend_core.forge.github.lookups import Lookups
from skillmend_core.forge.github.remote import EXEMPT_OUR_BRANCHES, Remote
from skillmend_core.forge.rules import attempt

_RUNS_WAIT = (
    "On a pull request made with Actions' own token, workflows wait until a maintainer approves "
    "them. To have them start at once, add the secret SKILLMEND_TOKEN."
)


@dataclass(frozen=True)
class Rights:
    api: GitHubApi
    lookups: Lookups
    remote: Callable[[], Remote]
    skills: str
    issues: str

    def checks(self) -> list[SetupCheck]:
        token = attempt("token", self._token)
        if not token.ok:
            return [token]
        return [
            token,
            attempt("push", self._push),
            self._writes(attempt("issues", self._issues), self.issues),
            self._writes(attempt("pull requests", self._pulls), self.skills),
            self._actions(),
            self._signatures(),
        ]

    def _token(self) -> str:
        login = self.lookups.login() or "an app, such as GitHub Actions"
        for name in (self.skills, self.issues):
            self.lookups.repository(name)
        return f"It acts as {login}."

    def _push(self) -> str:
        self.remote().require_push()
        return f"It may push to {self.skills}."

    def _issues(self) -> str:
        self.lookups.require_issues(self.issues)
        listing = self.lookups.repository(self.issues).get_issues()
        self.api.call("list the issues", lambda: listing.get_page(0))
        return self._role(self.issues)

    def _pulls(self) -> str:
        listing = self.lookups.repository(self.skills).get_pulls()
        self.api.call("list the pull requests", lambda: listing.get_page(0))
        return self._role(self.skills)

    def _role(self, name: str) -> str:
        if self.lookups.repository(name).archived:
            raise SkillmendError(f"{name} is archived. Unarchive it.")
        if self.lookups.only_reads(name):
            raise SkillmendError(
                f"{self.lookups.login()} may only read {name}, which is enough to report findings. "
                "To triage them, ask for write access."
            )
        return f"It may read and write them in {name}."

    def _writes(self, read: SetupCheck, name: str) -> SetupCheck:
        """Only a classic token's scopes are told. Others' rights show when a write is refused."""
        scopes = str(self.lookups.repository(name).raw_headers.get("x-oauth-scopes", ""))
        if not read.ok or {"repo", "public_repo"} & set(scopes.split(", ")):
            return read
        if scopes:
            return SetupCheck(read.name, False, "The token has no `repo` scope. Add it.")
        detail = f"It may read them in {name}. See that it also has write access to {read.name}."
        return SetupCheck(read.name, None, detail)

    def _actions(self) -> SetupCheck:
        """Advice, never a failure: the night may run elsewhere, or with another token."""
        try:
            data = self._get("read the Actions settings", "actions/permissions/workflow")
            found = "With Actions' own token, pull requests are refused."
        except RequestRefused:
            data, found = {}, "Only an admin can see whether Actions may open pull requests."
        except SkillmendError as error:
            return SetupCheck("actions", None, str(error))
        if data.get("can_approve_pull_request_reviews"):
            return SetupCheck("actions", True, f"Actions may open pull requests. {_RUNS_WAIT}")
        return SetupCheck(
            "actions", None, f"{found} For a night there: {LET_ACTIONS_PROPOSE} {_RUNS_WAIT}"
        )

    def _signatures(self) -> SetupCheck:
        """Rulesets can be read by anyone, and the older branch protection only by an admin."""
        repository = self.lookups.repository(self.skills)
        default, name = repository.default_branch, "signed commits"
        try:
            if self._ruleset_needs_signatures(f"{OWN_PREFIX}skill/fix-1"):
                return SetupCheck(name, False, EXEMPT_OUR_BRANCHES)
            required = self._ruleset_needs_signatures(default)
            with suppress(RequestRefused):
                path = f"branches/{quote(default, safe='')}/protection/required_signatures"
                required = required or self._get("read the branch protection", path)["enabled"]
        except SkillmendError as error:
            return SetupCheck(name, None, str(error))
        if not required:
            return SetupCheck(
                name, True, f"No rule that this token can see requires them on {default}."
            )
        remedy = (
            f"{default} requires them, and skillmend's are not signed. Before you merge one of its "
            f"branches, sign it: `git rebase --force-rebase --gpg-sign {default}`, then push it."
        )
        return SetupCheck(name, None, remedy)

    def _ruleset_needs_signatures(self, branch: str) -> bool:
        path = f"rules/branches/{quote(branch, safe='')}?per_page={PAGE}"
        found = self._get("read the branch rules", path)
        return any(rule["type"] == "required_signatures" for rule in found)

    def _get(self, doing: str, path: str) -> Any:
        url = f"{self.lookups.repository(self.skills).url}/{path}"
        return self.api.call(
            doing, lambda: self.api.client.requester.requestJsonAndCheck("GET", url)
        )[1]
