"""Phone, payment card and account numbers."""

import re
from collections.abc import Iterator

from skillmend_core.leaks.labels import NUMBER_CUE, PASSWORD_CUE, Label, Labelled, label_before
from skillmend_core.leaks.rule import Category, Hit, Looks, Near, Rule, Search, words

_NUMBER = re.compile(
    r"""(?<![\w+/#%$@^~\\])(?<!\w[.-])(?<!\d:)(?<![A-Z]{2}\d\d[ ])
    (?:\+|\(\+?(?=\d{1,5}\)))?\d++(?:(?:[ .-]|[ ]?\(|\)[ .-]?|\xe2\x80[\x90-\x93])\d++){0,7}
    (?![A-Za-z0-9%]|[_/:-]\w)""",
    re.ASCII | re.VERBOSE,
)
_NAMES_A_CODE = re.compile(r"(?i)pin|code|cv[vc]|pass|pw|[\x80-\xff]")
_DATE = re.compile(
    r"20[0-3]\d[01]\d[0-3]\d$|(?:19|20)\d\d([.-])\d\d?\1\d\d?(?!\d)|\d\d?([.-])\d\d?\2(?:19|20)\d\d(?!\d)"
)
_DECIMAL_OR_ADDRESS = re.compile(
    r"\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|.*\.\d+ .*|.* \d+\.\d.*|\d.*-\d+\.\d-.*"
)
_ISSUER = re.compile(r"(?:4|5[1-5]|2[2-7]|35|6[0245])\d{14,15}|3[47]\d{13}|3[068]\d{12}|62\d{17}")
_CARD_GROUPS = re.compile(r"\d{4}([ .-])(?:\d{4}\1\d{4}\1\d{4}(?:\1\d{3})?|\d{6}\1\d{4,5})")
# What payment providers publish for tests, where the digits do not show it.
_TEST_CARDS = words(
    """378282246310005 371449635398431 378734493671000 30569309025904 38520000023237
    6011000990139424 3566002020360505 3530111333300000 4012888888881881 5200828282828210
    2223003122003222 4000056655665556 5425233430109903 4917610000000000 4532015112830366"""
)
_INTERNATIONAL = re.compile(r"\(?\+[1-9]")
_NATIONAL = re.compile(
    r"(?:1[ .-])?(?:\([2-9]\d\d\)[ ]?[2-9]\d\d[ .-]|[2-9]\d\d([.-])[2-9]\d\d\1)\d{4}"
    r"|0[1-9]\d{0,3}-\d{2,4}-\d{4}|0[1-9]\d{1,3}[ ]\d{3,4}[ ]\d{3,4}|07\d{3}[ ]\d{6}"
    r"|0[1-9](?:[ .]\d\d){4}|\(0?[1-9]\d{1,3}\)[ ]?\d{3,5}[ -]\d{4}|1[3-9]\d[ -]\d{4}[ -]\d{4}"
)
# Numbers kept for fiction, and those that a business publishes.
_NOBODYS_PHONE = re.compile(
    r"^1?(?:555\d{7}|\d{3}555\d{4}|8(?:00|33|44|55|66|77|88)\d{7})$|^555\d{4}$"
    r"|^(?:44|0)0?(?:7700900|2079460|1632960|1\d{1,2}4960|80[08])|^(?:0|81)120"
)
_COUNTING = re.compile(r"123456|234567|345678|987654|876543|(\d)\1{5}|(\d\d)\2{3}|(\d{4})\3\3")
_SOCIAL_SECURITY = re.compile(r"(?!000|666|9)\d{3}-(?!00)\d\d-(?!0000)\d{4}")
_TEXTBOOK_ACCOUNTS = re.compile(r"0532013000|60161331926819|0417164300|0500013M02606|539007547034")


def _numbers(text: str, start: int, end: int) -> Iterator[Hit]:
    for match in _NUMBER.finditer(text, start, end):
        value, before = match[0], text[max(0, match.start() - 120) : match.start()]
        if len(value) < 7 and (
            len(value) < 3 or not _NAMES_A_CODE.search(before, len(before) - 25)
        ):
            continue
        if len(value) < 7 and len(before) > 100 and not re.search(r"[ \n\xe3-\xed]", before):
            continue
        # The rest of an IBAN, or a place in a numbered list.
        if (value.isdigit() and len(value) < 7 and f" {int(value) - 1}," in before) or re.search(
            r"\b[A-Z]{2}\d\d(?:[ ]\w{4})+[ ]$", before[-40:]
        ):
            continue
        # A card's expiry date or code may follow it.
        if card := _CARD_GROUPS.match(value):
            value = card[0] if len(value) < 28 and not _ISSUER.fullmatch(_digits(value)) else value
        labelled = label_before(text, match.start())
        category, looks = judge_number(value, labelled)
        in_data = re.search(r"[\[(=*,][ ]?$", before[-2:])
        if labelled.label is Label.NONE and in_data and value.isdigit():
            looks = min(looks, Looks.EXAMPLE)
        if looks is not Looks.HARMLESS:
            rule = "pin" if category == "credential" else category.replace("_", "-")
            yield Hit(match.start(), match.start() + len(value), category, rule, looks)


def _digits(value: str) -> str:
    return re.sub(r"[^0-9]", "", value)


