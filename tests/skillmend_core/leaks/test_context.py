import random
import string

import pytest

from benchmarks.leak_contexts import cases
from benchmarks.leak_samples import Values
from benchmarks.score_leaks import Case, is_found, is_masked
from skillmend_core.leaks import Scanner
from skillmend_core.leaks.documents import documents_at

fill = Values(3).fill
SCANNER = Scanner()
CASES = [case for seed in (21, 22) for case in cases(seed)]
SECRETS = [case for case in CASES if case.secret]


def categories(text, file=""):
    return [leak.category for leak in SCANNER.scan(text, file)]


def test_secrets_of_no_known_shape_are_reported_and_masked():
    found = [is_found(case, {leak.line for leak in SCANNER.scan(case.text)}) for case in SECRETS]
    assert sum(found) >= 0.97 * len(SECRETS)
    assert sum(map(is_masked, SECRETS)) >= 0.98 * len(SECRETS)


def test_look_alikes_are_not_reported():
    assert [
        case.text for case in CASES if not case.secret and categories(case.text, case.file)
    ] == []


def test_a_lone_random_key_is_masked_whatever_its_alphabet():
    keys = [fill(shape) for shape in ("{b40}", "{u43}", "{n20}", "{h32}") for _ in range(100)]
    left = [key for key in keys if SCANNER.redact(f"got {key} here") != "got [credential] here"]
    assert len(left) <= 4


@pytest.mark.parametrize(
    "text",
    [
        "If the tests pass: continue. Run `npm install react@17 @web3auth/modal`.",
        "def login(email: string, password: string) in src/auth/OAuth2Client.ts:42",
        fill("git revert {h40} in ~/.claude/projects/app/{uuid}.jsonl"),
        "password=REDACTED_CREDENTIAL_3FA9C1D2 Bearer REDACTED_PRIVATE_WORD_0B1C2D3E",
        "@Component sets width*3 and 300*kelvin.",
        "On 2031-04-05 at 10:22, 1 024 768 rows took 1234.5678 ms with Python 3.11.7.",
    ],
    ids=range(6),
)
def test_ordinary_text_stays_readable(text):
    assert SCANNER.redact(text) == text


@pytest.mark.parametrize(
    ("form", "category"),
    [
        ("+1 415 86{d1} 23{d2}", "phone"),
        ("06 52 {d2} 71 {d2}", "phone"),
        ("4539 1488 0343 " + "6467", "card_number"),
        ("3745 129834 " + "57104", "card_number"),
        ("536-9{d1}-17{d2}", "account_number"),
    ],
)
def test_a_personal_number_is_stopped_before_it_is_published(form, category):
    number = fill(form)
    text = f"It failed for a customer ({number})."
    assert [leak.category for leak in SCANNER.new_leaks(text, "")] == [category]
    assert SCANNER.new_leaks(text, known=f"Ours is {number}.") == []
    assert SCANNER.redact(text) == text.replace(number, f"[{category}]")


def test_an_example_file_may_make_up_addresses_but_not_hold_a_token():
    text = fill("10.44.{octet}.7 ghp_{n36}")
    assert categories(text, "docs/setup.md") == ["private_ip", "credential"]
    assert categories(text, "examples/setup.md") == ["credential"]


def test_a_sealed_secret_is_clean_but_a_plain_value_in_it_is_not():
    form = "kind: SealedSecret\nspec:\n  encryptedData:\n    api-key: {}\n"
    assert categories(form.format(fill("Ag{b120}"))) == []
    assert categories(form.format(fill("ghp_{n36}"))) == ["credential"]


@pytest.mark.parametrize(
    "form",
    [
        "run pul-{h40}",
        "the build has dapi{h32}",
        "see glft-{n20}",
        "SK{h32}",
        "datadog: {h32}",
        "heroku = {uuid}",
        "bao operator unseal {n44}",
        "openssl enc -d -aes128 -k birch-Zq{d2}xK7",
        'crypto.createHmac("sha256", "{n32}")',
        'api = Geocoder("eu", "{h32}")',
        "https://api.tides.dev/now?app_id={h32}",
        'child.expect("assword:")\nchild.sendline("Otter_k{d1}R7w42")',
    ],
)
def test_a_secret_is_known_by_its_provider_or_its_place(form):
    assert categories(fill(form)) == ["credential"]


@pytest.mark.parametrize(
    "form",
    [
        "sentry_release: {h40}",
        "vercel: commit={h40}",
        "cursor={n32}",
        'client.get_document("{n32}")',
        "re_compile_every_pattern_once and sk-learn-compatible-estimators",
        "**Grants Office**: grants" + "@northwind.mil",
    ],
)
def test_a_providers_name_or_a_call_alone_is_no_alarm(form):
    assert categories(fill(form)) == []


@pytest.mark.parametrize(
    "form", ["Heron-x7Q{d2}pL", "Tr0ub4dor&{d2}", "Meadow{d4}", "{h32}", "cus_{n24}", "{n12}7"]
)
@pytest.mark.parametrize("place", ["{}", "I typed {} twice", "ref={}", "| a | {} |"])
def test_what_looks_secret_is_masked_with_no_label(form, place):
    value = Values(5).fill(form)
    assert SCANNER.redact(place.format(value)) == place.format("[credential]")


