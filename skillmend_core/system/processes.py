"""Computing, shared among the machine's cores."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import FileIO
from typing import TypeVar

from skillmend_core.errors import SkillmendError

Item = TypeVar("Item")
Result = TypeVar("Result")

_MAX_PROCESSES = 8
# A byte names a portion.
_MAX_PORTIONS = 256


def usable_cores() -> int:
    """On Linux, a container or `taskset` may allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def map_in_processes(
    work: Callable[[Iterable[Item]], Result], items: Sequence[Item], least: int
) -> list[Result]:
    """A result for each process. It takes `least` items to be worth one.

    Items differ in cost, so each process takes a few more whenever it is free.
    """
    # Forking is missing on Windows and unsafe on macOS.
    cores = usable_cores() if sys.platform == "linux" else 1
    count = min(cores, _MAX_PROCESSES, len(items) // least)
    if count < 2:
        return [work(items)]
    portions = min(len(items), _MAX_PORTIONS)
    reading, writing = os.pipe()
    with FileIO(writing, "w") as stream:
        stream.write(bytes(range(portions)))
    with FileIO(reading) as unclaimed:

        def share() -> Iterator[Item]:
            while number := unclaimed.read(1):
                yield from items[number[0] :: portions]

        return _forked(work, [share() for _ in range(count)])


def _forked(work: Callable[[Item], Result], shares: list[Item]) -> list[Result]:
    """Not a process pool, which needs shared memory and outlives a parent that is killed."""
    from multiprocessing import get_context

    context = get_context("fork")
    pipes = [context.Pipe(duplex=False) for _ in shares[1:]]

    def child(number: int) -> None:
        for receiver, _ in pipes:
            receiver.close()
        pipes[number][1].send(work(shares[number + 1]))

    for number, (_, sender) in enumerate(pipes):
        context.Process(target=child, args=(number,), daemon=True).start()
        sender.close()
    try:
        return [work(shares[0]), *(receiver.recv() for receiver, _ in pipes)]
    except EOFError:
        raise SkillmendError(
            "A worker process died, so the results are incomplete. Run the command again."
        ) from None
