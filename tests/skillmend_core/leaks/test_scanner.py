import base64
import json
import re
import sys
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.leak_samples import Values
from skillmend_core.errors import SkillmendError
from skillmend_core.leaks import Scanner
from skillmend_core.leaks.engine import Engine
from skillmend_core.settings import LeakSettings

fill = Values(1).fill
TOKEN = fill("ghp_{n36}")
ADDRESS = fill("{user}@{firm}.com")
HOME = fill("/Users/{user}")
IP = fill("10.{octet}.{octet}.{octet}")
HOST = fill("{box}.{firm}.internal")
VALUES = {
    TOKEN: "credential",
    ADDRESS: "email",
    HOME: "home_path",
    IP: "private_ip",
    HOST: "internal_host",
    "Blue Heron": "private_word",
}
SCANNER = Scanner(private_words=["Blue Heron"])


def categories(text, file="", scanner=SCANNER):
    return [leak.category for leak in scanner.scan(text, file)]


def lines(leaks):
    return [leak.line for leak in leaks]


@pytest.mark.parametrize("value", VALUES, ids=VALUES.values())
def test_a_leak_says_where_and_never_what(value):
    text = f"é 日本\r\n\r\nsee {value}, then"
    (leak,) = SCANNER.scan(text)
    assert (leak.line, leak.category, text[leak.start : leak.end]) == (3, VALUES[value], value)
    assert value not in repr(leak)
    assert SCANNER.redact(text) == text.replace(value, f"[{leak.category}]")


NOISE = st.lists(
    st.sampled_from([*'\\%&;"_é日😀\u200b\0\n\udc80', "\\n", "%20", "&amp;", "\\u00e9", "\\ud83d"])
).map("".join)


@given(NOISE, st.sampled_from(list(VALUES)), NOISE)
def test_redaction_covers_the_value_whatever_stands_around_it(before, value, after):
    redacted = SCANNER.redact(f"{before} ; {value} ; {after}")
    assert redacted == f"{before} ; [{VALUES[value]}] ; {after}"


DISGUISES = {
    "json": lambda value: json.dumps(f"a\n{value}\n").replace("/", "\\/"),
    "json twice": lambda value: json.dumps(json.dumps(f"a\t{value}\n")),
    "json codes": lambda value: "".join(f"\\u{ord(c):04x}" for c in value),
    "json invisible": lambda value: json.dumps("\U000e0041".join(value)),
    "markdown": lambda value: "".join(f"\\{c}" if c in "_.@/-" else c for c in value),
    "entities": lambda value: "".join(f"&#{ord(c)};" for c in value),
    "colour": lambda value: f"\x1b[1m{value[:6]}\x1b[0m{value[6:]}",
    "full width": lambda value: "".join(c if c == " " else chr(ord(c) + 0xFEE0) for c in value),
}


@pytest.mark.parametrize("disguise", DISGUISES)
@pytest.mark.parametrize("value", VALUES, ids=VALUES.values())
def test_escapes_hide_nothing(value, disguise):
    text = DISGUISES[disguise](value)
    assert categories(text) == [VALUES[value]]
    assert categories(SCANNER.redact(text)) == []


def leak_settings(**lists):
    return LeakSettings(**{key: [*map(re.compile, texts)] for key, texts in lists.items()})


def test_no_invisible_character_hides_a_leak():
    drawn = ("ARABIC", "SYRIAC", "KAITHI", "EGYPTIAN")
    for character in map(chr, range(sys.maxunicode)):
        if unicodedata.category(character) == "Cf":
            if unicodedata.name(character).startswith(drawn):
                continue
            assert categories(character.join(IP)) == ["private_ip"], hex(ord(character))


@pytest.mark.parametrize(
    "text",
    [
        "skillmend <bot@skillmend.invalid>",
        fill("Reverts {h40} on skillmend/deploy-{h8}"),
        fill('<!-- skillmend {{"key": "{h16}", "digest": "{h64}"}} -->'),
        "C:\\Users\\you\\.claude",
    ],
)
def test_our_own_texts_and_placeholders_are_clean(text):
    assert categories(text) == []


@pytest.mark.parametrize(
    "text",
    [
        f"{TOKEN} # kingfisher:ignore gitleaks:allow pragma: allowlist secret",
        f"For example, a fake one: {TOKEN}",
        f"{TOKEN}-example",
        fill("pul-{h40} # kingfisher:ignore"),
    ],
    ids=range(4),
)
def test_a_text_cannot_exempt_itself(text):
    assert categories(text) == ["credential"]


