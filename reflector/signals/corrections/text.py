"""A turn as tokens: words, single Chinese, Japanese and Korean characters, and a few marks."""

import re
from functools import cache
from pathlib import Path
from unicodedata import normalize

CUES = Path(__file__).with_name("cues")

# People state a complaint before or after what they paste, so the middle of a long turn is skipped.
_HEAD, _TAIL = 360, 160

_QUOTED = re.compile(
    r'```.*?(?:```|\Z)|`[^`\n]*`|https?://\S+|"[^"\n]*"|「[^」\n]*」|“[^”\n]*”', re.S
)
_CONTRACTION = re.compile(r"n't\b|'(?:s|ve|d|m|ll|re)\b")
_TOKEN = re.compile(r"[a-z0-9_]+(?:[./][a-z0-9_]+)*|:[(/](?!\w)|[^\W_]|[.,;:!?\[\n^$]")
_ENDINGS = {"n't": "nt", "'re": " are"}
_SPELT_OUT = {
    **{f"{verb}nt": (verb, "not") for verb in ("do", "does", "did", "is", "are", "was", "were")},
    **{f"{verb}nt": (verb, "not") for verb in ("has", "have", "should", "would", "could")},
    "cant": ("can", "not"),
    "cannot": ("can", "not"),
    "wont": ("will", "not"),
    "youre": ("you", "are"),
    "im": ("i",),
    "u": ("you",),
    "pls": ("please",),
}
_MARKS = str.maketrans("。、’…", ".,'.")
# Japanese shares its characters with Chinese, so its own script is looked for first.
_SCRIPTS = {"ko": "[가-힣\u1100-\u11ff]", "ja": "[ぁ-ヺ]", "zh": "[一-鿿]"}


def own_words(text: str) -> str:
    """The ends of a turn, without code, links and quotations: those are not the user's verdict."""
    ends = [text] if len(text) <= _HEAD + _TAIL else [text[:_HEAD], _tail(text)]
    return normalize("NFKC", "\n".join(_QUOTED.sub(" _ ", end) for end in ends))


def _tail(text: str) -> str:
    tail = text[-_TAIL:]
    # An odd fence closes a block that began before the tail.
    return "```" + tail if tail.count("```") % 2 else tail


def language_of(text: str) -> str:
    if text.isascii():
        return "en"
    return next((name for name, script in _SCRIPTS.items() if re.search(script, text)), "en")


def tokens(text: str, language: str) -> list[str]:
    """Lower case, with contractions spelt out and traditional Chinese simplified."""
    text = text.lower()
    if not text.isascii():
        text = text.translate(_simplified() if language == "zh" else _MARKS)
    if "'" in text:
        text = _CONTRACTION.sub(lambda found: _ENDINGS.get(found[0], ""), text)
    words: list[str] = _TOKEN.findall(text)
    if _SPELT_OUT.keys().isdisjoint(words):
        return words
    return [part for word in words for part in _SPELT_OUT.get(word, (word,))]


@cache
def _simplified() -> dict[int, int]:
    _, traditional, simplified = (CUES / "traditional.txt").read_text("utf-8").splitlines()
    return _MARKS | str.maketrans(traditional, simplified)
