"""Copies of a conversation in which the events have new keys, as after an import."""

import sys
from collections import defaultdict
from collections.abc import Sequence

from reflector.logs.events import Header


def copied_lines(headers: Sequence[Header]) -> list[int]:
    """For each log, oldest first, the last line that repeats another of the logs, or 0."""
    # By the first message, and then by the first long reply.
    originals: defaultdict[str, dict[str, list[Header]]] = defaultdict(dict)
    last_lines = [0] * len(headers)
    for index, log in sorted(enumerate(headers), key=lambda each: each[1].imported):
        if log.prompts:
            alike = originals[log.prompts[0][1]]
            last_lines[index] = max((_shared(log, one) for one in _sources(log, alike)), default=0)
            alike.setdefault(log.long_reply, []).append(log)
    return last_lines


def _sources(log: Header, alike: dict[str, list[Header]]) -> list[Header]:
    """People type the same words in many sessions, but no model repeats a long reply exactly."""
    if log.imported:
        return [other for others in alike.values() for other in others]
    others = alike.get(log.long_reply, []) if log.long_reply else []
    # Within any client but Cursor, a fork keeps its keys.
    return [other for other in others if other.client != log.client or log.client == "cursor"]


def _shared(log: Header, other: Header) -> int:
    # An import may leave out some turns, such as the answers to a tool's questions.
    rest = (words for _, words in other.prompts)
    return next((line - 1 for line, words in log.prompts if words not in rest), sys.maxsize)
