"""Does a review, or the agent itself, name the skill's wording as the cause of trouble?"""

import re

_LONGEST = 20_000
_WRONG = (
    r"(?:wrong|incorrect|outdated|out of date|stale|ambiguous|unclear|misleading|contradictory"
    r"|inconsistent|inaccurate)"
)
# The patterns start at the word "skill", since a literal start is found many times faster.
_SKILL = re.compile(r"skill(?:\.md`?)?(?:'s \w+| (?:file|text|docs?|instructions?|wording))?")
_AFTER = re.compile(
    r" (?:says?|said|states?|tells?|told|instruct(?:s|ed)|assumes?|references|points to)"
    r"\b.{0,200}?(?:\b(?:but|however|yet)\b.{0,120}?(?:\bnot\b|n't|\bno\b|actually|instead|fail"
    rf"|\buses\b|renamed|removed|moved|{_WRONG})|which (?:is {_WRONG}|caused|broke|failed|led"
    r"|does(?:n't| not) (?:exist|work))|that(?:'s| is) why)"
    rf"| (?:is|are|was|were|seems?) (?:\w+ )?{_WRONG}"
    r"| (?:misled|contradicts|caused (?:this|the)|never (?:says|mentions)"
    r"|(?:does|did)(?:n't| not) (?:say|mention|specify|cover|tell|explain|warn))"
)
_BEFORE = re.compile(
    r"(?:the (?:issue|problem|cause) (?:is|was)(?: that| in)?|root cause(?: is|:)|misled by"
    rf"|caused by|(?:{_WRONG} \w+|ambiguity|mistake|contradiction) in) (?:the |this )?(?:\S+ )?\Z"
)
_FAILED_BECAUSE = re.compile(
    r"(?:wrong|fail\w+|broke|mistake\w*)\b.* because (?:of )?the (?:\S+ )?\Z"
)
_EAST_ASIAN = re.compile(
    r"(?:skill|スキル|스킬|技能).{0,30}(?:が(?:間違|誤|曖昧|古い)|잘못되|모호|틀렸"
    r"|[写寫][错錯]|有[误誤]|有歧[义義]|[过過][时時]了)"
)


def blaming_passage(text: str) -> str:
    """The line that holds the blame, or nothing."""
    if _mentions_skill(text):
        for line in text[:_LONGEST].split("\n"):
            if _mentions_skill(line) and _blames(line.lower().replace("’", "'")):
                return line
    return ""


def _mentions_skill(text: str) -> bool:
    if "kill" in text or "SKILL" in text:
        return True
    return not text.isascii() and ("スキル" in text or "스킬" in text or "技能" in text)


def _blames(line: str) -> bool:
    for found in _SKILL.finditer(line):
        start, end = found.span()
        if _AFTER.match(line, end):
            return True
        lead = line[max(0, start - 80) : start]
        is_word = not line[end : end + 1].isalpha() and lead.endswith(" ")
        if is_word and (_BEFORE.search(lead) or _FAILED_BECAUSE.search(lead)):
            return True
    return not line.isascii() and bool(_EAST_ASIAN.search(line))
