"""The repository's skillmend.toml and the user's own config.toml."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    Strict,
    ValidationError,
)

from skillmend_core.errors import UsageError
from skillmend_core.system import home
from skillmend_core.system.git import Git
from skillmend_core.targets.kinds import KINDS, Kind

FILE = "skillmend.toml"
MAX_BYTES, MAX_KEY_DOTS = 1_000_000, 50
# tomllib's time and memory grow with the square of a key's parts.
_DEEP_KEY = re.compile(
    rb"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){%d}""" % MAX_KEY_DOTS
)
_AnyCase = BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)
# Otherwise `true` would be read as 1.
_Count = Annotated[PositiveInt, Strict()]
_Amount = Annotated[PositiveFloat, Strict()]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


class NightLimits(_Table):
    findings: _Count = 10
    model_calls: _Count = 400
    tokens: _Count = 10_000_000
    spend_usd: _Amount = 20
    minutes: _Amount = 60
    fixes_per_pull_request: _Count = 3


class SizeBudget(_Table):
    skill_tokens: _Count = 5_000
    reference_tokens: _Count = 20_000
    allowance_tokens: Annotated[NonNegativeInt, Strict()] = 250
    command_tokens: _Count = 4_000
    agent_tokens: _Count = 4_000
    instructions_tokens: _Count = 2_000
    instructions_allowance_tokens: Annotated[NonNegativeInt, Strict()] = 100


class LintSettings(_Table):
    off: list[str] = []
    # Rules by a file or a folder, from the root.
    off_in: dict[str, list[str]] = {}


class ReviewSettings(_Table):
    stance: Annotated[Literal["neutral", "adversarial"], _AnyCase] = "neutral"
    rules: list[str] = []


class LeakSettings(_Table):
    allow: list[re.Pattern[str]] = []
    forbidden: list[re.Pattern[str]] = []


class Settings(_Table):
    """What the repository's maintainers chose."""

    version: Literal[1] = 1
    forge: Annotated[Literal["local", "github"], _AnyCase] = "local"
    issues_repo: str | None = None
    trusted_logins: list[str] = ["github-actions[bot]"]
    checks: list[str] = []
    after_edit: str | None = None
    allow_unproven: bool = True
    mirrors: dict[str, list[str]] = {}
    exclude: list[str] = []
    targets: list[Annotated[Kind, _AnyCase]] = list(KINDS)
    night: NightLimits = NightLimits()
    size: SizeBudget = SizeBudget()
    lint: LintSettings = LintSettings()
    review: ReviewSettings = ReviewSettings()
    leaks: LeakSettings = LeakSettings()


class UserSettings(_Table):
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
    if len(data) > MAX_BYTES or _DEEP_KEY.search(data):
        limits = f"over {MAX_BYTES:,} bytes, or a key with {MAX_KEY_DOTS} dots"
        raise UsageError(f"{name} has {limits}. Shorten it.")
    try:
        return kind.model_validate(tomllib.loads(data.decode("utf-8-sig")))
    except UnicodeDecodeError as error:
        raise UsageError(f"{name} is not UTF-8. Save it as UTF-8.") from error
    except ValidationError as error:
        faults = "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: "
            + ("unknown key" if fault["type"] == "extra_forbidden" else fault["msg"])
            for fault in error.errors()
        )
        raise UsageError(f"{name}: {faults}. The keys are listed in docs/settings.md.") from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} is not valid TOML: {error}. Correct that line.") from error
    except OverflowError as error:
        raise UsageError(f"{name} has a number that is too large. Lower it.") from error
