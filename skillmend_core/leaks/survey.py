"""The scan of many documents, as `skillmend scan` reports it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from skillmend_core.errors import SkillmendError
from skillmend_core.leaks.documents import Document
from skillmend_core.leaks.scanner import Leak, Scanner


@dataclass
class Survey:
    """A file's name is as it opens, unless it holds a credential."""

    files: int = 0
    leaks: set[tuple[str, Leak]] = field(default_factory=set)
    # The reason, by file.
    unread: dict[str, str] = field(default_factory=dict)

    def add(self, scanner: Scanner, documents: Iterable[Document]) -> None:
        for document in documents:
            leaks = _in_name(scanner, document)
            try:
                text = document.read()
                before = document.read_before() if document.read_before else None
            except (OSError, SkillmendError) as error:
                reason = error.strerror if isinstance(error, OSError) else error
                self.unread[_shown(document.file)] = str(reason)
                continue
            if before is None:
                leaks += scanner.scan(text, document.file)
            else:
                leaks += scanner.added(before, text, document.file)
            self.files += 1
            if leaks:
                file = _shown(document.file)
                self.leaks.update((file, leak) for leak in leaks)


def _in_name(scanner: Scanner, document: Document) -> list[Leak]:
    if not document.name:
        return []
    found = [replace(x, line=1, rule="file-name") for x in scanner.scan(document.name)]
    return scanner.name_leaks(document.file) + found


def _shown(file: str) -> str:
    return Scanner().redact(file, only="credential")
