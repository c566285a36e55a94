"""Text as strangers and models write it."""

from hypothesis import strategies as st

_PIECES = [
    *"`*_[]()<>|~&$\\#!-=+: \n\r\t\u2028é語🙂a1",
    *("```", "<!--", "-->", "<b>", "&amp;", "@octocat", "#12", "GH-12", "fixes ", "Closes: "),
    *("https://example.com", "www.example.com", "![a](b)", "[skip ci]", "{{ 7 }}", "1. "),
    *("### Finding 2", "**Category:**", "Findings: 3"),
]
AWKWARD = st.lists(st.sampled_from(_PIECES), max_size=12).map("".join)
