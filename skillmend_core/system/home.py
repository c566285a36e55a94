"""The user's own files, which nobody else may read."""

import os
import shlex
from pathlib import Path
from tempfile import NamedTemporaryFile

from platformdirs import PlatformDirs

_DIRS = PlatformDirs("skillmend", appauthor=False)


def settings_file() -> Path:
    return _DIRS.user_config_path / "config.toml"


def claude_folder() -> Path:
    """Claude Code's own, with its settings, plugins and logs."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def how_to_start_repository(folder: Path) -> str:
    """For personal skills that are kept in none."""
    return (
        f"To start one: cd {shlex.quote(str(folder))} && git init && git add -A && "
        'git commit -m "Add my skills" && skillmend run'
    )


def codex_folder() -> Path:
    """Codex's own, with its settings, login and logs."""
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def gemini_folder() -> Path:
    """Gemini CLI's own, with its settings, login and logs."""
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), ".gemini").absolute()


def cache_root() -> Path:
    """It may not exist."""
    return _DIRS.user_cache_path


def cache_folder(name: str) -> Path:
    """For what is safe to delete."""
    return _private(cache_root(), name)


def data_folder(name: str) -> Path:
    """For what would be lost."""
    return _private(_DIRS.user_data_path, name)


def _private(root: Path, name: str) -> Path:
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    (root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
    return root / name


def write_whole(path: Path, text: str) -> None:
    """Write a private file so that a kill leaves the old text or the new, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with NamedTemporaryFile(dir=path.parent, prefix=".", suffix=".part", delete=False) as part:
        part.write(text.encode(errors="replace"))
        part.flush()
        os.fsync(part.fileno())
    Path(part.name).replace(path)
