"""What a run asks only once: the repositories, the token's login, and people's rights."""

from contextlib import suppress

from github.Repository import Repository

from skillmend_core.forge.github.api import GitHubApi, RequestRefused
from skillmend_core.forge.github.values import GHOST


class Lookups:
    def __init__(self, api: GitHubApi) -> None:
        self._api = api
        self._repositories: dict[str, Repository] = {}
        self._logins: list[str | None] = []
        self._maintainers: dict[str, bool] = {}
        self._listed = False

    def repository(self, name: str) -> Repository:
        def load() -> Repository:
            if name.lower() not in self._repositories:
                # Once loaded it has its present address, to which a renamed one's writes must go.
                self._repositories[name.lower()] = self._api.client.get_repo(name).complete()
            return self._repositories[name.lower()]

        return self._api.call(f"read the repository {name}", load)

    def require_issues(self, name: str) -> None:
        """Their listing would be empty, which looks like a quiet night."""
        if not self.repository(name).has_issues:
            raise RequestRefused("list the issues", 410, f"Issues are disabled in {name}")

    def login(self) -> str | None:
        def load() -> str | None:
            self._logins = self._logins or [self._api.client.get_user().login]
            return self._logins[0]

        try:
            return self._api.call("name the token's user", load)
        except RequestRefused as error:
            if "integration" not in error.reason:
                raise
            self._logins = [None]
            return None

    def is_us(self, author: str) -> bool:
        login = self.login()
        return author == login if login else author.endswith("[bot]")

    def only_reads(self, name: str) -> bool:
        """An app's token is told that it has no rights, whatever it has."""
        return self.login() is not None and not self.repository(name).permissions.push

    def is_maintainer(self, name: str, login: str) -> bool:
        # Neither a deleted account nor an app can be a collaborator.
        if login in ("", GHOST) or login.endswith("[bot]"):
            return False
        repository, key = self.repository(name), login.lower()

        def load() -> bool:
            if self._maintainers and key not in self._maintainers and not self._listed:
                self._list_team(repository)
            if key not in self._maintainers:
                permission = repository.get_collaborator_permission(login)
                self._maintainers[key] = permission in ("admin", "write")
            return self._maintainers[key]

        try:
            return self._api.call(f"say whether {login} is a maintainer", load)
        except RequestRefused as error:
            no_account = error.status == 404 and "is not a user" in error.reason
            # Only those who may push may ask, which answers the question about oneself.
            if no_account or (login == self.login() and self.only_reads(name)):
                self._maintainers[key] = False
                return False
            raise

    def _list_team(self, repository: Repository) -> None:
        """One request in place of one for each maintainer.

        Some tokens get no list, or a partial one, so it never proves that someone is none.
        """

        def read() -> list[str]:
            page = repository.get_collaborators(permission="push").get_page(0)
            return [user.login.lower() for user in page if user.permissions.push]

        with suppress(RequestRefused):
            self._maintainers |= dict.fromkeys(self._api.call("list the maintainers", read), True)
        self._listed = True
