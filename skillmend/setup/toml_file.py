"""Set keys in a TOML file, and keep its comments and layout."""

import tomllib
from collections.abc import Mapping
from typing import Any

import tomlkit

from skillmend.setup.files import plain, styled_like


def values_in(text: str | None) -> dict[str, Any]:
    return tomllib.loads(plain(text))


def with_values(text: str | None, values: Mapping[str, object]) -> str | None:
    """None removes a key."""
    now = values_in(text)
    changed = {key: value for key, value in values.items() if now.get(key) != value}
    if not changed:
        return text
    document = tomlkit.parse(plain(text))
    for key, value in changed.items():
        if value is None:
            del document[key]
        elif isinstance(value, list) and key in document:
            _update_list(document[key], value)
        else:
            document[key] = value
    return styled_like(text, tomlkit.dumps(document))


def _update_list(items: Any, wanted: list[object]) -> None:
    """In place, so that the other items keep their comments."""
    for item in [item for item in items if item not in wanted]:
        items.remove(item)
    items.extend([item for item in wanted if item not in items])
