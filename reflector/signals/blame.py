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
    r"\b.{0,200}?(?:\b(?:but|however|yet)\b.{0,120}?(?:\bnot\b(?! needed)|n't|\bno\b|actually"
    rf"|instead|fail|\buses\b|renamed|removed|moved|{_WRONG})|which (?:is {_WRONG}|caused|broke"
    r"|failed|led|does(?:n't| not) (?:exist|work))|that(?:'s| is) why)"
    rf"|(?: \d+)?(?:, which)? (?:is|are|was|were|seems?) (?:\w+ )?{_WRONG}"
    r"| (?:misled|contradicts?|conflicts? with|caused (?:this|the)|never (?:says|mentions)"
    r"|(?:does|did)(?:n't| not) (?:say|mention|specify|cover|tell|explain|warn))"
)
_BEFORE = re.compile(
    r"(?:the (?:issue|problem|cause) (?:is|was)(?: that| in)?|root cause(?: is|:)|misled by"
    rf"|caused by|(?:{_WRONG} \w+|ambiguity|mistake|contradiction) in) (?:the |this )?(?:\S+ )?\Z"
)
_FAILED_BECAUSE = re.compile(
    r"(?:wrong|fail\w+|broke|mistake\w*|happened)\b.* because (?:of )?(?:the (?:\S+ )?)?\Z"
)
# The skill or a part of it must be what is wrong, or what it says must be followed by a "but".
_EAST_ASIAN = re.compile(
    r"(?:skill(?:\.md)?|スキル|스킬|技能)`? ?(?:"
    r"(?:の[^、。をが]{1,12})?(?:[がはに]|には)(?:間違|誤|曖昧|古[いく]|矛盾)"
    r"|に[^、。]{0,20}(?:記載|記述|説明|指示)[がは](?:な|あ[りら]ませ)"
    r"|(?:に|では)[^。]{0,60}と(?:書|あ|記載|指示)[^。]{0,10}(?:が|のに|けど)、?"
    r"[^。]{0,40}(?:存在し[なま]|ありません|実際|失敗)"
    r"|(?:의? [^,.을를]{1,12})?[이가은는] (?:잘못|모호|틀[렸려]|오래)"
    r"|에[^,.]{0,20}(?:설명|언급|안내)[이가은는] 없"
    r"|에.{0,60}(?:[라다]고|으?로) (?:되어|적혀|나와) 있(?:지만|는데).{0,40}(?:없|실제|실패)"
    r"|(?:[里裡中]?的?[^,，。]{0,6})(?:[写寫][错錯]|有[误誤]|有歧[义義]|[过過][时時]了)"
    r"|[里裡中]?[没沒]有?(?:[说說]明|提到|[写寫]明)"
    r"|[里裡中]?(?:[写寫说說]|要求)[^。]{0,60}但[^。]{0,30}(?:不存在|[实實][际際]|失[败敗]))"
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
