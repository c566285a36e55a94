"""Tokens that a provider's prefix, or its name beside them, gives away."""

import re

from skillmend_core.leaks.rule import Looks, Rule, text_before
from skillmend_core.leaks.values import as_token, is_jumbled

# How tokens start. A random body must follow, so a prefix may be as short as `re_`.
_PREFIXES = """
    1//0 A3- ABSK AGE-SECRET-KEY-1 AIK_ AIza AKCp API- AQ.Ab AQVN ATAT AstraCS: BBDC- BSA CCDB1_
    CCIPAT_ CCIPRJ_ CLOJARS_ EAAA EAAC EAAM EZAK EZTK FLWSECK- FLWSECK_TEST- GOCSPX- GR1348941 HRKU-
    Mid-client- Mid-server- NRAK- NRII- NRJS- PMAK- PMAT- SG. SWMKEY- SWMTKN- ZXlK aact_
    access-development- access-production- access-sandbox- al- api_live api_org_ api_sandbox
    apify_api_ apk_ authress_ bedrock-api-key- bkaa_ bkaj_ bkar_ bkct_ bkpat_ bkps_ bkpt_ bkua_
    cfat_ cfk_ cfut_ cog_ configcat-sdk- csa_ csk- dapi dckr_ ddo_ ddp_ dnkey- doo_v1_ dop_v1_
    dor_v1_ dp.ct. dp.pt. dp.sa. dp.st. dt0c01. duffel_ dvc_ endr+ essu_ eyJrIjoi eyJtaXJv figd_
    fio-u- fm1a_ fm1r_ fm2_ fo1_ fw_ gcntfy- gho_ ghp_ ghr_ ghs_ ghu_ github_pat_ glagent- glc_
    glcbt- gldt- glffct- glft- glimt- gloas- glpat- glptt- glrt- glsa_ glsoat- gsk_ hf_ hvb. hvs.
    ico- ion_ lin_api_ lip_ llx- lsv2_ m0- mercury_production_ mergify_application_key_ mlsn. napi_
    npm_ ntn_ nvapi- nyk_ ops_ os_v2_ p8e- pa- packagist_ pat. pcsk_ pdl_live_ persona_ phx_ pina_
    pinr_ pnu_ polar_ pplx- prf_ pscale_ pul- pypi- r8_ ramp_sec_ rdme_ re_ rk_live_ rk_prod_
    rk_test_ rnd_ rootly_ rpa_ rubygems_ s-s4t2 samsara_api_ sat. sb_secret_ sbp_ sgp_ sha256~
    shippo_ shpat_ shpca_ shppa_ shpss_ sk- sk_ sl. sm_aat_ sm_pat_ sm_sat_ sntrys_ sntryu_ sq0atp-
    sq0csp- sqa_ sqp_ squ_ tfp_ tgp_v1_ tk-us- tskey- tss_ tvly- ucat_ unkey_ vca_ vci_ vck_ vcp_
    vcr_ vtwn_ waka_ wandb_v1_ whsec_ wrka xai- xapp- xkeysib- xnd_ xoxa- xoxb- xoxc- xoxd- xoxe
    xoxo- xoxp- xoxr- xoxs- ya29. zpka_
"""
_PREFIX = "|".join(map(re.escape, _PREFIXES.split()))
# Tokens with too short a prefix, or none, which their whole layout tells from a digest.
_LAYOUTS = (
    r"A[KS]IA[A-Z0-9]{16}",
    r"key-[0-9a-f]{32}",
    r"[0-9a-f]{32}-us\d{1,2}",
    r"SK[0-9a-fA-F]{32}",
    r"pat[A-Za-z0-9]{14}\.[0-9a-f]{64}",
    r"[0-9a-fA-F]{32}\.[A-Za-z0-9]{16}",
    r"v1\.0-[0-9a-f]{24}-[0-9a-f]{40,}",
    r"[a-zA-Z0-9]{14}\.atlasv1\.[\w=-]{40,}",
    r"\d{5,16}:A[\w-]{34}",
    r"\d{15,16}[|%][\w-]{27,40}",
    r"[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk",
    r"(?:sc|ext|scauth)_[a-z0-9]{5,30}\.[a-z0-9]{4,6}\.acc[_-][\w-]{10,32}\.[\w+/=-]{30,}",
    r"incoming\+[\w-]{20,100}-(?:issue|merge-request)(?=@)",
    r"FlyV1[ ][\w+/=,-]{50,}",
    r"s\.[A-Za-z0-9]{24}",
)
# Services whose keys have no prefix, and are often stored under the service's name alone.
_NAMES = """
    abuseipdb adafruit adobe airtable aiven algolia apollo asana assemblyai atlassian beamer
    bitbucket bitly bitrise bittrex box bx capella circleci civo clickup cloudflare codecov cohere
    coinbase configcat confluence confluent contentful couchbase coveralls crates cursor data.gov
    datadog deepgram discord disqus droneci dropbox etsy facebook fal falai fastly figma finicity
    finnhub flickr freshbooks fullstory gitea gitlab gitter gocardless greptile gumroad heroku
    honeycomb hubspot hunter ibm infomaniak instantly intercom jira jumpcloud kagi klaviyo kraken
    kucoin launchdarkly lighton linear linkedin lob looker mailchimp mailgun mapbox mattermost mem0
    meraki messagebird midtrans mistral mux netlify new-relic new-york-times new_relic newrelic
    newyorktimes ngrok nytimes okta ollama openweather opsgenie owm pagerduty paradigm paypal
    pinecone plaid plivo postmark privateai pyowm rapidapi scaleway scw sendbird sentry sftoken
    snowflake snyk sonar squarespace sslmate sumo telnyx travis twitch twitter typeform upstage
    vercel virustotal voyage vultr wakatime wandb weatherstack weightsandbiases woo xfigma yandex
    zendesk zoho
"""
_IN_TOKEN = r"[\w+/=.~%-]"
_GETS = r"""["'`]?[ ]{0,3}(?:[:?]?=>?|[:>,]|\|\|)[ ]{0,3}["'`]?"""
# A word after the service's name must say that the value gives access.
_OF_ACCESS = (
    r"(?:[ _.-]?(?:api|access|app|client|auth|login|session|key|token|secret|user|ai)){0,3}"
)
_NAME_BEFORE = re.compile(
    rf"(?i)(?<![a-z0-9])({'|'.join(map(re.escape, _NAMES.split()))}){_OF_ACCESS}$"
)


