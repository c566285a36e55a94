"""Triage behaves alike on both forges, so the quick run tries GitHub only where a test names it."""

import pytest


@pytest.fixture(params=["local", pytest.param("github", marks=pytest.mark.slow)])
def people(request):
    return request.getfixturevalue(request.param)
