import json
import shutil
import sys

import pytest

from extractor import Reducer
from extractor.reports import page
from extractor.store import ledger, open_store
from extractor.store.ledger import Event
from tests.reports.browser import Browser
from tests.reports.conversations import anthropic
from tests.reports.test_savings import FILTER_EVENTS
from tests.support import cli, failed_run, fixture, passing_lines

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
    path, blank = tmp_path / "report.html", tmp_path / "blank.html"
    blank.touch()

    def opened(handle=None):
        store = open_store()
        path.write_bytes(page.render(store, list(ledger.events(store)), handle))
        browser.open(blank)  # or it would be a reload, which keeps the state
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
    ledger.record(
        reducer.store, next(ledger.events(reducer.store))._replace(tool=MARKUP, words=MARKUP, reason=MARKUP + "\ud800")
    )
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
    output = "ok\n" * 900_000 + failed_run()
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
    browser = show()
    assert browser.texts("#scope") == ["Nothing is recorded yet."]
    assert "extractor run -- COMMAND" in visible(browser) and "Net tokens" not in visible(browser)
    Reducer().reduce("ok\n")
    assert "passed unchanged, so there are no cuts" in visible(show()) and "COMMAND" not in visible(browser)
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


def choose(browser, value):
    browser.evaluate(f"byId('only').value = '{value}'")
    browser.evaluate("byId('only').dispatchEvent(new Event('input', {bubbles: true}))")


def visible(browser):
    return browser.evaluate("document.body.innerText")


def focused(browser):
    return browser.evaluate("document.activeElement.textContent")


def listed(browser, part="b"):
    return browser.texts(f"#list button:not([hidden]) > {part}")


def test_a_search_of_500_000_tokens_shows_each_match_as_kept_or_cut(show):
    assert Reducer().reduce(failed_run(38_000).replace("test_case_30001 ", "test_total_z ")).tokens_before > 500_000
    browser = show()
    type_into(browser, "search", "TEST_total")
    assert browser.texts("#tally") == ["Matches: 1 cut, 2 kept"] and browser.texts(".tag") == ["cut", "kept", "kept"]
    browser.click(".tag")
    assert [number for number, *_ in browser.evaluate(NUMBERED)][1:8] == list(range(29_999, 30_006))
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
    choose(browser, "expanded")
    assert listed(browser) == ["nox"]
    monkeypatch.setattr("extractor.reports.outputs.MOST_OUTPUTS", 1)
    assert listed(show()) == ["make", "nox"]
    for count in 201, 202:
        reducer.reduce(failed_run(count), command="make")
    assert listed(show()) == ["make", "make", "nox"]  # reruns do not crowd it out


def test_a_tool_is_found_under_its_wrappers_and_an_empty_list_says_so(show):
    for count, command in enumerate(["python -m pytest", "uv run pytest -x", "make"], 300):
        Reducer().reduce(failed_run(count), command=command)
    browser = show()
    type_into(browser, "find", "pytest")
    assert listed(browser, "code") == [f"1 failed, {count} passed in 0.31s" for count in (301, 300)]
    assert browser.texts("#detail h2") == ["uv run pytest"]
    assert not browser.texts("#none:not([hidden])")
    type_into(browser, "find", "cargo")
    assert (
        not listed(browser) and "No output matches. This box finds" in visible(browser) and not browser.texts(".line")
    )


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


def test_a_run_is_found_by_its_command_and_a_miss_says_why(show, monkeypatch):
    commands = ["tox", "python -m pytest -k hunter2", "uv run pytest", "cargo test --lib", "cargo build"]
    for count, command in enumerate(commands, 300):
        Reducer().reduce(failed_run(count), command=command)
    Reducer().reduce("clean\n", command="git status")
    monkeypatch.setattr("extractor.reports.outputs.MOST_OUTPUTS", 4)
    browser = show()
    assert "hunter2" not in browser.evaluate("document.documentElement.outerHTML")
    for words, rows, note in [
        ("python -m pytest", ["python -m pytest"], ""),
        (" Cargo  test", ["cargo test"], ""),
        ("cargo test --lib", ["cargo test"], "arguments are not recorded"),
        (".venv/bin/pytest -q", ["uv run pytest", "python -m pytest"], "closest runs"),
        ("cargo metadata", ["cargo build", "cargo test"], "closest runs"),
        ("hunter2", [], "arguments are not recorded"),
        ("git status", [], "1 output of git passed unchanged"),
        ("tox -e py", [], "older than those in this page"),
    ]:
        type_into(browser, "find", words)
        [said] = browser.texts("#none")
        assert listed(browser) == rows and note in said and bool(said) == bool(note), words


@pytest.mark.parametrize("ending", ["''", "os.getpid()"], ids=["same output", "new output"])
def test_run_again_lists_what_the_table_counts(show, tmp_path, ending):
    (tmp_path / "log").write_text(failed_run())
    script = f"import os; print(open({str(tmp_path / 'log')!r}).read(), {ending})"
    for _ in range(3):
        assert cli("run", "--", sys.executable, "-c", script).returncode == 0
    browser = show()
    assert len(listed(browser)) == 3
    choose(browser, "rerun")
    assert len(listed(browser)) == 2 and "2 (67%)" in browser.texts("td")
    choose(browser, "expanded")
    assert "None of the listed outputs was expanded." in visible(browser)


