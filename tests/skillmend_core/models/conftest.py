import pytest

from skillmend_core.models.connect import open_model
from tests.support.model_server import ModelServer


@pytest.fixture
def server():
    with ModelServer(lambda *_: {"word": "yes"}) as running:
        yield running


@pytest.fixture
def connect(server, monkeypatch):
    """Opens a model, pointed at the scripted server."""

    def connect(spec):
        kind = spec.split(":")[0]
        if kind == "api":
            for name, value in server.environment().items():
                monkeypatch.setenv(name, value)
        else:
            server.point(kind, monkeypatch)
        return open_model(spec)

    return connect
