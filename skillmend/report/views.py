"""The report as text, and as a page."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from reflector.fixes.counts import ENOUGH_USES
from skillmend.report.excerpts import Excerpt, redacted
from skillmend.report.standings import Overview, Trouble, name_of
from skillmend.report.timeline import timeline_of
from skillmend_core.leaks import Scanner
from skillmend_core.settings import load_user_settings
from skillmend_core.templates import render

_MOST_PATHS = 3
_WIDEST_NAME = 44


def as_text(overview: Overview, paths: Sequence[Path], page: Path | None) -> str:
    """`paths` are the logs that the user named."""
    user = load_user_settings()
    scanner = Scanner(private_words=user.private_words)
    widest = max((cell_len(skill.name) for skill in overview.skills if skill.troubles), default=0)
    named = shlex.join(str(path.absolute()) for path in paths) or "--all"
    return render(
        __package__,
        "report",
        overview=overview,
        enough=ENOUGH_USES,
        worst=[(each, redacted(each.signal, scanner).gist) for each in overview.worst(5)],
        name_of=name_of,
        column=lambda text: set_cell_size(text, min(max(widest, len("Skill")), _WIDEST_NAME)),
        logs=named if len(paths) <= _MOST_PATHS else "LOG...",
        model=_likely_model(overview) if user.model == "none" else None,
        page=page,
    )


def as_page(overview: Overview) -> str:
    """A page gets passed on, so the names that its logs reveal are masked too."""
    scanner = Scanner(private_words=load_user_settings().private_words)

    def excerpt(trouble: Trouble) -> Excerpt:
        return redacted(trouble.signal, scanner.with_words(trouble.log.names))

    def place(trouble: Trouble) -> str:
        name = scanner.with_words(trouble.log.names).redact(trouble.log.file.name)
        return f"{name}, line {trouble.signal.line}"

    return render(
        __package__,
        "page.html",
        place=place,
        overview=overview,
        enough=ENOUGH_USES,
        excerpt=excerpt,
        name_of=name_of,
        timeline_of=timeline_of,
    )


def _likely_model(overview: Overview) -> str:
    """The client that wrote most of the logs is probably logged in."""
    clients = Counter(str(log.client).removesuffix("-code") for log in overview.logs)
    return max(clients, key=clients.__getitem__, default="claude")
