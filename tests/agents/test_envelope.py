"""The texts here have the shapes that the real agents sent."""

import json

import pytest

from extractor import pipeline, reduce
from extractor.agents import envelope
from extractor.core.options import Options
from tests.support import failed_run, passing_lines

CHUNK = '{"chunk_id":"038e6c","wall_time_seconds":0.05,"exit_code":2,"original_token_count":639,"output":'
WARNING = "Warning: truncated output (original token count: 64939)\nTotal output lines: 1\n\n"


@pytest.mark.parametrize("size", [150, 9000])
@pytest.mark.parametrize(
    ("above", "within", "below"),
    [
        ("Exit code 2\n", "... [20112 characters truncated] ...\n", "Shell cwd was reset to /a\n"),
        (
            "<persisted-output>\nOutput too large (249.7KB). Full output saved to: /a.txt\n\nPreview (first 2KB):\n",
            "",
            "",
        ),
        (
            f"Chunk ID: ba1311\nProcess exited with code 2\nOutput:\n{WARNING}",
            "tests/te…5391 tokens truncated…SED\n",
            "",
        ),
        (
            "...output truncated...\n\nFull output saved to: /a/tool_1\n\n",
            "",
            "<bash_metadata>\nkilled\n</bash_metadata>",
        ),
        (
            "Output too large. Showing first 8,000 and last 32,000 characters. For full output see: /a.txt\n",
            "... [215,700 characters omitted] ...\n",
            "Exit Code: 2\nProcess Group PGID: 11620\n</untrusted_context>",
        ),
    ],
    ids=["claude", "claude-saved", "codex", "opencode", "gemini"],
)
def test_a_hosts_lines_always_stay(above, within, below, size):
    text = above + passing_lines(150) + within + failed_run(size) + below
    kept = reduce(text, program="OUTPUT = INPUT.splitlines()[50]").text.splitlines()
    assert len(kept) < 40
    assert set(filter(None, (above + within + below).splitlines())) <= set(kept)


@pytest.mark.parametrize("before", ["", WARNING, "Script completed\nWall time 0.5 seconds\nOutput:\n"])
def test_an_output_in_a_json_string_is_opened(before):
    text = before + CHUNK + json.dumps('say "é"\nagain\n', ensure_ascii=False) + "}"
    parts = envelope.split(text)
    assert parts.output.decode() == 'say "é"\nagain\n'
    assert parts.around(parts.output) == text


def test_so_is_one_that_the_host_cut_within_an_escape():
    text = WARNING + CHUNK + r'"one\ntwo\…9 tokens truncated…nine\n"}'
    parts = envelope.split(text)
    assert parts.output.count(b"\n") == 2
    assert parts.around(parts.output) == text


def test_json_is_found_under_a_label():
    parts = envelope.split('<untrusted_context>\nOutput: {"a": 1}\nProcess Group PGID: 7\n</untrusted_context>')
    assert json.loads(parts.output) == {"a": 1}


def test_a_tools_own_json_is_no_wrapper():
    assert envelope.split(text := '{"output": "a\\nb", "other": 1}').output.decode() == text


def test_an_output_full_of_reminders_is_still_reduced():
    blocks = "".join(f"<system-reminder>\nnote {number}\n</system-reminder>\n" for number in range(50_000))
    assert envelope.split(blocks).output.decode() == blocks
    result = reduce(blocks)
    assert result.tokens_after < 25_000 and "note 49999\n" in result.text


@pytest.mark.parametrize(
    "around",
    [
        "<returncode>{}</returncode>\n<output>\nhello\n</output>",
        "Exit code {}\nhello\n",
        "Chunk ID: 1a\nProcess exited with code {}\nOutput:\nhello\n",
        "Output: hello\nExit Code: {}\n",
        "hello\n[Command finished with exit code {}]",
    ],
)
def test_a_hosts_status_says_whether_the_run_failed(around):
    assert [pipeline.judge(around.format(code).encode(), Options()).outcome.failed for code in (0, 2)] == [False, True]