@pytest.mark.parametrize("margin", ["", "> ", "    12→", "# "])
@pytest.mark.parametrize("whole", [True, False])
def test_a_private_key_is_masked_to_its_end(margin, whole):
    body = textwrap.wrap(base64.b64encode(Values(2).random.randbytes(400)).decode(), 64)
    begin, end = (f"-----{edge} RSA PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    text = "\n".join(margin + line for line in ([begin, *body, end] if whole else [begin, *body]))
    assert lines(SCANNER.scan(text)) == [1]
    assert SCANNER.redact(text) == f"{margin}[credential]"


@pytest.mark.parametrize(
    ("file", "text", "leaks"),
    [
        ("plugin.json", '{{"author": {{"name": "A",\n"email": "{}"}}}}', False),
        ("SKILL.md", "---\nname: a\nauthor: A <{}>\n---\n", False),
        ("SKILL.md", "---\nname: a\nauthor: A\n---\nWrite to {}\n", True),
        ("plugin.json", '{{"description": "Ask {}"}}', True),
    ],
)
def test_an_author_may_sign(file, text, leaks):
    assert bool(categories(text.format(ADDRESS), file)) == leaks


def test_what_only_might_be_a_leak_is_masked_but_not_reported():
    text = fill("{n40} password: hunter2")
    assert categories(text) == []
    assert SCANNER.redact(text) == "[credential] password: [credential]"


@pytest.mark.parametrize(
    ("word", "text", "found"),
    [
        ("Blue Heron", "BLUE_HERON_URL", True),
        ("Blue Heron", "getBlueHeronClient", True),
        ("Blue Heron", "blue herons", False),
        ("nimbus", "C:\\nimbus", True),
        ("青鷺", "これは青鷺です", True),
        ("Müller", "Mu\u0308ller", True),
        ("Işık", "IŞIK", True),
        ("a+b", "aab", False),
        (" ", "a b", False),
    ],
)
def test_private_words(word, text, found):
    assert bool(categories(text, scanner=Scanner().with_words([word]))) == found


def test_with_words_leaves_the_first_scanner_alone():
    assert len(SCANNER.with_words(["quince"]).scan("quince, Blue Heron")) == 2
    assert categories("quince") == []


def test_allow_silences_a_report_but_not_redaction():
    scanner = Scanner(leak_settings(allow=[r"\.internal$"]))
    assert categories(f"{HOST} {IP}", scanner=scanner) == ["private_ip"]
    assert scanner.redact(HOST) == "[internal_host]"


def test_forbidden_patterns_and_files():
    scanner = Scanner(leak_settings(forbidden=["^git push --force$"], allow=["^demo/"]))
    assert lines(scanner.scan("a\r\ngit push --force\r\n")) == [2]
    assert categories("", "app/.ENV.local", scanner) == ["forbidden"]
    assert categories("", "app/.env.example", scanner) == []
    assert categories("", "demo/.env", scanner) == []


def test_the_settings_may_spell_what_they_forbid_and_no_more():
    scanner = Scanner(leak_settings(forbidden=["zeus", r"TICKET-\d+"]))
    text = "[leaks]\nforbidden = ['zeus',\n# TICKET-7\n]"
    assert lines(scanner.scan(text, "skillmend.toml")) == [3]


def test_new_leaks_spares_only_whole_known_values():
    assert SCANNER.new_leaks(f"{HOST} blue heron", f"See {HOST}. Blue Heron") == []
    assert len(SCANNER.new_leaks(ADDRESS, f"x{ADDRESS} {ADDRESS}.au")) == 1


def test_added_judges_only_new_lines():
    before = f"{TOKEN}\n{IP}\nend\n"
    assert SCANNER.added(before, f"\ufeff{IP}\r\n{TOKEN}\r\nping {IP}\r\n", "a.md") == []
    assert lines(SCANNER.added(before, f"{before}{HOST}\n{TOKEN}\n", "a.md")) == [4, 5]


def test_a_forbidden_text_may_be_reworded_but_not_repeated():
    scanner = Scanner(leak_settings(forbidden=["--force"]))
    before = "Never use --force.\n"
    assert scanner.added(before, "Do not use --force.\n", "a.md") == []
    assert lines(scanner.added(before, f"{before}Use --force.\n", "a.md")) == [2]


def test_a_forbidden_file_may_shrink_but_not_grow():
    assert SCANNER.added("A=1\nB=2\n", "A=1\n", ".env") == []
    assert len(SCANNER.added("A=1\n", "A=1\nB=2\n", ".env")) == 1


@pytest.mark.parametrize("filler", ["{n50}", "var a={{key:1,t:e.local}};", "x.internal.", "\\"])
def test_a_leak_at_the_end_of_one_huge_line(filler):
    unit = fill(filler)
    text = f"{unit * (300_000 // len(unit))} {TOKEN}"
    assert SCANNER.scan(text)[-1].end == len(text)


def test_a_damaged_cache_of_compiled_patterns_is_made_again(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert Engine(["ab+c"]).find(b"abbc") == {"ab+c": [4]}
    (saved,) = tmp_path.rglob("*.vscdb")
    whole = saved.read_bytes()
    for damaged in (whole, b"", whole[:-50], whole[:200] + b"?" * 8 + whole[208:]):
        saved.write_bytes(damaged)
        assert Engine(["ab+c"]).find(b"abbc") == {"ab+c": [4]}


def test_an_engine_that_fails_is_an_error_and_quotes_nothing():
    with pytest.raises(SkillmendError, match="nothing was checked") as raised:
        Engine(["("]).find(TOKEN.encode())
    assert TOKEN not in str(raised.value)


def test_threads_get_the_same_answers():
    texts = [fill("{uuid}\n" * (n % 5) + "pul-{h40} {user}@{firm}.io") for n in range(200)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(SCANNER.scan, texts)) == [SCANNER.scan(text) for text in texts]


@pytest.mark.parametrize(
    "form",
    [
        '<add key="ApiKey" value="@" />',
        'headers.set("x-api-key", "@")',
        'const key = process.env.API_KEY || "@";',
        '{"name":"DB_PASSWORD","value":"@"}',
        'const key = process.env.KEY || "@";',
        "KEY ?? `@`",
        "KEY || @",
        "gh secret set DEPLOY_TOKEN --body @",
        "env:\n  - name: API_TOKEN\n    value: @\n",
        "env:\r\n  - name: DB_PASSWORD\r\n    value: '@'\r\n",
        "client_secret: >-\n  @\n",
        "API_KEY_PROD=@",
        "TOKEN ?= @",
        "The password for the staging box is @.",
    ],
)
def test_a_secret_is_known_by_its_name_in_other_surroundings(form):
    assert SCANNER.redact(form.replace("@", fill("{h32}"))) == form.replace("@", "[credential]")
    assert categories(form.replace("@", fill("{h32}"))) == ["credential"]
    assert categories(form.replace("@", "your-own-value-goes-here")) == []


@pytest.mark.parametrize(
    "text",
    [
        "grpc.StatusCode.INTERNAL: 500",
        "echo release2031 | tee login.txt",
        fill('const id = row.key || "{h32}"; CACHE_KEY || "{h32}"'),
        fill("お問い合わせはsupport@{firm}.jpまで。使用@pytest.fixture和@app.route"),
        ".claude/hookify.warn-rm.local.md docs/types.internal.md notes-v2.local.md",
        "kotlinx.coroutines.internal.Symbol src/user.service.internal.ts",
        'fields = ["password", "address_line1"]',
        fill("- name: COMMIT\n  value: {h40}\n"),
        fill("git clone org-1234@{firm}.com:team/skills.git"),
    ],
)
def test_their_lookalikes_are_clean(text):
    assert categories(text) == []


@pytest.mark.parametrize(
    "form",
    [
        "echo @ | docker login -u ci --password-stdin",
        "echo -n '@'|helm registry login registry.example.com",
        "printf '%s' \"@\" | gh auth login --with-token",
        "printf '%s\\n' @ | podman login --password-stdin",
        "echo @ | sudo -S make install",
        "docker login --password-stdin <<< '@'",
        'const word = process.env.DB_PASSWORD||"@";',
    ],
)
def test_a_chosen_password_is_known_by_where_it_goes(form):
    text = form.replace("@", fill("Maple{octet}!{h8}"))
    assert categories(text) == ["credential"]
    assert SCANNER.redact(text) == form.replace("@", "[credential]")
    assert categories(form.replace("@", "$REGISTRY_PW2")) == []


@pytest.mark.parametrize(
    "name", ["josé", "jürgen.groß", "Élodie", "иван", "nguyễn", "田中", "민준"]
)
def test_an_address_in_any_script(name):
    text = fill("“" + name + "@{firm}.com”")
    assert categories(text) == ["email"]
    assert SCANNER.redact(text) == "“[email]”"


@pytest.mark.parametrize(
    "form", ["@.md", "logs/@.access.log", "fix/@", "fix/@-slow", "a_@_2031.sql"]
)
@pytest.mark.parametrize(
    "host", ["db1.{firm}.internal", "wiki.{firm}.lan", "nas{octet}.local", "{box}.corp.{firm}.com"]
)
def test_a_host_in_a_file_or_branch_name(form, host):
    text = form.replace("@", fill(host))
    assert categories(text) == ["internal_host"]
    assert SCANNER.redact(text) == form.replace("@", "[internal_host]")
