import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import Struct
from msgspec.structs import fields

from skillmend_core.errors import UsageError
from skillmend_core.settings import (
    NightLimits,
    Settings,
    UserSettings,
    load_settings,
    load_user_settings,
    parse_settings,
)
from tests.support.repos import commit, skillmend, write
from tests.support.texts import AWKWARD

TOML = 'forge = "github"\n[night]\nfindings = 2\n'


def test_a_narrow_allow_may_match_an_empty_value():
    read = parse_settings(Settings, b"[leaks]\nallow = ['^[0-9.]*$']", "skillmend.toml")
    assert read.leaks.allow[0].search("10.0.0.1")


@pytest.mark.parametrize(
    "text",
    [
        TOML.replace("\n", "\r\n"),
        f"\ufeff{TOML}",
        TOML.replace("\n", "\n\n").replace("gith", "GitH"),
    ],
)
def test_the_file_as_people_save_it(repo, text):
    commit(repo, {"skillmend.toml": text})
    assert load_settings(repo) == Settings(forge="github", night=NightLimits(findings=2))


@pytest.mark.parametrize(("word", "meant"), [('"No"', False), ("0", False), ('"on"', True)])
def test_a_switch_and_a_choice_in_other_words(word, meant):
    text = f'allow_unproven = {word}\ntargets = ["Skill"]\n[review]\nstance = "Adversarial"'
    read = parse_settings(Settings, text.encode(), "this.toml")
    assert (read.allow_unproven, read.targets) == (meant, ["skill"])
    assert read.review.stance == "adversarial"


def test_only_the_default_branch_counts(repo):
    repo.run("switch", "-qc", "change")
    commit(repo, {"skillmend.toml": TOML})
    assert load_settings(repo) == Settings()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[night]\nfindngs = 2", "night.findngs: unknown key"),
        ('model = "claude"', "model: unknown key"),
        ("[night]\nfindings = 0", "greater than 0"),
        ("[night]\nfindings = true", "night.findings"),
        ("[night]\nminutes = nan", "night.minutes: expected a number greater than 0"),
        ("[night]\nminutes = inf", "finite"),
        ('forge = "gitlab"', "forge: there is no choice 'gitlab'. Write 'local' or 'github'"),
        ('checks = "make"', "list"),
        ('[leaks]\nallow = ["("]', "regular expression"),
        ('[leaks]\nallow = [""]', "pattern 1 of `allow` matches values of every kind"),
        *(
            (f"[leaks]\nallow = ['{wide}']", "every kind")
            for wide in (".*", "a.com|.+", ".{8,}", r"\b")
        ),
        ('[leaks]\nallow = ["a", "b|"]', "pattern 2 of `allow` matches values of every kind"),
        ("version = 2", "version"),
        ("forge = github", "line 1"),
        (TOML.encode("utf-16"), "Save it as UTF-8"),
        ("a." * 30_000 + "a = 1", "50 dots"),
        ("#" * 1_000_001, "1,000,000 bytes"),
        ("version = " + "1" * 5000, "not valid TOML"),
        ('[leaks]\nallow = ["a{99999999999999999999}"]', "too large"),
    ],
    ids=lambda value: repr(value[:40]),
)
def test_a_fault_is_named(repo, text, said):
    commit(repo, {"skillmend.toml": text})
    with pytest.raises(UsageError, match=said):
        load_settings(repo)


@given(st.integers(0, len(TOML)), st.integers(0, 3), AWKWARD)
def test_a_damaged_file_is_read_or_named(place, lost, added):
    text = TOML[:place] + added + TOML[place + lost :]
    try:
        settings = parse_settings(Settings, text.encode(errors="replace"), "this.toml")
    except UsageError as refusal:
        assert str(refusal).startswith("this.toml")
    else:
        assert settings.night.findings > 0


def test_a_forbidden_pattern_that_may_match_nothing_finds_only_text(repo):
    settings = '[leaks]\nforbidden = ["", "|Nightjar"]'
    commit(repo, {"skillmend.toml": settings, "a.md": "Plain.\n", "b.md": "A Nightjar.\n"})
    assert [skillmend("scan", file, cwd=repo.root).returncode for file in ("a.md", "b.md")] == [
        0,
        1,
    ]


def test_the_users_file(repo, home):
    assert load_user_settings().model == "none"
    write(home, {".config/skillmend/config.toml": '\ufeffmodel = "claude"\r\n'})
    assert load_user_settings().model == "claude"
    write(home, {".config/skillmend/config.toml": 'modle = "claude"'})
    done = skillmend("triage", cwd=repo.root)
    assert (done.returncode, "docs/settings.md" in done.stderr) == (2, True)


def keys(table, prefix=""):
    for field in fields(table):
        if isinstance(field.default, Struct):
            yield from keys(field.type, f"{field.name}.")
        else:
            yield prefix + field.name


def test_the_manual_lists_every_key_and_no_other():
    manual = (Path(__file__).parents[2] / "docs/settings.md").read_text()
    listed = re.findall(r"^\| `([\w.]+)` \|", manual, re.M)
    assert sorted(listed) == sorted([*keys(Settings), *keys(UserSettings)])
