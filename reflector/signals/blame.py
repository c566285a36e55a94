"""Does a review, or the agent itself, name the skill's wording as the cause of trouble?"""

import re

_LONGEST = 20_000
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
    rf"|the (?:issue|problem|root cause|cause) (?:is|was) (?:that |in )?{_SUBJECT}"
    rf"|(?:because|caused by|due to|root cause is|misled by) (?:of )?{_SUBJECT} "
    r"(?:said|told|instructed|wording)"
    rf"|(?:{_WRONG} \w+|ambiguity|mistake|contradiction) in {_SUBJECT}"
    r"|(?:skill(?:\.md)?|スキル|스킬|技能).{0,30}(?:が(?:間違|誤|曖昧|古い)|잘못되|모호|틀렸"
    r"|[写寫][错錯]|有[误誤]|有歧[义義]|[过過][时時]了)"
)


def blaming_passage(text: str) -> str:
    """The line that holds the blame, or nothing."""
    if _mentions_skill(text):
        for line in text[:_LONGEST].split("\n"):
            if _mentions_skill(line) and _BLAME.search(line.lower().replace("’", "'")):
                return line
    return ""


def _mentions_skill(text: str) -> bool:
    if "kill" in text or "SKILL" in text:
        return True
    return not text.isascii() and ("スキル" in text or "스킬" in text or "技能" in text)
