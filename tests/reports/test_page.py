import json
import shutil

import pytest

from extractor import Reducer
from extractor.reports import page
from extractor.store import ledger, open_store
from extractor.store.ledger import Event
from tests.reports.browser import Browser
from tests.reports.conversations import anthropic
from tests.support import failed_run, fixture, passing_lines

MARKUP = '</script><!--<script>document.title="run"</script><img src="missing.png"> &amp; $data ${script}'
NUMBERED = (
    "[...document.querySelectorAll('.line')].map(line => [+line.dataset.number, line.className, line.textContent])"
)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH, so the report is not tested in a browser")
    browser = Browser(chromium, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture
def show(browser, tmp_path):
    """Opens the report of the test's store. The page must fetch nothing and raise no error."""
    path = tmp_path / "report.html"

    def opened(handle=None):
        store = open_store()
        path.write_bytes(page.render(store, list(ledger.events(store)), 3, handle))
        browser.open(path)
        return browser

    yield opened
    assert [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")] == [path.as_uri()]
    assert not browser.seen("Runtime.exceptionThrown", "Log.entryAdded")


@pytest.mark.parametrize("dress", [str, lambda text: text.replace("\n", "\x1b[0m\r\n").replace("case", "사례😀")])
def test_each_line_is_kept_or_cut_under_its_own_number(show, dress):
    output = dress(failed_run())
    program = "OUTPUT = '\\n'.join(INPUT.split('\\n')[300:])"
    Reducer().reduce(output, program=program)
    browser = show()
    browser.click("button.fold")
    lines = output.replace("\x1b[0m", "").splitlines()
    assert browser.evaluate(NUMBERED) == [
        [at + 1, "line cut" if at < 300 else "line kept", line] for at, line in enumerate(lines)
    ]
    assert browser.texts("details pre") == [program]


def test_markup_in_a_log_a_filter_a_reason_or_a_name_stays_text(show):
    reducer = Reducer()
    program = f"# {MARKUP}\nOUTPUT = '\\n'.join(line for line in INPUT.split('\\n') if 'PASSED' not in line)"
    reducer.reduce(f"{MARKUP}\n".encode() + b"\xff\n" + failed_run().encode(), program=program)
    ledger.record(reducer.store, next(ledger.events(reducer.store))._replace(tool=MARKUP, reason=MARKUP + "\ud800"))
    browser = show()
    for place in ".line.kept", "details pre", ".reason", "#detail h2", "#list b", "td":
        assert any(MARKUP in text for text in browser.texts(place)), place
    assert browser.evaluate("[document.title, document.images.length]") == ["extractor report", 0]


def test_a_log_of_100_000_lines_puts_few_rows_in_the_document(show):
    Reducer().reduce(failed_run(100_000))
    browser = show()
    rows = len(browser.texts(".line"))
    assert rows < 100 and any("assert 42 == 43" in text for text in browser.texts(".line.kept"))
    browser.click("button.fold")
    assert len(browser.texts(".line")) == rows + 500


def test_an_original_too_large_for_the_page_keeps_its_line_numbers(show):
    output = "\n" * 900_000 + failed_run()
    handle = Reducer().reduce(output).handle
    browser = show()
    lines = output.split("\n")
    assert all(text.strip() == lines[number - 1].strip() for number, _, text in browser.evaluate(NUMBERED))
    assert any("1 failed" in text for text in browser.texts(".line.kept"))
    assert f"extractor expand {handle}" in browser.texts(".notice")[0]


def test_cuts_within_a_line_are_shown_and_what_was_sent_is_one_click_away(show):
    result = Reducer().reduce(json.dumps([{"id": number, "state": "ok"} for number in range(3000)]))
    browser = show()
    assert browser.texts(".line.kept del") and len(browser.texts(".line")[0]) < 20_000
    browser.click(".views button:last-child")
    assert browser.texts(".line") == result.text.splitlines()


def test_results_of_the_gateway_are_listed_found_and_totalled(show):
    reducer = Reducer()
    for _ in range(3):
        reducer.reduce_request(anthropic(2))
    reducer.reduce(fixture("logs/jest-one-failure"), command="jest")
    browser = show()
    assert browser.texts("#list b") == ["jest", "Bash"]
    browser.evaluate("byId('find').focus()")
    browser.call("Input.insertText", text="bash")
    browser.click("#list button:not([hidden])")
    assert any("assert 42 == 43" in text for text in browser.texts(".line.kept"))
    saved = sum(event.before - event.after for event in ledger.events(reducer.store) if event.action == "reduced")
    assert browser.texts("#totals strong")[0] == f"{saved:,}"
    assert sum(int(bar.split(": ")[1].split()[0].replace(",", "")) for bar in browser.texts("rect.saved")) == saved


def test_a_handle_shows_that_output_and_holds_no_other(show):
    handle = Reducer().reduce(failed_run()).handle
    Reducer().reduce(passing_lines(300).replace("cart", "secret"), command="secret")
    browser = show(handle)
    assert browser.texts(".line.kept") and "secret" not in browser.evaluate("document.documentElement.outerHTML")


def test_an_evicted_original_is_named_as_such(show):
    reducer = Reducer()
    handle = reducer.reduce(failed_run()).handle
    reducer.store.delete(f"original:{handle}")
    browser = show(handle)
    assert "evicted" in browser.texts(".notice")[0] and any("1 failed" in text for text in browser.texts(".line"))
    reducer.store.clear()
    assert "evicted" in show().texts(".notice")[0] and not browser.texts(".line")


def test_an_empty_store_and_a_loss(show):
    assert show().texts("#scope") == ["Nothing is recorded yet."]
    ledger.record(open_store(), Event("expanded", after=1234, handle="x1"))
    assert show().texts("#totals .lost") == ["-1,234"]


def test_a_rewrite_is_not_shown_as_kept_lines(show):
    Reducer().reduce(failed_run(), program="OUTPUT = 'One test is broken.'", rewrite=True)
    browser = show()
    assert "not proved" in browser.texts(".notice")[0] and not browser.texts(".line.kept")
    browser.click(".views button:last-child")
    assert "One test is broken." in browser.texts(".line")
