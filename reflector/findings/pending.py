"""Evidence that waits from one night to the next, so that no log has to be read twice."""

from json import dumps
from typing import Any, Literal

from msgspec import DecodeError, Struct, json, to_builtins

from reflector.findings.ledger import private_folder
from reflector.findings.moments import Moment, sessions_in
from reflector.findings.screening import Incident
from reflector.signals.recurring import FEWEST_SESSIONS
from skillmend_core.errors import SkillmendError
from skillmend_core.system import home
from skillmend_core.system.git import Git

# The failed calls that were not seen for longest make room for new ones.
_MOST_CALLS, _MOST_OCCURRENCES = 2000, 200


class FailedCall(Struct, omit_defaults=True):
    # Its occurrences. Those that a finding has counted are left out.
    moments: list[Moment] = []
    # In how many sessions it had failed when a model last judged it.
    judged_at: int = 0
    # The finding that it led to, which its later occurrences join with no question.
    draft: dict[str, Any] | None = None

    @property
    def is_due(self) -> bool:
        """One that led to no finding is judged again when its sessions have doubled."""
        needed = max(FEWEST_SESSIONS, 2 * self.judged_at)
        return not self.draft and sessions_in(self.moments) >= needed


class Pending(Struct):
    version: Literal[1] = 1
    # By signature.
    calls: dict[str, FailedCall] = {}
    # Trouble that waits for the writer of findings, or for a second session.
    incidents: list[Incident] = []

    @property
    def has_work(self) -> bool:
        unread = any(not incident.weighed for incident in self.incidents)
        return unread or any(call.is_due for call in self.calls.values())

    @property
    def open_uses(self) -> set[str]:
        """The uses with trouble that may yet turn out to be a known problem."""
        unread = [m for each in self.incidents if not each.weighed for m in each.moments]
        return {use for moment in unread for use in moment.uses}

    def add_failure(self, moment: Moment) -> None:
        call = self.calls.pop(moment.signature, FailedCall())
        by_id = {each.id: each for each in [*call.moments, moment]}
        call.moments = sorted(by_id.values(), key=lambda m: (m.time, m.id))[-_MOST_OCCURRENCES:]
        self.calls[moment.signature] = call
        if len(self.calls) > _MOST_CALLS:
            del self.calls[next(iter(self.calls))]

    def add(self, incidents: list[Incident]) -> None:
        """After a kill, the same incident may come again."""
        self.incidents = list({i.example.id: i for i in [*self.incidents, *incidents]}.values())


def load_pending(git: Git) -> Pending:
    file = private_folder(git) / "pending.json"
    try:
        return json.decode(file.read_bytes(), type=Pending)
    except FileNotFoundError:
        return Pending()
    except (DecodeError, UnicodeDecodeError) as error:
        raise SkillmendError(
            f"{file} is damaged, or from a newer skillmend. Upgrade, or delete it and the "
            "ledger.jsonl beside it, so that the logs are read again."
        ) from error


def save_pending(git: Git, pending: Pending) -> None:
    # Unlike msgspec, this can write the halves of surrogate pairs that logs hold.
    text = dumps(to_builtins(pending), ensure_ascii=False)
    home.write_whole(private_folder(git) / "pending.json", text)
