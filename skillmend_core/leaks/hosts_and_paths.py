"""Home folders, internal hosts and private addresses."""

import re

from skillmend_core.leaks.rule import Looks, Rule, text_before, words

_SHARED_ACCOUNTS = words(
    """user users username user_name user-name name you me myuser myname someone somebody example
    foo bar shared public default all guest runner runneradmin node app appuser ubuntu debian
    ec2-user vscode codespace codespaces jovyan linuxbrew circleci travis jenkins git vagrant
    docker nonroot root admin administrator www www-data coder gitpod claude agent sandbox test
    testuser demo pi site postgres deploy dev developer devuser builder build ci worker index
    login other nobody airflow gradle path project projects settings dashboard profile
    azureuser centos opc oracle hadoop cloudshell rstudio dnanexus odoo frappe pptruser seluser"""
)
_STOCK_NAMES = words(
    """johndoe janedoe john.doe jane.doe john_doe jdoe doe alice bob carol charlie eve mallory john
    jane joe johnsmith john.smith jsmith"""
)
_STOCK_DOMAINS = words(
    """example test invalid localhost company mycompany domain mydomain myorg org contoso
    university myapp foo bar acme acmecorp acme-corp corp mycorp my-company email website site
    mysite fabrikam sample demo"""
)


def is_stock_domain(host: str) -> bool:
    labels = host.lower().split(".")
    return labels[-1] in ("test", "invalid", "localhost", "example") or "example" in labels[-3:]


def is_placeholder_domain(host: str) -> bool:
    return any(
        label in _STOCK_DOMAINS or label.startswith(("your", "example"))
        for label in re.sub(r"\.(?:co|ac|com)(?=\.\w\w$)", "", host.lower()).split(".")[-2:-1]
    )


def _account(name: str) -> Looks:
    name = re.sub(r"(?<=[a-z])\d$", "", name.lower())
    if len(name) == 1 or name in _SHARED_ACCOUNTS or name.startswith(("your", "my_", "my-", "xxx")):
        return Looks.HARMLESS
    stock = name in _STOCK_NAMES or re.search(r"[_-]user$|^(?:user|test|example)[_-]", name)
    return Looks.EXAMPLE if stock else Looks.REAL


# What may stand before a home folder: a drive, a mount, a compiler's flag, or no path at all.
_ROOT = re.compile(
    r"(?:(?:^|[^\w.~/\\}>)\]-]|\W[>)\]]|<\w+>)(?:_{0,2}|~~|-[A-Za-z])(?:/[A-Za-z])?"
    r"|://(?:file)?|\.\.\.|/(?:gpfs|lustre|scratch)"
    r"|/(?:mnt|cygdrive|host_mnt)(?:/[a-z])?|/(?:var|usr|export|nfs|data|host|Volumes/[\w ]+)"
    r"|wsl(?:\$|\.localhost)[\\/]+[\w.-]+|\s[ab])[\\/]*$",
    re.ASCII,
)


def _home(match: re.Match[str]) -> Looks:
    before = text_before(match, 60)
    windows = re.search(r"(?<![A-Za-z])[A-Za-z]:[\\/]*$", before)
    if match["folder"] not in ("Users", "home") and not windows:
        return Looks.HARMLESS
    if re.search(r"\.(?:html?|[jt]sx?|vue|php|md|css|png|svg|jsonl?|py)$", match["name"]):
        return Looks.HARMLESS
    looks = _account(match["name"].rstrip("_"))
    is_route = re.search(r"(?:GET|POST|PUT|PATCH|DELETE) $|(?:href|to)=.$", before)
    if looks is Looks.REAL and (is_route or not _ROOT.search(before)):
        return Looks.EXAMPLE
    return looks


