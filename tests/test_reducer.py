import asyncio
import subprocess
import sys

import pytest

from extractor import Reducer, UnknownHandle, UsageError, aexpand, areduce, expand, reduce
from tests.support import failed_run, fixture, passing_lines

LOG = failed_run()


def numbered(count=200):
    return "".join(f"entry {number} of the ledger was posted\n" for number in range(1, count + 1))


def test_a_real_pytest_run_keeps_its_failure_in_a_twentieth_of_the_tokens():
    result = reduce(fixture("logs/pytest-one-failure"))
    assert result.tokens_after <= 0.06 * result.tokens_before
    assert b"assert" in result.text and b"1 failed" in result.text


def test_markers_name_the_original_lines():
    result = reduce(numbered(), program="L = INPUT.split('\\n')\nOUTPUT = '\\n'.join(L[:5] + [L[89], L[199]])")
    lines = numbered().splitlines()
    closing = f"[kept 7/200 lines; rest: extractor expand {result.handle} --lines A-B]"
    assert result.text.splitlines() == [*lines[:5], "[cut 6-89]", lines[89], "[cut 91-199]", lines[199], closing]


def test_not_ok_never_reads_as_ok():
    result = reduce(numbered() + "not ok 3\n" + numbered(), program="OUTPUT = 'ok 3'")
    assert "ok 3" not in result.text.splitlines()


@pytest.mark.parametrize("program", ["OUTPUT = '0 passed'", "OUTPUT = 'all tests passed'", "OUTPUT = ''"])
def test_a_dishonest_filter_falls_back_and_says_why(program):
    result = reduce(LOG, program=program)
    assert result.writer == "builtin" and result.reason
    assert "1 failed, 300 passed" in result.text


def test_a_filter_cannot_hide_the_verdict():
    result = reduce(LOG, program="OUTPUT = INPUT.split('\\n')[0]")
    assert result.writer == "program"
    assert "1 failed, 300 passed" in result.text and "assert 42 == 43" in result.text


def test_verdicts_and_keep_outrank_the_budget_and_the_reason_says_so():
    result = reduce(LOG, budget=10, keep=r"case_7\d\b")
    assert all(f"test_case_{number} " in result.text for number in range(70, 80))
    assert "1 failed" in result.text and "outrank" in result.reason


def test_text_that_looks_like_a_marker_is_data():
    quoting = passing_lines(300, start=1000) + reduce(LOG).text
    result = reduce(quoting)
    assert result.handle and expand(result.handle) == quoting


def test_a_result_sent_through_again_is_unchanged_even_with_another_store():
    text = reduce(LOG, keep=r"case_1\d\d ").text
    again = Reducer(store=False).reduce(text, budget=50)
    assert again.text == text


def test_the_key_covers_goal_options_and_namespace():
    assert not reduce(LOG).cached and reduce(LOG).cached
    assert not reduce(LOG, goal="test_case_7").cached and not reduce(LOG, budget=200).cached
    assert not Reducer(namespace="other").reduce(LOG).cached


def test_a_namespace_reads_only_its_own_and_the_owner_reads_all():
    handle = Reducer(namespace="a").reduce(LOG).handle
    assert Reducer(namespace="a").expand(handle) == expand(handle) == LOG
    with pytest.raises(UnknownHandle):
        Reducer(namespace="b").expand(handle)


def test_expand_gives_ranges_and_matches():
    handle = reduce(numbered(), budget=100).handle
    lines = numbered().splitlines(keepends=True)
    assert expand(handle, lines="3-4") == expand(handle, lines=(3, 4)) == "".join(lines[2:4])
    assert expand(handle, lines="199-") == expand(handle, lines="199-999") == "".join(lines[198:])
    assert expand(handle, lines="100-200", grep=r"entry \d?50 ") == f"150:{lines[149]}"
    for bad in "0-3", "5-4", "x", "201":
        with pytest.raises(UsageError):
            expand(handle, lines=bad)


def test_a_cached_result_restores_its_evicted_original():
    reducer = Reducer()
    handle = reducer.reduce(LOG).handle
    reducer.store.delete(f"original:{handle}")
    assert reducer.reduce(LOG).cached and expand(handle) == LOG