def judge_number(value: str, labelled: Labelled) -> tuple[Category, Looks]:
    value = re.sub(r"\xe2\x80.", "-", value)
    digits = _digits(value)
    label, adjacent = labelled
    made_up = bool(_COUNTING.search(digits))
    looks = Looks.EXAMPLE if made_up else Looks.REAL
    if _DATE.match(value) or _DECIMAL_OR_ADDRESS.fullmatch(value) or labelled == _HARMLESS:
        return "account_number", Looks.HARMLESS
    if adjacent and value.isdigit() and len(value) >= _SHORTEST_CODE.get(label, 99):
        return "credential", Looks.EXAMPLE if digits in "01234567890" or len(
            set(digits)
        ) < 3 else looks
    grouped = _CARD_GROUPS.fullmatch(value)
    # Packed data repeats a few digits.
    varied = len(set(digits)) > 6 or label is Label.CARD
    if (
        (grouped or (value.isdigit() and varied))
        and _ISSUER.fullmatch(digits)
        and _passes_luhn(digits)
    ):
        test_card = digits in _TEST_CARDS or len(set(digits)) < 5
        return "card_number", Looks.EXAMPLE if test_card else looks
    if label is Label.CARD and 13 <= len(digits) <= 19:
        return "card_number", looks if grouped and len(set(digits)) > 4 else Looks.EXAMPLE
    if _SOCIAL_SECURITY.fullmatch(value):
        return "account_number", looks
    if label is Label.ACCOUNT and 6 <= len(digits) <= 26 and not value.startswith("+"):
        # Twelve digits are as often an AWS account, which is no secret.
        sure = (adjacent or len(digits) >= 8) and len(digits) >= 7 and len(value) != 12
        return "account_number", looks if sure else Looks.EXAMPLE
    if (phone := _as_phone(value, digits, labelled)) is not Looks.HARMLESS:
        return "phone", min(phone, Looks.EXAMPLE if _NOBODYS_PHONE.search(digits) else looks)
    return "card_number", Looks.EXAMPLE if grouped and digits[0] in "3456" else Looks.HARMLESS


_HARMLESS = Labelled(Label.HARMLESS, True)
_SHORTEST_CODE = {Label.PIN: 3, Label.PASSWORD: 6}


def _as_phone(value: str, digits: str, labelled: Labelled) -> Looks:
    if not 7 <= len(digits) <= 15:
        return Looks.HARMLESS
    if _INTERNATIONAL.match(value) and len(digits) >= 10:
        # In a diff, a line that holds only a number starts with a plus.
        doubtful = len(value) == len(digits) + 1 and len(digits) not in (11, 12, 13)
        return Looks.EXAMPLE if doubtful else Looks.REAL
    if _NATIONAL.fullmatch(value):
        return Looks.REAL
    if labelled.label is Label.PHONE:
        written_as_one = not value.isdigit() or value.startswith("0") or labelled.adjacent
        return Looks.REAL if written_as_one and len(digits) >= 9 else Looks.EXAMPLE
    mobile = re.fullmatch(
        r"1[3-9]\d{9}|0[1-9]\d{8,9}|0\d{2,4}[ -]\d{6,8}|\d{3} \d{3} \d{3,4}", value
    )
    return Looks.EXAMPLE if mobile else Looks.HARMLESS


def _passes_luhn(digits: str) -> bool:
    doubled = "".join(str(2 * int(digit)) for digit in digits[-2::-2])
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def _iban(match: re.Match[str]) -> Looks:
    iban = match["value"].replace(" ", "")
    if len(iban) < 15 or len(_digits(iban)) < 10:
        return Looks.HARMLESS
    valid = int("".join(str(int(character, 36)) for character in iban[4:] + iban[:4])) % 97 == 1
    labelled = label_before(match.string, match.start()).label is Label.ACCOUNT
    if not (valid or labelled):
        return Looks.EXAMPLE if " " in match["value"] else Looks.HARMLESS
    made_up = _TEXTBOOK_ACCOUNTS.search(iban) or re.search("12345|00000000000|XXXX", iban)
    return Looks.EXAMPLE if made_up else Looks.REAL


DIGITS_CUE = r"\d[\d -]{4}\d(?:\D|$)"
SEARCHES = (
    Search(
        (
            r"(?:^|[^\w.-])(?:\+\d[\d (.-]{3}[\d ).-]{5}|\d{10,19}(?:\W|$)|0\d{2,4}[ -]\d{6}"
            r"|0\d[ .]\d\d[ .]\d\d[ .]\d\d[ .]\d\d"
            r"|(?:1[.-])?\d{2,4}(?:\)[ ]?|[ .-])\d{2,6}[ .-]\d{3})"
            r"|\d\xe2\x80[\x90-\x93]\d{3,4}\xe2",
            Near(NUMBER_CUE, DIGITS_CUE, reach=70),
            Near(PASSWORD_CUE, DIGITS_CUE, reach=30),
            r"(?i:pin|code|cv[vc]|\xe5\x8f\xb7)[^\n\d]{0,6}\d{3}",
        ),
        _numbers,
    ),
)
RULES = (
    Rule(
        "iban",
        "account_number",
        cue=r"(?:^|\W)[A-Z]{2}\d\d[ ]?[A-Z0-9]{4}[ ]?\d{4}",
        pattern=r"""(?<![\w+/-])
            (?P<value>[A-Z]{2}\d\d(?:[A-Z0-9]{11,30}
            |(?:[ ][A-Z0-9]{4}){2,7}(?:[ ]\d{1,3})?))(?!\w)""",
        judge=_iban,
    ),
)
