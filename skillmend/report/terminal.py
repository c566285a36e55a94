"""The report as text. With no excerpt in it, it need not wait for the leak scan to load."""

import shlex
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from rich.cells import cell_len, set_cell_size

from reflector.fixes.counts import ENOUGH_USES
from skillmend.report.standings import Overview, kinds_of, name_of
from skillmend_core.system import home
from skillmend_core.templates import render

_MOST_PATHS = 3
_WIDEST_NAME = 44


def as_text(overview: Overview, paths: Sequence[Path], page: Path | None) -> str:
    """`paths` are the logs that the user named."""
    widest = max((cell_len(skill.name) for skill in overview.skills if skill.troubles), default=0)
    named = shlex.join(str(path.absolute()) for path in paths) or "--all"
    return render(
        __package__,
        "report",
        overview=overview,
        enough=ENOUGH_USES,
        kinds_of=kinds_of,
        name_of=name_of,
        column=lambda text: set_cell_size(text, min(max(widest, len("Skill")), _WIDEST_NAME)),
        logs=named if len(paths) <= _MOST_PATHS else "LOG...",
        model=None if home.settings_file().exists() else _likely_model(overview),
        page=page,
    )


def _likely_model(overview: Overview) -> str:
    """The client that wrote most of the logs is probably logged in."""
    clients = Counter(str(log.client).removesuffix("-code") for log in overview.logs)
    return max(clients, key=clients.__getitem__, default="claude")
