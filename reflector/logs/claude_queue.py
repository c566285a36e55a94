"""Text typed while Claude Code works, which may never become a `user` record."""

from collections import deque

from reflector.logs.events import Typed

_LONGEST = 100


class Queue:
    """`remove` hands a text to the working agent, `dequeue` makes it the next prompt, and
    `popAll` puts the whole queue back in the user's editor.
    """

    def __init__(self) -> None:
        # None stands for a notice or a command, which only holds a place.
        self._waiting: deque[Typed | None] = deque(maxlen=_LONGEST)
        self.handed_over: list[Typed] = []

    def apply(self, operation: str, turn: Typed | None) -> None:
        if operation == "enqueue":
            self._waiting.append(turn if turn and not turn.text.startswith("/") else None)
        elif operation == "popAll":
            self._waiting.clear()
        elif self._waiting and (first := self._waiting.popleft()) and operation == "remove":
            self.handed_over.append(first)

    def recorded(self, turn: Typed) -> Typed:
        """The log holds this turn in its own right, so it leaves the queue."""
        for place in (self.handed_over, self._waiting):
            for queued in [one for one in place if one and one.text in turn.text]:
                place.remove(queued)
        return turn

    def deliver(self) -> list[Typed]:
        turns, self.handed_over = self.handed_over, []
        return turns

    def rest(self) -> list[Typed]:
        return [*self.handed_over, *filter(None, self._waiting)]
