"""A fix's edits as a pull request shows them."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from skillmend_core.targets.edit import Edit
from skillmend_core.templates import brief, differing, quoted, unlinked

# In characters.
_LONG_LINE, _LONGEST_BLOCK = 300, 3000


def diff_block(edits: Sequence[Edit]) -> str:
    """A code block in which only the lines that changed have a sign."""
    text = "\n…\n".join("\n".join(_lines(edit)) for edit in edits)
    # In the commit message that a squash makes of it, a code block is plain text.
    return quoted(unlinked(brief(text, _LONGEST_BLOCK))).replace("`text\n", "`diff\n", 1)


def _lines(edit: Edit) -> Iterator[str]:
    before, after = edit.old.splitlines(), edit.new.splitlines()
    for group in SequenceMatcher(None, before, after, autojunk=False).get_grouped_opcodes(2):
        for tag, old_start, old_end, new_start, new_end in group:
            old, new = before[old_start:old_end], after[new_start:new_end]
            if tag == "equal":
                yield from (f"  {brief(line, _LONG_LINE)}".rstrip() for line in old)
                continue
            if len(old) == len(new) == 1 and len(old[0]) > _LONG_LINE:
                old, new = [differing(old[0], new[0])], [differing(new[0], old[0])]
            yield from (f"- {line}".rstrip() for line in old)
            yield from (f"+ {line}".rstrip() for line in new)
