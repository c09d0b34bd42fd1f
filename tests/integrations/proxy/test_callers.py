import json
import socket

import pytest

from extractor import Reducer
from extractor.integrations.proxy.settings import PROVIDERS, provider_of, target
from tests.integrations.provider import Provider, anthropic_request, handle_in, proxy_process, results
from tests.support import failed_run


def handle_for(proxy, output, headers):
    proxy.send("/v1/messages", anthropic_request(output), headers)
    return handle_in(*results(proxy.provider.last()))


def test_a_text_is_served_only_to_the_credential_that_sent_it(proxy):
    output = failed_run(311)
    handle = handle_for(proxy, output, {"x-api-key": "alice-secret"})
    for headers in {"x-api-key": "alice-secret"}, {"Authorization": "Bearer alice-secret"}:
        assert proxy.send(f"/expand/{handle}", headers=headers).body.decode() == output
    for headers in {"x-api-key": "bob-secret"}, {"Authorization": "Bearer "}, {}:
        assert proxy.send(f"/expand/{handle}", headers=headers).status == 404
    assert Reducer(proxy.store).expand(handle) == output
    assert not any(b"alice-secret" in path.read_bytes() for path in proxy.store.rglob("*") if path.is_file())


def test_a_caller_with_no_credential_is_not_the_stores_owner(proxy):
    owners = Reducer(proxy.store).reduce(failed_run(312)).handle
    assert proxy.send(f"/expand/{owners}", headers={}).status == 404
    assert proxy.send(f"/expand/{handle_for(proxy, failed_run(313), {})}", headers={}).status == 200


def test_expand_takes_lines_or_a_pattern_and_serves_plain_text(proxy):
    handle = handle_for(proxy, failed_run(), None)
    response = proxy.send(f"/expand/{handle}?lines=5-6")
    assert response.body.decode().splitlines() == failed_run().splitlines()[4:6]
    assert response.headers["Content-Type"].startswith("text/plain")
    assert response.headers["X-Content-Type-Options"] == "nosniff"
    assert proxy.send(f"/expand/{handle}?grep=case_77%20").body == b"78:tests/test_cart.py::test_case_77 PASSED\n"
    assert proxy.send(f"/expand/{handle}?filter=OUTPUT%3Dlen(LINES)&rewrite=true").body.endswith(b"\n308\n")
    assert [proxy.send(f"/expand/{handle}?{query}").status for query in ("lines=x", "grep=(")] == [400, 400]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example:8787"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "https://page.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": "http://localhost:3000"}, 200),
        ({"Origin": "vscode-file://vscode-app", "Sec-Fetch-Site": "cross-site"}, 200),
    ],
)
def test_web_pages_are_refused(proxy, headers, status):
    assert [proxy.send(path, headers=headers).status for path in ("/stats", "/v1/models")] == [status, status]
    assert len(proxy.provider.seen) == (status == 200)


def test_a_request_cannot_choose_its_upstream(proxy):
    with Provider() as elsewhere:
        proxy.send(f"{elsewhere.url}/v1/models")
        proxy.send(f"/{elsewhere.url[6:]}/v1/models")
        assert (len(proxy.provider.seen), elsewhere.seen) == (2, [])


def test_with_one_upstream_the_other_providers_key_goes_nowhere_and_no_key_is_logged(provider):
    with proxy_process("--openai-url", provider.url + "/v1") as proxy:
        refused = proxy.send("/v1/messages", anthropic_request())
        assert (refused.status, provider.seen) == (404, [])
        assert b"--anthropic-url" in refused.body
        proxy.send("/v1/models", headers={})
        assert provider.seen[0].path == "/v1/models"
        with socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2]))) as raw:
            raw.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization : Bearer my-secret\r\n\r\n")
            assert b" 400 " in raw.recv(1000)
        proxy.process.terminate()
        assert "my-secret" not in proxy.process.stderr.read()


@pytest.mark.parametrize(
    ("path", "headers", "provider"),
    [
        ("/v1/messages/batches", {}, "anthropic"),
        ("/v1/models", {"anthropic-version": "1"}, "anthropic"),
        ("/api/hello", {"authorization": "Bearer sk-ant-dummy"}, "anthropic"),
        ("/v1/models", {"authorization": "Bearer sk-dummy"}, "openai"),
        ("/v1/chat/completions", {"x-api-key": "dummy"}, "openai"),
    ],
)
def test_which_provider_a_request_is_for(path, headers, provider):
    assert provider_of(path, headers, PROVIDERS) == provider


@pytest.mark.parametrize(
    ("provider", "base", "url"),
    [
        ("openai", "http://h", "http://h/v1/x"),
        ("openai", "http://h/v1", "http://h/v1/x"),
        ("openai", "http://h/v1beta/openai", "http://h/v1beta/openai/x"),
        ("anthropic", "http://h/v1", "http://h/v1/x"),
        ("anthropic", "http://h/v1/team/anthropic", "http://h/v1/team/anthropic/v1/x"),
    ],
)
def test_a_base_url_may_hold_the_version(provider, base, url):
    assert target(provider, base, "/v1/x") == url


def test_health_stats_and_metrics(proxy):
    before = proxy.stats()
    for _ in range(3):
        proxy.send("/v1/messages", anthropic_request(failed_run(314)))
    added = {name: value - before[name] for name, value in proxy.stats().items()}
    assert (added["requests"], added["requests_reduced"]) == (3, 3)
    assert added["replayed_saved_tokens"] == 2 * added["first_saved_tokens"] > 0
    assert f"\nextractor_requests_total {before['requests'] + 3}\n" in proxy.send("/metrics").body.decode()
    assert json.loads(proxy.send("/healthz").body) == {"status": "ok", "store": "ok"}
