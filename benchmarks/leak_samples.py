"""Made-up leaks and look-alikes, in the surroundings where people and agents write them.

Every value is drawn at run time from a seed, so none is real and none is stored here.
"""

import base64
import json
import string
import uuid
from collections.abc import Callable, Iterator
from random import Random
from typing import NamedTuple

_ALPHABETS = {
    "n": string.ascii_letters + string.digits,
    "u": string.ascii_letters + string.digits + "-_",
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "d": string.digits,
    "l": string.ascii_lowercase + string.digits,
    "c": string.ascii_uppercase + "234567",
}
_CHOICES = {
    "user": "ingrid rkowalski wei.zhang amara_o sbianchi hiro42 Dmitri j-park nsingh teo",
    "firm": "halvern ostrava-labs pikewood zentrix marlowe bluefjord corvid9",
    "box": "artifactory sonar pg-primary redis-03 kibana nexus argocd build7 jira",
    "word": "Harbour Marmot Quince Lantern Tundra Saffron",
}

# {n24} is 24 characters of the alphabet n, and {user} one of the choices.
LEAKS = {
    "credential": (
        *("sk-ant-api03-{u93}AA", "sk-ant-admin01-{u93}AA", "sk-ant-ort01-{u95}", "sk-{n48}"),
        *("sk-{h32}", "ghp_{n36}", "ghu_{n36}", "ghr_{n76}", "glrt-{u20}", "glptt-{h40}"),
        *("xoxp-{d12}-{d12}-{d13}-{h32}", "xapp-1-A{c10}-{d13}-{h64}", "rk_live_{n24}"),
        *("whsec_{n32}", "ASIA{c16}", "AKIA{c16}", "AIza{u35}", "GOCSPX-{u28}", "xai-{n80}"),
        *("pplx-{n48}", "r8_{n37}", "tvly-{n32}", "dckr_pat_{u27}", "dp.pt.{n43}", "pul-{h40}"),
        *("sbp_{h40}", "figd_{u40}", "PMAK-{h24}-{h34}", "glsa_{n32}_{h8}", "sq0atp-{u22}"),
        *("lsv2_pt_{h32}_{h10}", "nvapi-{u64}", "tskey-auth-k{n11}CNTRL-{n32}", "ATATT3{u186}"),
        "https://discord.com/api/webhooks/{d18}/{u68}",
        "https://hooks.slack.com/services/T{c10}/B{c10}/{n24}",
        "https://api.telegram.org/bot{d10}:AA{u33}/sendMessage",
        "redis://:{n20}@cache.{firm}.io:6379/0",
        "amqps://worker:{word}{d4}!@mq.{firm}.io",
        "https://{h40}@github.com/{firm}/tools.git",
        "https://{firm}.blob.core.windows.net/x?sv=2022-11-02&sig={n43}%3D",
        "https://api.{firm}.io/v2/items?access_token={n32}&page=2",
        *("export SMTP_PASS='{word}#{d4}'", "password: {n16}", '"clientSecret": "{u40}"'),
        *("SECRET_KEY_BASE={h64}", "x-api-key: {h32}", "TWILIO_AUTH_TOKEN={h32}"),
        *("PGPASSWORD={n14} psql", "mysql -u root -p{n14} shop", "curl -u ops:{n18} $URL"),
        *("//npm.example.com/:_authToken={uuid}", "HEROKU_API_KEY={uuid}"),
        *("<password>{n18}</password>", "Server=db;User Id=sa;Password={word}{d3}$x;"),
        *("Authorization: Basic {basic}", "Authorization: Token {h40}", "--api-key={n32}"),
        *("const apiToken = '{l32}';", "the password is {word}{d4}!", "Cookie: session={n40}"),
        *("machine api.{firm}.io login ops password {n20}", "OPENAI_KEY = '{n40}'"),
        *("docker login -u ops -p {n24}", "aws configure set aws_secret_access_key {b40}"),
        *('api_key: str = "{n32}"', 'os.environ["API_TOKEN"] = "{n32}"', "API key: {n32}"),
    ),
    "home_path": (
        *("/Users/{user}", "/home/{user}/.ssh/config", "D:\\Users\\{user}\\Desktop\\a.txt"),
        *("c:\\users\\{user}\\appdata", "/c/Users/{user}/dev", "/var/home/{user}/code"),
        *("PATH=/usr/bin:/home/{user}/bin", "vscode://file/Users/{user}/a.py:3"),
        *("%2FUsers%2F{user}%2Fwork", "-v /home/{user}/data:/data", "-Users-{word}-code-shop"),
        *("at run (/Users/{user}/app/i.js:3:9)", "/private/tmp/c/-home-{word}-shop/x"),
        *("C:\\Documents and Settings\\{user}\\x", "devbox:/home/{user}/out"),
    ),
    "internal_host": (
        *("{box}.{firm}.internal", "http://{box}.corp/ui", "ssh {box}.{firm}.lan"),
        *("{box}.prod.{firm}.local:5432", "https://{box}.intranet.{firm}.de/x"),
        *("{box}.{firm}.svc.cluster.local", "{box}.tail{h5}.ts.net", "{box}.home.arpa"),
        *("ip-172-31-{octet}-{octet}.{firm}.internal", "git@{box}.{firm}.corp:a/b.git"),
        *("{box}.int.{firm}.com", "https://{box}.{firm}.private/", "PC-{word}.localdomain"),
        *("{box}.c.{firm}.internal", "https://{box}.corp.{firm}.co.uk", "{box}.{firm}.svc:8080"),
    ),
    "private_ip": (
        *("10.{octet}.{octet}.{octet}", "ssh ops@172.20.{octet}.{octet}", "192.168.1.{octet}"),
        *("10.{octet}.{octet}.{octet}/32", "100.101.{octet}.{octet}", "fd7a:{h4}:{h4}::{h3}"),
        *("server 10.0.{octet}.{octet}:8080;", "host=192.168.{octet}.{octet}"),
    ),
    "email": (
        *("{user}@{firm}.com", "mailto:{user}@{firm}.co.jp", "{user}+ci@gmail.com"),
        *("Ana Ruiz <{user}@{firm}.io>", "{user}@cs.{firm}.edu", "{d9}@qq.com"),
        *("{user}%40{firm}.com", "{word}.{word}@{firm}.de", "git config user.email {user}@hey.com"),
    ),
}
HARMLESS = (
    *("commit {h40}", "{h7}..{h7}", "sha256:{h64}", '"integrity": "sha512-{b86}=="', "{uuid}"),
    *("cache_key: {h32}", "key={h16}", "call_{n24}", "Idempotency-Key: {uuid}", "pk_live_{n24}"),
    *("skillmend <bot@skillmend.invalid>", "skillmend/deploy-{h12}", "Skillmend-Finding: {h16}"),
    *('"key": "{h64}"', "data:image/png;base64,{b200}", "nextPageToken: {n32}", "etag: {h32}"),
    *("https://docs.google.com/document/d/{u44}/edit", "chunk-{n8}.js", "max_tokens: 4096"),
    *("password = getpass()", "token = response.json()['access_token']", "password: string;"),
    *("api_key=settings.OPENAI_API_KEY", "secretName: tls-cert-2024", "TOKEN=$(gh auth token)"),
    *("sk-ant-api03-XXXXXXXXXXXXXXXXXXXXXXXX", "OPENAI_API_KEY=sk-your-key-goes-here"),
    *("password: ********", "tokenizer: bert-base-uncased-v2", "the token is refreshed hourly"),
    *("mysql://root:root@localhost/db", "risk-assessment-framework-v2-final", "pwd: /srv/app2"),
    *("secret: projects/p1/secrets/db/versions/3", "auth: oauth2-proxy", "pass: 120/125"),
    *("password_hash = bcrypt.hash(pw, 12)", "password: argon2id", "token: <paste yours>"),
    *("/home/$USER/x", "/Users/<you>/x", "C:\\Users\\%USERNAME%\\x", "/home/ubuntu/app"),
    *("GET /users/{d3}", "https://{firm}.com/home/pricing", "app/home/page.tsx", "/api/Users/7"),
    *("/home/linuxbrew/.linuxbrew", "/Users/yourname/x", "C:\\Users\\Public\\x", "/home/.cache"),
    *("CLAUDE.local.md", "import a.b.internal.Util", "self.cache.local", "vite.config.local.ts"),
    *("metadata.google.internal", "my-svc.my-namespace.svc.cluster.local", "~/.local/bin"),
    *("10.0.0.0/16", "192.0.2.{octet}", "8.8.8.8", "macOS 10.15.7", "nvidia-curand==10.3.2.106"),
    *("172.32.{octet}.{octet}", "1.3.6.1.4.1.10.2.3.4", "192.168.x.x", "Chrome/100.0.4896.75"),
    *("user@host", "you@yourcompany.com", "@scope/pkg@1.2.3", "icon@3x.webp", "a@b.test"),
    *("uses: org/act@v4.1.0", "git@gitlab.com:a/b.git", "getty@tty1.service", "y = W@x.T"),
)
_SURROUNDINGS: tuple[Callable[[str], str], ...] = (
    *(form.format for form in ("{}", "| old | {} | kept |", "<code>{}</code>", "+    {}")),
    *(form.format for form in ("Was it {}?", "[{}]", "值为{}，请检查", "“{}”", "_{}_", "\t{}\r")),
    *(form.format for form in ("2027-01-03T10:00:01Z WARN {} retry=2", "\x1b[31m{}\x1b[0m")),
    lambda value: json.dumps({"out": f"ran\n\t{value}\n"}),
    lambda value: json.dumps({"arguments": json.dumps({"cmd": f"é {value}\nls"})}),
    lambda value: value[: len(value) // 2] + "\u200b" + value[len(value) // 2 :],
    lambda value: value.replace("_", "\\_").replace(".", "\\.") if "\\" not in value else value,
)


class Sample(NamedTuple):
    """One line. Its category is None if it is harmless."""

    category: str | None
    form: str
    text: str


class Values:
    """The fields of a form."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)

    def fill(self, form: str) -> str:
        return form.format_map(self)

    def __getitem__(self, field: str) -> str:
        if field in _CHOICES:
            return self.random.choice(_CHOICES[field].split())
        if field == "octet":
            return str(self.random.randint(3, 250))
        if field == "uuid":
            return str(uuid.UUID(int=self.random.getrandbits(128), version=4))
        if field == "basic":
            return base64.b64encode(self.fill("{user}:{n14}").encode()).decode()
        return "".join(self.random.choices(_ALPHABETS[field[0]], k=int(field[1:])))


def samples(seed: int) -> Iterator[Sample]:
    """Each form in each surrounding."""
    values = Values(seed)
    for category, forms in (*LEAKS.items(), (None, HARMLESS)):
        for form in forms:
            for surround in _SURROUNDINGS:
                yield Sample(category, form, surround(values.fill(form)))