def test_every_output_has_its_kept_lines_when_the_page_is_full(show, monkeypatch):
    monkeypatch.setattr("extractor.reports.outputs._ROOM", 100_000)
    program = "OUTPUT = INPUT[INPUT.rindex('PASSED') + 7:]"
    results = [Reducer().reduce(failed_run(count), program=program) for count in range(300, 340)]
    browser = show()
    for row, result in enumerate(reversed(results), 1):
        browser.click(f"#list button:nth-child({row})")
        output = failed_run(340 - row)
        kept = "".join(output[start:end] for start, end in result.spans)
        assert [text.strip() for text in browser.texts(".line.kept")] == [line.strip() for line in kept.splitlines()]
    assert f"extractor report {results[0].handle}" in browser.texts(".notice")[0]
    type_into(browser, "search", "not in this page")
    assert browser.texts("#tally") == ["No match in the part that this page holds."]
    assert not show(results[0].handle).texts(".notice")


def test_each_time_that_an_output_was_reduced_and_expanded_is_a_row(show):
    reducer = Reducer()
    for _ in range(3):
        reducer.expand(reducer.reduce(failed_run()).handle, "1-150")
    shares = listed(show(), "span")
    assert shares == shares[:1] * 3 and 30 < float(shares[0].removesuffix("% net")) < 60


def test_a_match_deep_in_one_line_is_shown_with_the_text_around_it(show):
    records = [{"id": number, "name": f"item-{number}-end"} for number in range(20_000)]
    Reducer().reduce(json.dumps(records), program="OUTPUT = json.dumps(json.loads(INPUT)[:2])")
    browser = show()
    type_into(browser, "search", "item-15000-")
    assert browser.texts(".tag") == ["cut"]
    browser.click(".tag")
    [near] = browser.texts(".near")
    assert browser.texts(".near mark") == ["item-15000-"] and "item-14990-" in near and "item-15010-" in near
    assert len(near) < 2000
    browser.click(".near button")
    assert json.dumps(records[14_975:15_010])[1:-1] in browser.texts(".near")[0]


def test_the_keyboard_keeps_its_place_and_a_list_is_one_tab_stop(show):
    for count, command in enumerate(["tox", "nox", "make"], 300):
        Reducer().reduce(failed_run(count), command=command, program="OUTPUT = INPUT[INPUT.rindex('PASSED') + 7:]")
    browser = show()
    browser.evaluate("byId('only').focus()")
    browser.press("Tab", "ArrowDown")
    assert focused(browser).startswith("nox") and browser.texts("#detail h2") == ["nox"]
    browser.press("Tab")
    assert browser.evaluate("document.activeElement.id") == "search"

    browser.evaluate("document.querySelector('button.fold').focus()")
    browser.press("Enter")
    assert browser.evaluate("document.activeElement.matches('.lines *')") and "test_case_150 " in focused(browser)

    type_into(browser, "search", "test_case_1")
    browser.evaluate("document.querySelector('.lines').focus()")
    browser.press("Tab", "ArrowDown", "Enter")
    assert focused(browser) == "cut" and browser.texts(".near mark") == ["test_case_1"]
    assert browser.texts(".tag[tabindex='0']") == browser.texts(".tag[aria-expanded='true']") == ["cut"]


def test_after_back_the_list_is_as_it_was_left(show, tmp_path):
    reducer = Reducer()
    for count, command in enumerate(["cargo build", "cargo test", "cargo doc", "make"], 300):
        handle = reducer.reduce(failed_run(count), command=command).handle
        if command != "cargo doc":
            reducer.expand(handle)
    browser = show()
    type_into(browser, "find", "cargo")
    choose(browser, "expanded")
    browser.click("#list button:last-child")
    browser.open(tmp_path / "blank.html")
    browser.back()
    assert browser.evaluate("[byId('find').value, byId('only').value]") == ["cargo", "expanded"]
    assert listed(browser) == ["cargo test", "cargo build"] and browser.texts("#detail h2") == ["cargo build"]


def test_filters_are_told_apart_and_found(show):
    for event in FILTER_EVENTS:
        ledger.record(open_store(), event)
    browser = show()
    names = {"shipped: cargo-test", "team: cargo-test", "learned: abc", "per-output: list_issues"}
    assert names <= set(browser.texts("td"))
    type_into(browser, "find", "per-output")
    assert listed(browser) == ["list_issues"] and "2,000 fewer than built-in" in browser.texts(".head")[0]


def test_an_original_with_no_stored_result_is_shown_as_neither_kept_nor_cut(show):
    reducer = Reducer()
    reducer.reduce(failed_run())
    reducer.store.delete(next(ledger.events(reducer.store)).key)
    browser = show()
    assert len(browser.texts(".line.plain")) == len(browser.texts(".line")) == len(failed_run().splitlines())
