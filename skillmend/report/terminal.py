"""The report as text."""

import shlex
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from skillmend.report.masking import Masker
from skillmend.report.overview import Overview
from skillmend.report.trouble import by_weight, clearest, kinds_of, sessions_of
from skillmend_core.system import home
from skillmend_core.templates import render

_MOST_PATHS = 3
_WIDEST_NAME = 44
_NARROWEST, _WIDEST = 60, 140


def as_text(overview: Overview, paths: Sequence[Path], page: Path | None, *, detail: bool) -> str:
    """`paths` are the logs that the user named. `detail` lists single signals too."""
    masker = Masker()
    widest = max((cell_len(s.target.label) for s in overview.targets if s.troubled), default=0)
    named = shlex.join(str(path.absolute()) for path in paths) or "--all"
    width = min(max(shutil.get_terminal_size((110, 0)).columns, _NARROWEST), _WIDEST)

    def fit(text: str, indent: int) -> str:
        line, room = " ".join(text.split()), width - indent
        return line if cell_len(line) <= room else f"{set_cell_size(line, room - 1).rstrip()}…"

    return render(
        __package__,
        "report",
        overview=overview,
        mask=masker,
        detail=detail,
        by_weight=by_weight,
        clearest=clearest,
        kinds_of=kinds_of,
        sessions_of=sessions_of,
        fit=fit,
        quote=shlex.quote,
        column=lambda text: set_cell_size(text, min(max(widest, len("Skill")), _WIDEST_NAME)),
        logs=named if len(paths) <= _MOST_PATHS else "LOG...",
        model=None if home.settings_file().exists() else _likely_model(overview),
        page=page,
    )


def _likely_model(overview: Overview) -> str:
    """The client that wrote most of the logs is probably logged in."""
    clients = Counter(str(log.client).removesuffix("-code") for log in overview.logs)
    return max(("claude", "codex", "gemini"), key=clients.__getitem__)
