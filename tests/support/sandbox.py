"""The sandbox is a program that a contributor may not have."""

import pytest

from skillmend_core.sandbox import NoSandbox
from skillmend_core.sandbox.probe import open_sandbox

needs_sandbox = pytest.mark.usefixtures("sandbox")


@pytest.fixture
def sandbox():
    try:
        return open_sandbox()
    except NoSandbox as error:
        pytest.skip(str(error))
