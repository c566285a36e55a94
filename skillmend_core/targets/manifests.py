"""The JSON files that describe plugins and marketplaces."""

import json
import re
from pathlib import Path
from typing import Any

from skillmend_core.errors import UsageError

# Any other source lies outside the marketplace's folder, or is no file name.
_LOCAL = re.compile(r"(?!/|.*\.\.)[^\0\ud800-\udfff]+")


class BadManifest(UsageError):
    def __init__(self, file: Path, fault: str) -> None:
        super().__init__(f"{file} {fault}")
        self.file, self.fault = file, fault


def read_manifest(file: Path) -> dict[str, Any]:
    """Empty where there is no such file."""
    try:
        data = json.loads(file.read_bytes()) if file.is_file() else {}
    except OSError as error:
        raise BadManifest(file, f"cannot be read: {error.strerror}. Make it readable.") from error
    except UnicodeDecodeError as error:
        raise BadManifest(file, "is not UTF-8. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise BadManifest(file, f"is not valid JSON: {error}. Correct it.") from error
    if not isinstance(data, dict):
        raise BadManifest(file, "holds no JSON object. Correct it.")
    return data


def listed_plugins(home: Path) -> list[Path]:
    """The folders that the marketplace in this one lists. They need no manifest of their own."""
    file = home / ".claude-plugin/marketplace.json"
    if not isinstance(listed := read_manifest(file).get("plugins", []), list):
        raise BadManifest(file, "has a `plugins` that is not a list. Correct it.")
    sources = (plugin.get("source") for plugin in listed if isinstance(plugin, dict))
    paths = (source.replace("\\", "/") for source in sources if isinstance(source, str))
    return [home / path for path in paths if _LOCAL.fullmatch(path)]
