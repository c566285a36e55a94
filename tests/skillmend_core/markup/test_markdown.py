import pytest

from skillmend_core.markup.markdown import parse


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a <!-- b --> c", "a  c"),
        ("<!--\nb\n\n-->\nc", "\nc"),
        ("<!-- never closed\n\nb", ""),
        ("語 `<!-- b -->`", "語 `<!-- b -->`"),
        ("- ```\n  <!-- b -->\n  ```\n\n<!-- c -->", "- ```\n  <!-- b -->\n  ```\n\n"),
    ],
)
def test_comments_are_dropped_except_in_code(text, shown):
    assert parse(text).without_comments() == shown


def test_fences_are_found_wherever_they_open():
    assert parse("> ~~~\n> a\n> ~~~\n\n1. ```\n   b\n   ```\n\nc\n").fences == [
        range(1, 4),
        range(5, 8),
    ]
