"""Does a finding quote a log?"""

import re

# In bytes of letters and digits: about eight English words, or twelve Chinese characters.
RUN = 36
# A shorter passage counts where it is marked as a quotation, or is all that the user said.
SHORT = 14

_QUOTED = re.compile(r'"([^"\n]+)"|“([^”\n]+)”|「([^」\n]+)」|(?<!\w)\'([^\n]+?)\'(?!\w)')
_USER_LINE = re.compile(r"^User[^:\n]*: (.+)", re.M)


def quotations(text: str, excerpts: str, known: str) -> list[str]:
    """The text's passages that are in the excerpts, and not in the `known` text of the skill."""
    log, public = _bare(excerpts), _bare(known)

    def is_private(passage: str) -> bool:
        return _bare(passage) in log and _bare(passage) not in public

    words = list(re.finditer(r"[\u3040-\ud7a3]|[^\W_\u3040-\ud7a3]+", text))
    spans: list[tuple[int, int]] = []
    for index, first in enumerate(words):
        ends = (word.end() for word in words[index:])
        end = next((e for e in ends if _size(text[first.start() : e]) >= RUN), None)
        if end and is_private(text[first.start() : end]):
            start = spans.pop()[0] if spans and spans[-1][1] > first.start() else first.start()
            spans.append((start, end))
    short = ["".join(groups) for groups in _QUOTED.findall(text)]
    short += [line for line in _USER_LINE.findall(excerpts) if _bare(line) in _bare(text)]
    return [text[a:b] for a, b in spans] + [p for p in short if _size(p) >= SHORT and is_private(p)]


def has_passage(text: str, passage: str) -> bool:
    return _bare(passage) in _bare(text)


def _bare(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _size(text: str) -> int:
    return len(_bare(text).encode(errors="replace"))
