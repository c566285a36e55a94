"""Does a review, or the agent itself, name the skill's wording as the cause of trouble?"""

import re

_SKILL = re.compile(r"skill|スキル|스킬|技能")
_SUBJECT = (
    r"(?:\b(?:the|this|that|your) (?:[\w`/:-]+ )?skill"
    r"(?:'s \w+| (?:file|text|docs?|instructions?))?"
    r"|skill\.md`?)"
)
_WRONG = (
    r"(?:wrong|incorrect|outdated|out of date|stale|ambiguous|unclear|misleading|contradictory"
    r"|inconsistent|inaccurate)"
)
_BLAME = re.compile(
    rf"{_SUBJECT} (?:says?|said|states?|tells?|told|instruct(?:s|ed)|assumes?|references|points to)"
    r"\b.{0,200}?(?:\b(?:but|however|yet)\b.{0,120}?(?:\bnot\b|n't|\bno\b|actually|instead|fail"
    rf"|\buses\b|renamed|removed|moved|{_WRONG})|which (?:is {_WRONG}|caused|broke|failed|led"
    r"|does(?:n't| not) (?:exist|work))|that(?:'s| is) why)"
    rf"|{_SUBJECT} (?:is|are|was|were|seems?) (?:\w+ )?{_WRONG}"
    rf"|{_SUBJECT} (?:misled|contradicts|never (?:says|mentions)"
    r"|(?:does|did)(?:n't| not) (?:say|mention|specify|cover|tell|explain|warn))"
    rf"|(?:because|caused by|due to|root cause is|misled by) (?:of )?{_SUBJECT} "
    r"(?:said|told|instructed|wording)"
    rf"|(?:{_WRONG} \w+|ambiguity|mistake|contradiction) in {_SUBJECT}"
    r"|(?:skill(?:\.md)?|スキル|스킬|技能).{0,30}(?:が(?:間違|誤|曖昧|古い)|잘못되|모호|틀렸"
    r"|[写寫][错錯]|有[误誤]|有歧[义義]|[过過][时時]了)"
)


def blaming_passage(text: str) -> str:
    """The words around the blame, or nothing."""
    if not ("kill" in text or "SKILL" in text or (not text.isascii() and _SKILL.search(text))):
        return ""
    for paragraph in text[:20_000].split("\n"):
        lower = paragraph.lower()
        if _SKILL.search(lower) and _BLAME.search(lower.replace("’", "'")):
            return paragraph
    return ""
