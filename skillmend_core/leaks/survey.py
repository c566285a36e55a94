"""The scan of many documents, as `skillmend scan` reports it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import rules
from skillmend_core.leaks.documents import Document
from skillmend_core.leaks.scanner import Leak, Scanner
from skillmend_core.system.processes import map_in_processes

# So many files are worth a process of their own.
_MANY = 300


@dataclass
class Survey:
    """A file's name is as it opens, unless it holds a credential."""

    files: int = 0
    leaks: set[tuple[str, Leak]] = field(default_factory=set)
    # The reason, by file.
    unread: dict[str, str] = field(default_factory=dict)

    def add(self, scanner: Scanner, documents: Iterable[Document]) -> None:
        listed = list(documents)
        if len(listed) > _MANY:
            # Once, and not in each forked process.
            rules.load()
        # Nearly always, one look at all the names is enough.
        telling_names = bool(scanner.scan("\n".join(document.name for document in listed)))
        for part in map_in_processes(partial(_survey, scanner, telling_names), listed, _MANY):
            self.files += part.files
            self.leaks |= part.leaks
            self.unread |= part.unread


def shown(file: str) -> str:
    return Scanner().redact(file, only="credential")


def _survey(scanner: Scanner, telling_names: bool, documents: Iterable[Document]) -> Survey:
    survey = Survey()
    for document in documents:
        leaks = scanner.name_leaks(document.file) if document.name else []
        if telling_names:
            leaks += [replace(x, line=1, rule="file-name") for x in scanner.scan(document.name)]
        try:
            text = document.read()
            before = document.read_before() if document.read_before else None
        except (OSError, SkillmendError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            survey.unread[shown(document.file)] = str(reason)
        else:
            survey.files += 1
            if before is None:
                leaks += scanner.scan(text, document.file)
            else:
                leaks += scanner.added(before, text, document.file)
        if leaks:
            file = shown(document.file)
            survey.leaks.update((file, leak) for leak in leaks)
    return survey
