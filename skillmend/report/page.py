"""The report as one page."""

from functools import cache

from reflector.fixes.counts import ENOUGH_USES
from skillmend.report.excerpts import Excerpt, redacted
from skillmend.report.standings import Overview, Trouble, name_of
from skillmend.report.timeline import timeline_of
from skillmend_core.leaks import Scanner
from skillmend_core.settings import load_user_settings
from skillmend_core.templates import render


def as_page(overview: Overview) -> str:
    """A page gets passed on, so the names that its logs reveal are masked too."""
    scanner_for = cache(Scanner(private_words=load_user_settings().private_words).with_words)

    def excerpt(trouble: Trouble) -> Excerpt:
        return redacted(trouble.signal, scanner_for(trouble.log.names))

    def place(trouble: Trouble) -> str:
        name = scanner_for(trouble.log.names).redact(trouble.log.file.name)
        return f"{name}, line {trouble.signal.line}"

    return render(
        __package__,
        "page.html",
        overview=overview,
        enough=ENOUGH_USES,
        excerpt=excerpt,
        place=place,
        name_of=name_of,
        timeline_of=timeline_of,
    )