def test_with_an_unwritable_store_the_output_passes_unchanged(tmp_path):
    (tmp_path / "file").touch()
    result = Reducer(store=tmp_path / "file" / "store").reduce(LOG)
    assert (result.text, result.handle) == (LOG, None) and "store" in result.reason


def test_with_no_store_no_handle_is_shown(store_folder):
    result = Reducer(store=False).reduce(LOG)
    assert result.handle is None and len(result.text) < 1000 and "expand" not in result.text
    assert not store_folder.exists()


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.removesuffix("\n"),
        lambda text: text.replace("PASSED", "\x1b[32mPASSED\x1b[0m"),
        lambda text: text.replace("E       ", "10%\r50%\rE       "),
    ],
    ids=["crlf", "bom", "no-final-newline", "colours", "progress"],
)
def test_the_same_lines_are_kept_however_the_log_was_saved(save):
    clean, saved = reduce(LOG), reduce(save(LOG))
    assert saved.text.replace("\r\n", "\n").replace(saved.handle, clean.handle) == clean.text


def test_a_ci_runners_timestamps_go_and_the_failure_stays():
    text = reduce("".join(f"2026-05-01T10:00:00.1234567Z {line}" for line in f"##[group]{LOG}".splitlines(True))).text
    assert LOG[LOG.index("====") :] in text and "2026-05-01" not in text


def test_invalid_utf8_and_lone_surrogates_are_kept_as_they_are():
    assert b"assert \xff\xfe == 43" in reduce(LOG.encode().replace(b"assert 42", b"assert \xff\xfe")).text
    assert "assert \ud800 == 43" in reduce(LOG.replace("assert 42", "assert \ud800")).text


def test_only_lf_ends_a_line():
    assert f"/{LOG.count(chr(10))} lines" in reduce(LOG.replace(" PASSED", "\x0c\u2028 PASSED")).text


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (LOG.encode("utf-16"), "NUL"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" * 999, "binary"),
        (LOG.encode().replace(b"\n", b"\r"), "CR alone"),
        (b"1 failed\n", "under the trigger"),
        (b"", "under the trigger"),
    ],
    ids=["utf-16", "png", "cr", "small", "empty"],
)
def test_what_passes_unchanged_says_why(data, reason):
    result = reduce(data)
    assert (result.text, result.handle, result.writer) == (data, None, None) and reason in result.reason


def test_off_passes_everything(monkeypatch):
    monkeypatch.setenv("EXTRACTOR_OFF", "1")
    assert reduce(LOG).text == LOG


@pytest.mark.parametrize("options", [{"budget": 0}, {"budget": "5"}, {"keep": "("}, {"rewrite": True}, {"goal": 5}])
def test_bad_options_are_errors(options):
    with pytest.raises(UsageError):
        reduce("small", **options)


def test_an_output_past_the_limit_is_refused():
    with pytest.raises(UsageError, match="256 MB"):
        reduce(bytes(256 * 2**20 + 1))


def test_the_async_forms_give_the_same():
    async def both():
        result = await areduce(LOG, budget=200)
        return result.text, await aexpand(result.handle)

    assert asyncio.run(both()) == (reduce(LOG, budget=200).text, LOG)


def test_nothing_heavy_is_imported_until_it_is_needed(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    script = (
        "import sys, extractor; extractor.reduce('20 bytes of output.\\n'); print(*sys.modules);"
        "extractor.reduce(sys.stdin.read()); print(*sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", script], input=LOG, capture_output=True, text=True, check=True)
    small, large = (set(line.split()) for line in run.stdout.splitlines())
    assert "numpy" not in small
    assert not large & {"anthropic", "openai", "pydantic_monty", "aiohttp", "tiktoken", "redis"}


@pytest.mark.parametrize("settings", [{"namespace": 0}, {"namespace": None}, {"store": True}])
def test_a_setting_of_another_type_is_refused(settings):
    with pytest.raises(UsageError):
        Reducer(**settings)


def test_grep_must_be_text():
    with pytest.raises(UsageError, match="grep must be text"):
        Reducer().expand(Reducer().reduce(failed_run()).handle, grep=5)
