"""A fix's edits as a pull request shows them."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from skillmend_core.targets.edit import Edit
from skillmend_core.templates import brief, count, differing, quoted, unlinked

# In characters.
_LONG_LINE, _LONGEST_BLOCK = 300, 3000
_MOST_LINES = 60


def diff_block(edits: Sequence[Edit]) -> str:
    """A code block in which only the lines that changed have a sign."""
    lines = [line for edit in edits for line in ("…", *_lines(edit))][1:]
    shown, rest = lines[:_MOST_LINES], len(lines) - _MOST_LINES
    if sum(map(len, shown)) > _LONGEST_BLOCK:
        shown = [brief(line, _LONGEST_BLOCK // len(shown)) for line in shown]
    text = "\n".join(shown + [f"… and {count(rest, 'more line')}"] * (rest > 0))
    # In the commit message that a squash makes of it, a code block is plain text.
    return quoted(unlinked(text)).replace("`text\n", "`diff\n", 1)


def _lines(edit: Edit) -> Iterator[str]:
    before, after = edit.old.splitlines(), edit.new.splitlines()
    for group in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(2):
        for tag, old_start, old_end, new_start, new_end in group:
            old, new = before[old_start:old_end], after[new_start:new_end]
            if tag == "equal":
                yield from (f"  {brief(line, _LONG_LINE)}".rstrip() for line in old)
                continue
            if len(old) == len(new):
                old, new = list(map(_changed, old, new)), list(map(_changed, new, old))
            yield from (f"- {line}".rstrip() for line in old)
            yield from (f"+ {line}".rstrip() for line in new)


def _changed(line: str, other: str) -> str:
    return differing(line, other) if len(line) > _LONG_LINE else line
