"""The repository's skillmend.toml and the user's own config.toml."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

from msgspec import Meta, Struct, ValidationError, convert, field

from skillmend_core.errors import UsageError
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.targets.kinds import KINDS, Kind

FILE = "skillmend.toml"
MAX_BYTES, MAX_KEY_DOTS = 1_000_000, 50
# tomllib's time and memory grow with the square of a key's parts.
_DEEP_KEY = re.compile(
    rb"""(?:\.[ \t]*+(?:[\w-]++|"(?>(?:[^"\\\n]|\\.)*)"|'[^'\n]*+')[ \t]*+){%d}""" % MAX_KEY_DOTS
)
_BOOLEANS = {
    **dict.fromkeys(("true", "t", "yes", "y", "on", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "off", "0", "0.0"), False),
}
_UNKNOWN = "Object contains unknown field `"
_PLAIN_WORDS = {
    "Invalid enum value": "there is no choice",
    "Expected `float` <= 1.7976931348623157e+308": "expected a finite number",
    "Expected": "expected",
    ", got": ", but found",
    "`int`": "a whole number",
    "`float`": "a number",
    "`str | null`": "text",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    "> 0.0": "> 0",
    "> 0": "greater than 0",
    ">= 1": "greater than 0",
    ">= 0": "of 0 or more",
}
_Count = Annotated[int, Meta(ge=1)]
_Allowance = Annotated[int, Meta(ge=0)]
_Amount = Annotated[float, Meta(gt=0, le=sys.float_info.max)]


# Not pydantic, whose import takes longer than a lint or a scan of one skill.
class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class NightLimits(_Table, frozen=True):
    findings: _Count = 10
    model_calls: _Count = 400
    tokens: _Count = 10_000_000
    spend_usd: _Amount = 20
    minutes: _Amount = 60
    fixes_per_pull_request: _Count = 3


class SizeBudget(_Table, frozen=True):
    skill_tokens: _Count = 5_000
    reference_tokens: _Count = 20_000
    allowance_tokens: _Allowance = 250
    command_tokens: _Count = 4_000
    agent_tokens: _Count = 4_000
    instructions_tokens: _Count = 2_000
    instructions_allowance_tokens: _Allowance = 100


class LintSettings(_Table, frozen=True):
    off: list[str] = []
    # Rules by a file or a folder, from the root.
    off_in: dict[str, list[str]] = {}


class ReviewSettings(_Table, frozen=True):
    stance: Literal["neutral", "adversarial"] = "neutral"
    rules: list[str] = []


# No pattern for one public value matches all of these.
_UNLIKE_VALUES = ("some7long7word7", "ann7@mail.test", "[192.0.2.7]:80", "/srv/data/part7")


class LeakSettings(_Table, frozen=True):
    allow: list[re.Pattern[str]] = []
    forbidden: list[re.Pattern[str]] = []

    def __post_init__(self) -> None:
        for number, pattern in enumerate(self.allow, 1):
            if all(map(pattern.search, _UNLIKE_VALUES)):
                raise ValueError(
                    f"pattern {number} of `allow` matches values of every kind, so it lets "
                    "every leak through. Remove it, or make it match only the public value"
                )


class Settings(_Table, frozen=True):
    """What the repository's maintainers chose."""

    version: Literal[1] = 1
    forge: Literal["local", "github"] = "local"
    issues_repo: str | None = None
    trusted_logins: list[str] = field(default_factory=lambda: ["github-actions[bot]"])
    machine_logins: list[str] = []
    checks: list[str] = []
    after_edit: str | None = None
    allow_unproven: bool = True
    mirrors: dict[str, list[str]] = {}
    exclude: list[str] = []
    targets: list[Kind] = field(default_factory=lambda: list(KINDS))
    night: NightLimits = NightLimits()
    size: SizeBudget = SizeBudget()
    lint: LintSettings = LintSettings()
    review: ReviewSettings = ReviewSettings()
    leaks: LeakSettings = LeakSettings()


class UserSettings(_Table, frozen=True):
    """What only the user may choose."""

    version: Literal[1] = 1
    model: str = "none"
    second_model: str | None = None
    private_words: list[str] = []
    repositories: list[Path] = []
    file_publicly: bool = False


T = TypeVar("T", bound=_Table)


def settings_at(git: Git, commit: str) -> Settings | None:
    """The settings in a commit, if it has the file."""
    data = git.files_at(commit, [FILE]).get(FILE)
    return None if data is None else parse_settings(Settings, data, FILE)


def load_settings(git: Git | None) -> Settings:
    """Read from the default branch, so that a change cannot set the rules it is judged by."""
    if git is None:
        return Settings()
    if not git.evident_default_branch:
        # Where no branch has settings, nobody need be asked which one counts.
        tips = git.run("rev-list", "--no-walk", "--branches", "--remotes=origin").split()
        if not any(git.files_at(tip, [FILE]) for tip in tips):
            return Settings()
    return next(filter(None, (settings_at(git, tip) for tip in git.default_tips())), Settings())


def load_user_settings() -> UserSettings:
    path = home.settings_file()
    return (
        parse_settings(UserSettings, path.read_bytes(), str(path))
        if path.exists()
        else UserSettings()
    )


def parse_settings(kind: type[T], data: bytes, name: str) -> T:
    try:
        return convert(_as_meant(read_toml(data, name), kind), kind, dec_hook=_from_text)
    except ValidationError as error:
        raise UsageError(
            f"{name}: {_in_plain_words(str(error))}. The keys are listed in docs/settings.md."
        ) from error


def read_toml(data: bytes, name: str) -> dict[str, Any]:
    import tomllib

    if len(data) > MAX_BYTES or _DEEP_KEY.search(data):
        limits = f"over {MAX_BYTES:,} bytes, or a key with {MAX_KEY_DOTS} dots"
        raise UsageError(f"{name} has {limits}. Shorten it.")
    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8. Save it as UTF-8.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid TOML: {error}. Correct that line.") from error


def _as_meant(value: Any, kind: Any, place: str = "$") -> Any:
    """A choice may be in any letter case, and a switch may say `"yes"` or `0`."""
    if isinstance(value, dict) and isinstance(kind, type) and issubclass(kind, _Table):
        kinds = kind.__annotations__
        return {key: _as_meant(v, kinds.get(key), f"{place}.{key}") for key, v in value.items()}
    if isinstance(value, list) and get_origin(kind) is list:
        return [_as_meant(item, get_args(kind)[0], place) for item in value]
    if isinstance(value, str) and get_origin(kind) is Literal:
        if value.lower() not in (choices := get_args(kind)):
            listed = " or ".join(map(repr, choices))
            raise ValidationError(f"there is no choice {value!r}. Write {listed} - at `{place}`")
        return value.lower()
    return _BOOLEANS.get(str(value).lower(), value) if kind is bool else value


def _from_text(kind: Any, value: object) -> Path | re.Pattern[str]:
    if not isinstance(value, str):
        raise TypeError("expected text")
    try:
        return Path(value) if kind is Path else re.compile(value)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(f"this is no valid regular expression ({error})") from error


def _in_plain_words(error: str) -> str:
    fault, _, place = error.partition(" - at `$.")
    place = place.removesuffix("`")
    if fault.startswith(_UNKNOWN):
        return f"{place}.{fault[len(_UNKNOWN) : -1]}: unknown key".lstrip(".")
    for theirs, ours in _PLAIN_WORDS.items():
        fault = fault.replace(theirs, ours)
    return f"{place}: {fault}"
