from contextlib import ExitStack

import pytest

from extractor.filters import shipped
from extractor.store import open_store
from tests.model_server import ModelServer


@pytest.fixture
def serve(monkeypatch, tmp_path):
    """Starts a scripted model, and points both SDKs at it."""
    monkeypatch.setenv("HOME", str(tmp_path))
    with ExitStack() as servers:

        def start(*replies):
            server = servers.enter_context(ModelServer(*replies))
            server.point(monkeypatch)
            return server

        yield start


@pytest.fixture(autouse=True)
def only_our_own_filters(request):
    """The shipped filters would serve the made-up runs of these tests."""
    if request.path.name != "test_shipped.py":
        for name in shipped.index():
            shipped.set_disabled(open_store(), name, True)
