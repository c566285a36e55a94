"""Values in CSV, Markdown and aligned tables, which their column's heading labels."""

import re
from collections.abc import Iterator

from skillmend_core.leaks.context import judge_labelled
from skillmend_core.leaks.labels import (
    NUMBER_CUE,
    PASSWORD_CUE,
    SECRET_CUE,
    Label,
    Labelled,
    label_of,
)
from skillmend_core.leaks.personal_numbers import DIGITS_CUE, judge_number
from skillmend_core.leaks.rule import Hit, Looks, Near, Search
from skillmend_core.leaks.values import CHOSEN_CUE, RANDOM_CUE, Shape, as_password, shape_of

_LABELS = set(Label) - {Label.NONE, Label.HARMLESS}
_SEPARATORS = [
    re.compile(separator)
    for separator in (r"\||\xe2\x94[\x82\x83]", r"\t", r',(?=(?:[^"]*"[^"]*")*[^"]*$)', ";", "  +")
]
_LINE = re.compile(r"\r?\n(?P<line>[^\r\n]{1,1000}+)(?![^\r\n])")
_RULER = re.compile(r"(?:[\s|:+=-]|\xe2[\x94\x95].)+")
_HEADING = re.compile(r"""[\w\x80-\xff\s"'*`#()/.:-]{0,45}""")
_PADDING = " \"'`*"
_LONGEST_HEADER = 400
_CODE = re.compile(r"[={}\[]|^  +[^ |]\S*(?: \S+)*$")
# An INSERT statement is a table too.
_INSERT = re.compile(r"(?i)\((?P<names>[^()]{3,400})\)\s*values\s*(?=\()")
_INSERTED = re.compile(r"[\s,]*\((?P<line>[^\n]{1,1000}?)\)(?=\s*[,;\n]|\s*$)")


def _tables(text: str, start: int, end: int) -> Iterator[Hit]:
    header = text[start:end].rstrip("\r")
    if "(" in header and (insert := _INSERT.search(text, start, end + 10)):
        labels = [label_of(name) for name in insert["names"].split(",")]
        yield from _rows(text, insert.end(), labels, _SEPARATORS[2], _INSERTED)
    elif len(header) < _LONGEST_HEADER and not _CODE.search(header):
        for separator in _SEPARATORS:
            headings = separator.split(header)
            if len(headings) > 1 and all(map(_HEADING.fullmatch, headings[1:])):
                labels = [label_of(heading) for heading in headings]
                # A row such as `| token | 4f9a |` labels its own value, and no column.
                values = any(shape_of(h.strip(_PADDING)) > Shape.WORDLIKE for h in headings)
                if not values and any(label in _LABELS for label, _ in labels):
                    yield from _rows(text, start + len(header), labels, separator, _LINE)
                return


def _rows(
    text: str, offset: int, labels: list[Labelled], separator: re.Pattern[str], row: re.Pattern[str]
) -> Iterator[Hit]:
    while match := row.match(text, offset):
        offset = match.end()
        if _RULER.fullmatch(match["line"]):
            continue
        cells = separator.split(match["line"])
        if len(cells) != len(labels):
            return
        start = match.start("line")
        for cell, labelled in zip(cells, labels, strict=True):
            value = cell.strip(_PADDING)
            start = text.find(value, start)
            if labelled.label in _LABELS and value:
                # A row that has a heading's word is searched as a header of its own.
                if len(value) < 20 and label_of(value) == (labelled.label, True):
                    return
                yield from _cell(value, start, labelled)
            start += len(value)


def _cell(value: str, start: int, labelled: Labelled) -> Iterator[Hit]:
    end = start + len(value)
    if re.fullmatch(r"[\d ()+.-]{4,30}", value):
        category, looks = judge_number(value, labelled)
    elif re.fullmatch(r"[!-~]{6,}", value) and "://" not in value:
        category, shape = "credential", shape_of(value)
        looks = judge_labelled(value, shape, labelled)
        if shape is Shape.PLAIN and labelled == (Label.PASSWORD, True) and value.islower():
            looks = min(as_password(value), Looks.EXAMPLE)
    else:
        return
    if looks is not Looks.HARMLESS:
        yield Hit(start, end, category, "table-column", looks)


SEARCHES = (
    Search(
        tuple(
            Near(label, value, reach=400, at_label=True)
            for label, value in (
                (PASSWORD_CUE, CHOSEN_CUE),
                (PASSWORD_CUE, RANDOM_CUE),
                (SECRET_CUE, RANDOM_CUE),
                (NUMBER_CUE, DIGITS_CUE),
            )
        ),
        _tables,
    ),
)
