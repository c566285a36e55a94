"""Private values are replaced by placeholders before any model sees a text."""

import hmac
import re
import secrets
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile

from skillmend_core.leaks import Scanner, Span
from skillmend_core.settings import load_user_settings
from skillmend_core.system import home
from skillmend_core.targets.edit import BadEdit, Edit

# One word, so that it changes the meaning of no YAML, JSON or shell command.
PLACEHOLDER = re.compile(r"REDACTED_[A-Z_]+?_[0-9A-F]{8}")
# A shorter value is masked only where it was found: elsewhere it is probably another word.
_SHORTEST_REPEATED = 6


class Mask:
    """A value's placeholder is the same in every text and run of one user."""

    def __init__(self, scanner: Scanner | None = None, key: bytes = b"") -> None:
        """The default key is the user's secret one."""
        self.scanner = scanner or Scanner(private_words=load_user_settings().private_words)
        self._values: dict[str, str] = {}
        if key:
            self._key = key

    def hide(self, text: str) -> str:
        return self.hide_all([text])[0]

    def hide_all(self, texts: Sequence[str]) -> list[str]:
        """A value that is found in one place is masked in all of the texts."""
        found = [_spans(self.scanner, text) for text in texts]
        categories = {
            text[span.start : span.end]: span.category
            for text, spans in zip(texts, found, strict=True)
            for span in spans
        }
        longest_first = sorted(categories, key=len, reverse=True)
        repeated = [value for value in longest_first if len(value) >= _SHORTEST_REPEATED]

        def hide(text: str, spans: Sequence[Span]) -> str:
            places = [(span.start, span.end) for span in spans]
            places += (place for value in repeated for place in _occurrences(value, text))
            pieces, done = [], 0
            for start, end in sorted(places, key=lambda place: (place[0], -place[1])):
                if end > done:
                    value = text[max(start, done) : end]
                    category = categories[text[start:end]]
                    pieces += [text[done:start], self._placeholder(value, category)]
                    done = end
            return "".join([*pieces, text[done:]])

        return list(map(hide, texts, found))

    def restore(self, quotation: str) -> str:
        """For finding a model's quotation in the real text. Never store or publish the result."""
        return PLACEHOLDER.sub(lambda found: self._values.get(found[0], found[0]), quotation)

    def restore_edits(self, edits: Sequence[Edit]) -> list[Edit]:
        """The edits as they apply to the real files. They can keep or move a value, not add one."""
        removed = Counter(name for edit in edits for name in PLACEHOLDER.findall(edit.old))
        written = Counter(name for edit in edits for name in PLACEHOLDER.findall(edit.new))
        if added := written - removed:
            raise BadEdit(
                f"{min(added)} stands for a private value, so an edit cannot add it. "
                "Describe the value in general words."
            )
        return [
            Edit(file=self.restore(e.file), old=self.restore(e.old), new=self.restore(e.new))
            for e in edits
        ]

    def _placeholder(self, value: str, category: str) -> str:
        digest = hmac.digest(self._key, value.encode(errors="surrogatepass"), "sha256")
        name = f"REDACTED_{category}_{digest[:4].hex()}".upper()
        self._values[name] = value
        return name

    @cached_property
    def _key(self) -> bytes:
        """Without a secret key, a short value could be found from its placeholder by trying all."""
        path = home.cache_folder("mask") / "key"
        if not path.exists():
            # A link is made whole or not at all, and the first run to make it wins.
            with NamedTemporaryFile(dir=path.parent) as new, suppress(FileExistsError):
                new.write(secrets.token_bytes(32))
                new.flush()
                path.hardlink_to(Path(new.name))
        return path.read_bytes()


@lru_cache(maxsize=32)
def _spans(scanner: Scanner, text: str) -> list[Span]:
    """Cached, since many questions share one long prefix."""
    return scanner.spans_to_mask(text) if text else []


def _occurrences(value: str, text: str) -> list[tuple[int, int]]:
    """Where the value stands by itself, and not as part of a longer word."""
    places, start = [], -1
    while (start := text.find(value, start + 1)) >= 0:
        end = start + len(value)
        neighbours = text[start - 1 : start] + text[end : end + 1]
        if not any(each.isascii() and each.isalnum() for each in neighbours):
            places.append((start, end))
    return places
