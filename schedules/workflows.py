"""The GitHub Actions workflows that `skillmend init` writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import time
from pathlib import PurePosixPath

from skillmend_core.errors import UsageError
from skillmend_core.targets.kinds import FOLDER_KINDS, INSTRUCTION_FILES
from skillmend_core.templates import render

NIGHTLY_FILE = ".github/workflows/skillmend-nightly.yml"
REVIEW_FILE = ".github/workflows/skillmend-review.yml"

_ALWAYS_WATCHED = (
    *(f"**/{name}" for name in ("SKILL.md", *INSTRUCTION_FILES)),
    *(f"**/.claude/{folder}/**" for folder in FOLDER_KINDS),
)
_SOURCE = re.compile(r"[\w.-]+/[\w./-]+@[0-9a-f]{40}|\./[\w./-]*", re.ASCII)
_MODEL = re.compile(
    r"none|(claude|codex|gemini)(:[\w./:@\[\]-]+)?|api:[a-z][\w-]*:[\w./:@-]+", re.ASCII | re.I
)
_KEYS = {
    "none": [],
    "claude": ["CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_API_KEY"],
    "codex": ["CODEX_API_KEY"],
    "gemini": ["GEMINI_API_KEY"],
    "google": ["GEMINI_API_KEY"],
    "ollama": ["OLLAMA_BASE_URL"],
}


@dataclass(frozen=True)
class Workflows:
    # Where skillmend's action is, as `uses:` names it.
    source: str
    model: str

    def __post_init__(self) -> None:
        if not _SOURCE.fullmatch(self.source):
            raise UsageError(
                "A workflow needs --source: where it finds skillmend. Give OWNER/NAME@COMMIT, "
                "with all 40 digits of the commit, or ./FOLDER for a copy in this repository."
            )
        if not _MODEL.fullmatch(self.model):
            raise UsageError(
                f"A workflow cannot use the model {self.model!r}. Give --workflow-model "
                "none, claude, codex, gemini or api:PROVIDER:NAME."
            )

    @property
    def keys(self) -> list[str]:
        """The repository's secrets that may hold the model's login. One is enough."""
        maker = self.model.lower().removeprefix("api:").partition(":")[0]
        return _KEYS.get(maker, [f"{maker.upper().replace('-', '_')}_API_KEY"])

    def nightly(self, at: time, *, matrix: bool) -> str:
        return self._render("nightly", at=at, matrix=matrix)

    def review(self, targets: Sequence[str]) -> str:
        others = {path for path in map(_filter_for, targets) if path}
        return self._render("review", paths=[*_ALWAYS_WATCHED, *sorted(others)])

    def _render(self, name: str, **values: object) -> str:
        return render(__package__, name, **vars(self), keys=self.keys, **values)


def _filter_for(target: str) -> str:
    """A path filter for the target and for those that will be added beside it, if it needs one."""
    path = PurePosixPath(target)
    if not path.parts:
        return "**"
    if path.suffix.lower() != ".md":
        return _literal(path.parent if path.parent.parts else path) + "/**"
    if path.name in INSTRUCTION_FILES:
        return ""
    folder = next((p for p in reversed(path.parents) if p.name in FOLDER_KINDS), None)
    if folder is None:
        return _literal(path)
    return "" if folder.parent.name == ".claude" else f"{_literal(folder)}/**"


def _literal(path: PurePosixPath) -> str:
    return re.sub(r"[*?+\[\]!\\]", r"\\\g<0>", str(path))
