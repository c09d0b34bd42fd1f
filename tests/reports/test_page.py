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
        path.write_bytes(page.render(store, list(ledger.events(store)), handle))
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
    assert browser.texts("#list b") == ["jest", "pytest"]
    browser.evaluate("byId('find').focus()")
    browser.call("Input.insertText", text="PYTEST")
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


def type_into(browser, field, text):
    browser.evaluate(f"byId('{field}').select()")
    browser.call("Input.insertText", text=text)


def listed(browser, part="b"):
    return browser.texts(f"#list button:not([hidden]) > {part}")


def test_a_search_of_500_000_tokens_shows_each_match_as_kept_or_cut(show):
    assert Reducer().reduce(failed_run(38_000).replace("test_case_30001 ", "test_total_z ")).tokens_before > 500_000
    browser = show()
    type_into(browser, "search", "TEST_total")
    assert browser.texts("#tally") == ["Matches: 1 cut, 2 kept"] and browser.texts(".tag") == ["cut", "kept", "kept"]
    browser.click(".tag")
    assert [number for number, *_ in browser.evaluate(NUMBERED)][:7] == list(range(29_999, 30_006))
    type_into(browser, "search", "passed")
    assert len(browser.texts("mark")) == 500
    browser.click("button.fold")
    assert len(browser.texts("mark")) == 1000
    type_into(browser, "search", "(.*" + MARKUP)
    assert browser.texts("#tally") == ["No match."]


def test_a_match_within_a_line_has_the_state_of_its_own_text(show):
    program = "OUTPUT = INPUT.replace(' in the shared warehouse module of the shop <b>', '')"
    Reducer().reduce("stock is low in the shared warehouse module of the shop <b>\n" * 200, program=program)
    browser = show()
    assert "line-through" in browser.evaluate("getComputedStyle(document.querySelector('del')).textDecoration")
    for words, state in ("stock", "kept"), ("<b>", "cut"), ("low in", "partly cut"):
        type_into(browser, "search", words)
        assert browser.texts("#tally") == [f"Matches: 200 {state}"] and set(browser.texts("mark")) == {words}


def test_an_expansion_marks_one_result_which_is_listed_however_old(show, monkeypatch):
    reducer = Reducer()
    reducer.reduce(failed_run(), command="tox")
    reducer.expand(reducer.reduce(failed_run(), command="nox").handle)
    reducer.reduce(failed_run(200), command="make")
    browser = show()
    assert [text[0] == "-" and "net" in text for text in listed(browser, "span")] == [False, True, False]
    assert listed(browser, "strong") == ["↩ expanded"]
    browser.evaluate("byId('only').value = 'expanded'; byId('only').dispatchEvent(new Event('input', {bubbles: true}))")
    assert listed(browser) == ["nox"]
    monkeypatch.setattr("extractor.reports.outputs.MOST_OUTPUTS", 1)
    assert listed(show()) == ["make", "nox"]


def test_a_tool_is_found_under_its_wrappers_and_an_empty_list_says_so(show):
    for count, command in enumerate(["python -m pytest", "uv run pytest -x", "make"], 300):
        Reducer().reduce(failed_run(count), command=command)
    browser = show()
    type_into(browser, "find", "pytest")
    assert listed(browser, "code") == [f"1 failed, {count} passed in 0.31s" for count in (301, 300)]
    assert not browser.texts("#none:not([hidden])")
    type_into(browser, "find", "cargo")
    assert not listed(browser) and browser.texts("#none:not([hidden])") == ["No output matches."]


def test_lines_are_visible_in_a_small_window_with_the_filter_open(show, browser):
    for count in 300, 301:
        Reducer().reduce(failed_run(count), program="# a long filter\n" * 40 + "OUTPUT = INPUT[INPUT.index('==='):]")
    browser.call("Emulation.setDeviceMetricsOverride", width=700, height=450, deviceScaleFactor=1, mobile=False)
    show().evaluate("byId('outputs').scrollIntoView()")
    top, bottom = browser.evaluate(
        "(box => [box.top, box.bottom])(document.querySelector('.lines').getBoundingClientRect())"
    )
    browser.call("Emulation.clearDeviceMetricsOverride")
    assert browser.texts("details[open]") and 0 < top < bottom - 200 and bottom <= 450
