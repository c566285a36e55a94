"""Copies of a conversation in which the events have new keys, as after an import."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence

from reflector.logs.events import Header


def copied_lines(headers: Sequence[Header]) -> Iterator[int]:
    """For each log, oldest first, the last line that repeats another of the logs, or 0."""
    originals: defaultdict[str, list[Header]] = defaultdict(list)
    last_lines = [0] * len(headers)
    for index, header in sorted(enumerate(headers), key=lambda each: each[1].imported):
        if header.prompts:
            others = originals[header.prompts[0][1]]
            shared = (_shared(header, other) for other in others if _is_copy(header, other))
            last_lines[index] = max(shared, default=0)
            others.append(header)
    return iter(last_lines)


def _is_copy(log: Header, other: Header) -> bool:
    """People type the same words in many sessions, but no model repeats a long reply exactly."""
    # Within any client but Cursor, a fork keeps its keys.
    new_keys = log.client != other.client or log.client == "cursor"
    same_reply = bool(log.long_reply) and log.long_reply == other.long_reply
    return log.imported or (new_keys and same_reply)


def _shared(log: Header, other: Header) -> int:
    # An import may leave out some turns, such as the answers to a tool's questions.
    rest = (words for _, words in other.prompts)
    return next((line - 1 for line, words in log.prompts if words not in rest), sys.maxsize)