_PRIVATE_ZONES = "corp|internal|intranet|intra"
_PRIVATE_ENDINGS = rf"{_PRIVATE_ZONES}|lan|localdomain|local|home\.arpa|ts\.net|service\.consul"
# As often an attribute, so these count only in a URL or with a port.
_DOUBTFUL_ENDINGS = "private|svc|home"
_PUBLIC_ENDINGS = (
    "com|net|org|io|dev|co|ai|cloud|app|tech|edu|gov|jp|de|uk|fr|cn|kr|eu|us|ca|au|in|nl"
)
_IN_PRIVATE_ZONE = rf"(?:\b(?:{_PRIVATE_ZONES})|\.int)\.[a-z0-9.-]{{1,80}}\.(?:{_PUBLIC_ENDINGS})"
_PRIVATE_HOST = re.compile(rf"\.(?:{_PRIVATE_ENDINGS})$|(?<!-){_IN_PRIVATE_ZONE}$")
_DOUBTFUL_HOST = re.compile(rf"\.(?:{_DOUBTFUL_ENDINGS})$")
_HOST_CUE = rf"(?i)(?:\.(?:{_PRIVATE_ENDINGS}|{_DOUBTFUL_ENDINGS})|{_IN_PRIVATE_ZONE})(?:\b|_)"
_LABEL = r"(?:[a-z0-9][a-z0-9-]{0,62}+\.)"
# Not those of source code, whose files are named after modules.
_DATA_FILE = (
    r"(?:\.[\w-]{1,30}){0,2}\.(?:md|txt|log|conf|cfg|ini|json|jsonl|ya?ml|toml|xml|csv|sql|html"
    r"|pem|crt|cer|csr|key|pub|zone|har|pcap|bak|dump|tar|t?gz|zip|pdf|png|jpe?g|sh)\b"
)
_IMPORTS = re.compile(r"(?:import|package|^\s*from|using) $|[\s\"'`/]\.$|^\.$")
_BEFORE_CODE = re.compile(rf"{_IMPORTS.pattern}|\w/$")
_BEFORE_HOST = re.compile(r"(?i)(?:host|ssh|ping|server)\w*\W{1,4}$")
_STOCK_NAMESPACE = re.compile(
    r"\.(?:default|namespace|istio-system|kube-system|monitoring|production|staging)\.svc(?:\.cluster\.local)?$"
)
_WELL_KNOWN_HOST = re.compile(
    r"(?:^|\.)(?:docker|containers|google|minikube|lima|orb)\.internal$|^localhost\."
    r"|^(?:ec2|compute)\.internal$|^(?:svc\.)?cluster\.local$"
    r"|^0\.0\.0-use\.local$|^(?:com|org|net|io|java|jdk|sun|android|kotlin)\."
)
_CODE_NAMES = words(
    """self this settings env config threading os sys process window module exports options opts
    args claude agents storage chrome browser compose docker-compose vars values rc development
    production package data state ctx context props scope flags meta type types"""
)
_STOCK_LABELS = _STOCK_DOMAINS | words(
    """default namespace ns svc cluster service services api app host hostname server backend
    frontend web my internal local name db database obj"""
)


def _host(match: re.Match[str]) -> Looks:
    host = match["value"][-253:].lower()
    labels = host.split(".")
    before, after = text_before(match), match.string[match.end() : match.end() + 3]
    addressed = before.endswith(("://", "@")) or re.match(r":\d\d", after)
    private = _PRIVATE_HOST.search(host) or (addressed and _DOUBTFUL_HOST.search(host))
    if not private:
        return Looks.HARMLESS
    if not addressed:
        in_code = labels[0] in _CODE_NAMES or labels[-2] in ("env", "config", "settings")
        constant = match["value"][-3:].isupper() and not match["value"].isupper()
        if in_code or constant or after.startswith("(") or _BEFORE_CODE.search(before):
            return Looks.HARMLESS
        # `thing.local` is as often an attribute as a machine.
        if re.fullmatch(r"[a-z]+\.(?:local|internal)", host) and not _BEFORE_HOST.search(before):
            return min(Looks.EXAMPLE, _private_host(host))
    return _private_host(host)


def _host_in_name(match: re.Match[str]) -> Looks:
    """Files are also called `settings.local.json` and `types.internal.md`, so this asks more."""
    host = match["value"].lower()
    first, *middle, last = host.split(".")
    numbered = re.search(r"(?<!\bv)(?<!\d)\d+$", first)
    doubtful = not numbered and (last == "local" or (last == "internal" and not middle))
    if doubtful or first in _CODE_NAMES or _IMPORTS.search(text_before(match)):
        return Looks.HARMLESS
    return _private_host(host)


def _private_host(host: str) -> Looks:
    if is_stock_domain(host) or _WELL_KNOWN_HOST.search(host):
        return Looks.HARMLESS
    stock = all(
        label in _STOCK_LABELS or label.startswith(("my-", "your")) or "example" in label
        for label in host.split(".")[:-1]
    )
    example = stock or _STOCK_NAMESPACE.search(host) or is_placeholder_domain(host)
    return Looks.EXAMPLE if example else Looks.REAL


