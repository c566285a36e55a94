"""Text stays text, as a real Markdown parser sees it."""

import re

import pyromark
from hypothesis import given, settings

from skillmend_core.templates import JOINER, brief, differing, fence, inert, prose, quoted, unprose
from tests.support.github.state import CLOSING
from tests.support.texts import AWKWARD

GITHUB = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH


def page(markdown):
    return pyromark.html(markdown, options=GITHUB)


@settings(max_examples=1000)
@given(AWKWARD)
def test_prose_is_one_paragraph_that_does_nothing(text):
    html = page(f"Before: {prose(text)}")
    assert set(re.findall(r"<([^>]*)>", html)) <= {"p", "/p", "code", "/code"}
    assert not re.search(r"@\w|#\d|://|\bwww\.", re.sub(r"<code>.*?</code>", " ", html))
    assert not CLOSING.search(prose(text))


@settings(max_examples=500)
@given(AWKWARD)
def test_prose_loses_nothing(text):
    assert unprose(prose(text)) == " ".join(text.split())


@given(AWKWARD)
def test_a_title_is_one_line_that_does_nothing(text):
    title = inert(text)
    assert not re.search(r"@\w|#\d|://|\n|\[skip ci", title)
    assert title.replace(JOINER, "") == " ".join(text.split())


@given(AWKWARD)
def test_no_text_can_close_its_fence(text):
    for block in fence(text), quoted(text):
        html = page(f"{block}\n\nAfter")
        assert (html.count("<pre>"), html.endswith("</pre>\n<p>After</p>\n")) == (1, True)
    assert not CLOSING.search(quoted(text))


@given(AWKWARD)
def test_brief_keeps_to_its_limit(text):
    assert len(brief(text, 10)) <= 10
    assert brief(text, len(text)) == text


@given(AWKWARD, AWKWARD)
def test_what_differs_is_kept_whole(old, new):
    around = " same" * 50
    shown = differing(f"{around} A{old}A {around}", f"{around} B{new}B {around}")
    assert shown == " ".join(f"…{' same' * 8} A{old}A{' same' * 8} …".split())
