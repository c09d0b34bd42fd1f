"""The options that change more than tool results reach the request's JSON text."""

import json

from extractor.gateway import Policy
from extractor.integrations.proxy.rewriter import Rewriter, Task
from extractor.integrations.proxy.settings import Settings
from tests.gateway.talk import outputs, read, request, source
from tests.model_server import ModelServer


def test_a_summary_and_breakpoints_are_written_into_the_bytes_received(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    body = request([read(f"m{n}.py", source(30, f"part{n}")) for n in range(14)], system="Be brief.", temperature=0.5)
    policy = Policy("summarize", 8000, cache=True)
    with ModelServer("The summary.") as server:
        server.point(monkeypatch)
        rewriter = Rewriter(Settings({}, "127.0.0.1", 0, policy, None, "anthropic:small", 1.0, False))
        sent = rewriter.rewrite(Task(json.dumps(body).replace("0.5", "0.50").encode(), "")).body
    assert b'"temperature": 0.50' in sent and b"The summary." in sent and len(outputs(json.loads(sent))) == 4
    assert "cache_control" in json.loads(sent)["system"][0]
