"""Read the user's files, and replace them atomically with their style and mode kept."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from skillmend_core.errors import UsageError
from skillmend_core.system import home

BOM = "\ufeff"


@dataclass(frozen=True)
class FileChange:
    file: Path
    # None where there is no file.
    old: str | None
    new: str | None
    # In words, because a diff could show the keys in a settings file.
    what: str
    executable: bool = False

    @property
    def action(self) -> str:
        return "create" if self.old is None else "delete" if self.new is None else "edit"

    def make(self) -> None:
        if read(self.file) != self.old:
            raise UsageError(f"{self.file} was changed while init was running. Run init again.")
        # Settings are often links into a repository of dotfiles.
        target = self.file.resolve()
        if self.new is None:
            target.unlink()
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=target.parent, prefix=".skillmend-") as folder:
            part = Path(folder, target.name)
            part.write_bytes(self.new.encode())
            if self.old is not None:
                shutil.copymode(target, part)
            elif self.file == home.settings_file():
                # It is where the user lists their private words.
                part.chmod(0o600)
            if self.executable:
                part.chmod(0o755)
            part.replace(target)


def read(file: Path) -> str | None:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8. Save it as UTF-8.") from None


def plain(text: str | None) -> str:
    return (text or "").removeprefix(BOM).replace("\r\n", "\n")


def styled_like(old: str | None, text: str) -> str:
    """The plain text, with the old file's BOM and line ends."""
    ended = text.replace("\n", "\r\n") if "\r\n" in (old or "") else text
    return BOM + ended if (old or "").startswith(BOM) else ended