def test_random_bytes_hold_no_leak_but_an_address_among_them_does(tmp_path):
    noise = random.Random(1).randbytes(2_000_000) + b"\0\xffk3" + b"x7@Qz.kF9-\0ab-" + b"c@de.fg\0"
    (file := tmp_path / "data.bin").write_bytes(noise + b"kim.lee" + b"@northwind.io\0")
    [document] = documents_at(file, None)
    text = document.read()
    [leak] = SCANNER.scan(text)
    assert (text[leak.start :][:7], leak.line) == ("kim.lee", noise.count(b"\n") + 1)


def test_each_of_many_kubernetes_secrets_is_read():
    text = "".join(fill("kind: Secret\nstringData:\n  db: {word}{d2}!x\n") for _ in range(1000))
    assert len(SCANNER.scan(text)) == 1000


@pytest.mark.parametrize(
    "form", ["SECRET_KEY = '%s'", "DB_PASSWORD=%s", 'password: "%s"', "my password is %s ok"]
)
@pytest.mark.parametrize("letters", [string.ascii_lowercase, string.ascii_letters])
def test_a_generated_password_is_masked_whole_whatever_its_punctuation(form, letters):
    draw, alphabet = random.Random(5), letters + string.digits + "!@#$%^&*()-_=+[]{};:,.<>?"
    values = ["".join(draw.choices(alphabet, k=draw.randint(16, 50))) for _ in range(100)]
    assert sum(is_masked(Case("", form % value, value, "")) for value in values) >= 95


@pytest.mark.parametrize(
    "text",
    [
        "password: z.string().min(8).max(64),",
        "token = jwt.sign({id:u.id},cfg.k)",
        "TOKEN=$(gh auth token) KEY=${X_KEY:-$2}",
        "key={`${row.id}-${i}`} key={i+1}>{xs[i]}</li>",
        "secret: ${{secrets.NPM_TOKEN}}",
    ],
    ids=range(5),
)
def test_code_that_gives_a_secret_its_value_stays_readable(text):
    assert SCANNER.redact(text) == text


@pytest.mark.parametrize(
    "form",
    [
        "golang.org/x/oauth2 v0.21.0 h1:{b43}=",
        "github.com/acme/secrets v1.2.0/go.mod h1:{b43}=",
        "Acme.Core, Culture=neutral, PublicKeyToken={h16}",
        '<assemblyIdentity publicKeyToken="{h16}" />',
    ],
)
def test_a_dependencys_checksum_is_not_reported(form):
    assert categories(fill(form)) == []


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("db.example.com:5432:orders:app:{}", "walnutgrove"),
        ("*:*:*:reader:{}", "Walnut29_V"),
        ('connect(url, "reader", "{}");', "mistralEq850-iX"),
    ],
)
def test_a_password_that_only_its_place_gives_away_is_masked(text, value):
    assert value not in Scanner().redact(text.format(value))


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("next=$(({} + 1))", "10#$last"),
        ("sed -i 's/^## {}\\n- New/' CHANGELOG.md", "Unreleased$/&"),
        ("if (( {} > 6 )); then", "10#$month"),
        ("age=$(( $(date +%s) - {} ))", "10#$last"),
        ("sed 's/## {}\\n- New/'", "Unreleased$/&"),
        ("migrations: [\n  {},\n]", "AddLocale1710000000000"),
        ("implements MigrationInterface {{\n  name = '{}'", "AddLocale1710000000000"),
        ("migrations: [{}]", "AddLocale1710000000000"),
    ],
)
def test_the_mask_leaves_a_script_working_and_hides_the_same_value_elsewhere(script, value):
    assert Scanner().redact(script.format(value)) == script.format(value)
    for place in ("password: {}", "the password is now {}", "log in as admin / {}", "use {} here"):
        assert value not in Scanner().redact(place.format(value))


@pytest.mark.parametrize(
    ("script", "value"),
    [
        ("sed -i 's/requirepass .*/requirepass {}/' redis.conf", "Sunflower$"),
        ("sed -i 's/^token=.*/token={}/' c.yml", "Sunflower$"),
        ("run the migration\nAPI_KEY={}", "Sunflower1357924680135"),
        ("for the migration, token: {}", "Sunflower1357924680135"),
    ],
)
def test_a_secret_beside_such_a_script_is_masked(script, value):
    assert value not in Scanner().redact(script.format(value))


@pytest.mark.parametrize(
    ("text", "secret", "harmless"),
    [
        ("- Wiki login: ops / {}.", "plum-Heron-4817", "password"),
        ("**Credentials:** `ann` / `{}`", "Marble-fox-2291", "$WIKI_PASSWORD"),
        ("Sign-in: Google / {}", "Quiet-lake-7730", "Microsoft365"),
        ("mail.login(user, '{}')", "qmvt hzra kwod pelc", "xxxx xxxx xxxx xxxx"),
        ("auth=(env['U'], '{}')", "bnus krwe gyoa tdlm", "your password goes here"),
    ],
)
def test_a_password_that_follows_its_user_is_reported(text, secret, harmless):
    assert categories(text.format(secret)) == ["credential"]
    assert secret not in SCANNER.redact(text.format(secret))
    assert categories(text.format(harmless)) == []
