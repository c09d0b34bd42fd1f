from contextlib import ExitStack

import pytest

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
