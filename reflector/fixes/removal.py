"""A patch that takes a merged fix out again."""

from difflib import unified_diff

from skillmend_core.issues.markers import Fix
from skillmend_core.targets.target import Target


def removal_patch(target: Target, fix: Fix) -> str:
    """For `git apply`. Empty if the fix's wording is gone, or cannot be found in just one place."""
    patch = ""
    for file in dict.fromkeys(edit.file for edit in fix.edits):
        if file not in target.files:
            return ""
        before = after = (target.folder / file).read_bytes().decode(errors="replace")
        newline = "\r\n" if "\r\n" in before else "\n"
        for edit in (edit for edit in reversed(fix.edits) if edit.file == file):
            old, new = (text.replace("\n", newline) for text in (edit.old, edit.new))
            if not new or after.count(new) != 1:
                return ""
            after = after.replace(new, old)
        path = target.repo_path(file)
        lines = unified_diff(_lines(before), _lines(after), f"a/{path}", f"b/{path}")
        patch += "".join(
            line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
            for line in lines
        )
    return patch


def _lines(text: str) -> list[str]:
    """Git ends a line only at a line feed."""
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