# The first networks of each range, with the small or round host numbers that writers pick.
_TEXTBOOK_ADDRESS = re.compile(
    r"(?:10\.(?:[01]\.(?:[0-3]|10)|10\.10|20\.20)|192\.168\.(?:[0-2]|10|100)|172\.1[678]\.[01])"
    r"\.(?:\d|1[0-5]|2[0-2]|[35]0|10[0-5]|123|20[01]|254)"
    r"|10\.1\.2\.3|10\.20\.30\.40|10\.96\.0\.10?|100\.(?:64\.0\.1|100\.100\.100|101\.102\.103)"
)
_AS_AN_EXAMPLE = re.compile(r"(?i)\b(?:e\.g\.|for example|for instance|such as|example:)[^.]*$")


def _address(match: re.Match[str]) -> Looks:
    octets = [int(octet) for octet in match["value"].split(".")]
    first, second, _, last = octets
    private = (
        first == 10
        or (first == 172 and 16 <= second <= 31)
        or (first, second) == (192, 168)
        or (first == 100 and 64 <= second <= 127)
    )
    if not private or max(octets) > 255:
        return Looks.HARMLESS
    is_version = re.search(
        r"(?i)(?:version|\b(?:release|build|ver|cuda|section)|\xc2\xa7)\W{0,4}$|\w[=~<>]=$",
        text_before(match),
    )
    made_up = _TEXTBOOK_ADDRESS.fullmatch(match["value"]) or _AS_AN_EXAMPLE.search(
        text_before(match)
    )
    if is_version or last in (0, 255) or made_up:
        return Looks.EXAMPLE
    return Looks.REAL


RULES = (
    Rule(
        "home-folder",
        "home_path",
        cue=r"[/\\](?:Users|home)[/\\]|:[/\\]+(?i:users|documents and settings)[/\\]",
        # A name is in ASCII, or else is a whole folder's: prose may follow it with no space.
        pattern=r"""(?P<value>[/\\](?P<folder>(?i:users|documents[ ]and[ ]settings)|home)[/\\]{1,4}
            (?P<name>[\w\x80-\xff][\w.\x80-\xff-]{0,40}(?:[ ][A-Z][a-z]{1,20})?(?=[/\\])
            |\w(?:[\w.-]{0,40}\w)?))""",
        judge=_home,
    ),
    # Claude Code names a project's log folder after its path, with dashes for separators.
    Rule(
        "dashed-home-folder",
        "home_path",
        cue=r"-(?:Users|home)-",
        pattern=r"""(?<![\w-])_?
            (?P<value>(?:[A-Za-z]-|-mnt-[a-z])?-(?:Users|home)-(?P<name>\w+)[\w-]*+)""",
        judge=lambda match: _account(match["name"]),
    ),
    Rule(
        "internal-host",
        "internal_host",
        cue=_HOST_CUE,
        pattern=r"""(?<![A-Za-z0-9])(?<![A-Za-z0-9][._-])(?<!--)
            (?P<value>[A-Za-z0-9][A-Za-z0-9-]*+(?>(?:\.[A-Za-z0-9][A-Za-z0-9-]*+)+))(?!_\w)""",
        judge=_host,
    ),
    Rule(
        "host-in-name",
        "internal_host",
        cue=_HOST_CUE,
        # In a file's or a branch's name: before an ending or a further word, or after a folder.
        pattern=rf"""(?i)(?:(?P<folder>(?<=\w/))|(?<![a-z0-9])(?<![a-z0-9][.-]))
            (?P<value>{_LABEL}{{1,8}}
            (?:(?:{_PRIVATE_ZONES})\.{_LABEL}{{1,4}}(?:{_PUBLIC_ENDINGS})|{_PRIVATE_ENDINGS}))
            (?={_DATA_FILE}|-\w|_\d|(?(folder)(?![\w(]|\.\w)|(?!)))""",
        judge=_host_in_name,
    ),
    Rule(
        "private-address",
        "private_ip",
        cue=r"(?:10|172|192|100)\.\d{1,3}\.\d{1,3}\.\d",
        pattern=r"(?<![A-Za-z0-9])(?<!\d\.)(?P<value>1\d{1,2}(?:\.\d{1,3}){3})(?![A-Za-z0-9]|\.\d)",
        judge=_address,
    ),
    Rule(
        "private-address-6",
        "private_ip",
        cue=r"(?i)fd[0-9a-f]{2}:[0-9a-f]{1,4}:",
        pattern=r"""(?i)(?<![a-z0-9:])
            (?P<value>fd[0-9a-f]{2}(?::[0-9a-f]{1,4}){2}(?::{1,2}[0-9a-f]{1,4}){1,5})(?![a-z0-9:])""",
        judge=lambda match: Looks.EXAMPLE if match["value"].startswith("fd12:3456") else Looks.REAL,
    ),
)
