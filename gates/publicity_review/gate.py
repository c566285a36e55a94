"""The gate. It judges added lines only, and its objections never repeat what it found."""

from collections.abc import Sequence
from dataclasses import dataclass

from gates.verdict import Change, Verdict
from skillmend_core.leaks import Leak, Scanner
from skillmend_core.models.asker import Asker
from skillmend_core.privacy import private_kinds, without_new_values

_REMEDY = "Say it in general terms, or name where the value is configured."


@dataclass(frozen=True)
class PublicityReview:
    scanner: Scanner
    asker: Asker

    def check(self, change: Change) -> Verdict:
        # Text that only moves from one file to another is not new.
        known = "\n".join(old for old, _ in change.files.values())
        found = [
            (file, leak)
            for file, (_, new) in change.files.items()
            for leak in self.scanner.added(known, new, file)
        ]
        found += [
            (self.scanner.redact(file), leak)
            for file, (old, _) in change.files.items()
            for leak in ([] if old else self.scanner.new_leaks(file, known))
        ]
        return leak_verdict(found)

    def judge(self, change: Change) -> Verdict:
        if not change.lines("+").strip():
            return Verdict("publicity-review", "pass", "")
        added, known = change.lines("+"), "\n".join(old for old, _ in change.files.values())
        if without_new_values(self.asker.mask, added, known) != added:
            kinds = ["a value that looks like a secret or a personal detail"]
        elif not (kinds := private_kinds(self.asker, change.diff, "diff")):
            return Verdict("publicity-review", "pass", "a model saw no private detail in the diff")
        objection = f"The added text gives private detail about {', '.join(kinds)}. {_REMEDY}"
        return Verdict("publicity-review", "revise", "private business detail", (objection,))


def leak_verdict(found: Sequence[tuple[str, Leak]]) -> Verdict:
    if not found:
        return Verdict("publicity-review", "pass", "no leak in the added lines")
    kinds = ", ".join(sorted({leak.category for _, leak in found}))
    objections = (f"{f}:{leak.line} adds a leak ({leak.category}). {_REMEDY}" for f, leak in found)
    return Verdict("publicity-review", "revise", f"a leak ({kinds})", tuple(objections))