def _cue_for(listed: str, after_short: str = "") -> str:
    """Hyperscan is ten times quicker on branches that are whole patterns than on one group."""
    short = [re.escape(word) + after_short for word in listed.split() if len(word) < 5]
    long = [re.escape(word) for word in listed.split() if len(word) >= 5]
    return "|".join([*long, *(f"{start}{w}" for w in short for start in ("^", "[^A-Za-z0-9]"))])


def _prefixed(match: re.Match[str]) -> Looks:
    body = match["body"]
    # With no joint after it, a prefix may be the chance start of a word or of Base64.
    least = 12 if not match["prefix"][-1].isalnum() and len(match["prefix"]) > 4 else 16
    least = 24 if match["prefix"].isalpha() else least
    random = len(body) >= least and any(map(is_jumbled, (body[:500], body[:36], body[5:500])))
    return as_token(match["value"]) if random else Looks.HARMLESS


def _laid_out(match: re.Match[str]) -> Looks:
    return as_token(match["value"]) if is_jumbled(match["value"]) else Looks.HARMLESS


def _named(match: re.Match[str]) -> Looks:
    value = match["value"]
    name = _NAME_BEFORE.search(text_before(match))
    # A cursor is as often a place in a listing.
    if not name or (name[1].lower() == "cursor" and not value.startswith("key_")):
        return Looks.HARMLESS
    # Not a path, nor a further field such as `commit=...`.
    other = re.match(r"\.{0,2}/[a-z]{3,}/|[a-z-]{4,15}/[a-z]{3}|[a-z_]{2,15}=[^=]", value)
    random = is_jumbled(value[:500]) and not other
    return as_token(value) if random else Looks.HARMLESS


RULES = (
    Rule(
        "token",
        "credential",
        cue=_cue_for(_PREFIXES),
        pattern=rf"""(?<![A-Za-z0-9+])(?P<value>(?P<prefix>{_PREFIX})
            (?P<body>[.]?[\w+/-]++(?>(?:[.~%][\w+/-]{{5,}}+)*)={{0,2}}))""",
        judge=_prefixed,
    ),
    Rule(
        "token",
        "credential",
        cue=r"A[KS]IA[A-Z0-9]{16}|(?:key-|SK|\.|v1\.0-)[0-9a-fA-F]{24}|[0-9a-fA-F]{8}(?:-us\d|\.\w{16})"
        r"|\.atlasv1\.|\d{5}(?::A|[|%])[\w-]{27}|\Ws\.\w{24}|^s\.|_mmk|\.acc[_-]|incoming\+|FlyV1",
        pattern=rf"(?<![A-Za-z0-9])(?<![a-z][-_.])(?P<value>{'|'.join(_LAYOUTS)})(?![A-Za-z0-9(])",
        judge=_laid_out,
    ),
    Rule(
        "provider-key",
        "credential",
        cue="(?i)" + _cue_for(_NAMES, after_short="(?:[^a-z]|key|tok|api)"),
        pattern=rf"(?<=[A-Za-z0-9]){_GETS}(?P<value>{_IN_TOKEN}{{14,}}+(?::[\w-]{{20,}}+)?)",
        judge=_named,
    ),
)
