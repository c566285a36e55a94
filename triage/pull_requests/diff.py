"""A fix's edits as a pull request shows them."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import partial

from skillmend_core.targets.edit import Edit
from skillmend_core.templates import brief, count, differing, quoted, unlinked

# In characters.
_LONG_LINE, _LONGEST_BLOCK = 300, 3000
# Where there are too many lines, so few of each removed run are shown, to leave room for the new.
_MOST_LINES, _FEW_REMOVED = 60, 3


def diff_block(edits: Sequence[Edit]) -> str:
    """A code block in which only the lines that changed have a sign."""
    for removed in (_MOST_LINES, _FEW_REMOVED):
        lines = [line for edit in edits for line in ("…", *_lines(edit, removed))][1:]
        if len(lines) <= _MOST_LINES:
            break
    shown = lines[:_MOST_LINES]
    width = bisect(range(1, _LONGEST_BLOCK), _LONGEST_BLOCK, key=partial(_size, shown))
    text = "\n".join([*(brief(line, width) for line in shown), *_more(lines[_MOST_LINES:])])
    # In the commit message that a squash makes of it, a code block is plain text.
    return quoted(unlinked(text)).replace("`text\n", "`diff\n", 1)


def _size(lines: Sequence[str], width: int) -> int:
    return sum(min(len(line), width) for line in lines)


def _more(left_out: Sequence[str]) -> list[str]:
    return [f"… and {count(len(left_out), 'more line')}"] if left_out else []


def _lines(edit: Edit, removed: int) -> Iterator[str]:
    before, after = edit.old.splitlines(), edit.new.splitlines()
    for group in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(2):
        for tag, old_start, old_end, new_start, new_end in group:
            old, new = before[old_start:old_end], after[new_start:new_end]
            if tag == "equal":
                yield from (f"  {brief(line, _LONG_LINE)}".rstrip() for line in old)
                continue
            old, new = _changed(old, new), _changed(new, old)
            yield from (f"- {line}".rstrip() for line in old[:removed])
            yield from (f"- {more}" for more in _more(old[removed:]))
            yield from (f"+ {line}".rstrip() for line in new)


def _changed(lines: Sequence[str], others: Sequence[str]) -> list[str]:
    """Of a long line, only what differs from the one in its place, or else the one most like it."""
    partners = [[other] for other in others] if len(lines) == len(others) else [others] * len(lines)
    return [
        min(map(partial(differing, line), its), key=len) if len(line) > _LONG_LINE and its else line
        for line, its in zip(lines, partners, strict=True)
    ]
