"""Outputs as real agents' hosts wrap them."""

import json

import pytest

from extractor import Reducer, expand, reduce_request
from tests.gateway.talk import Turn, bash, handle_in, numbered, outputs, read, request, source
from tests.support import failed_run, fixture

LOG, SOURCE = failed_run(), source()
HOSTS = {
    "claude-code": ("Exit code 1\n", "\nShell cwd was reset to /repo"),
    "openhands": (
        "",
        "\n[The command completed with exit code 1.]\n[Current working directory: /repo]\n"
        "[Python interpreter: /env/bin/python]\n[Command finished with exit code 1]",
    ),
    "swe-agent": ("OBSERVATION:\n", "\n(Open file: /repo/cart.py)\n(Current directory: /repo)\nbash-$"),
    "codex": ("Exit code: 1\nWall time: 0.4 seconds\nOutput:\n", ""),
    "cline": (
        "[execute_command for 'pytest'] Result:\nCommand executed.\nOutput:\n",
        "\n<environment_details>\n# Open tabs\ncart.py\n</environment_details>",
    ),
}


def sent(*turns, **fields):
    return outputs(reduce_request(request(turns, **fields)))[-1]


def codex(script, output, ascii=False):
    wrapper = {"output": output, "metadata": {"exit_code": 1, "duration_seconds": 0.4}}
    text = json.dumps(wrapper, separators=(",", ":"), ensure_ascii=ascii)
    return Turn("shell", {"command": ["bash", "-lc", script]}, text)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("output", [LOG, fixture("search/ls-lR").decode() * 20], ids=["run", "listing"])
def test_the_hosts_lines_stay(host, output):
    header, footer = HOSTS[host]
    text = sent(bash("./go", header + output.rstrip() + footer))
    assert text.startswith(header) and "[kept " in text
    assert set(footer.splitlines()[1:]) <= set(text.splitlines())


@pytest.mark.parametrize("host", HOSTS)
def test_json_between_the_hosts_lines_stays_json(host):
    (header, footer), document = HOSTS[host], fixture("json/npm-ls").decode().rstrip()
    text = sent(bash("npm ls --json", header + document + footer))
    assert text.startswith(header) and text.endswith(footer) and len(text) < len(document) / 2
    assert json.loads(text.removeprefix(header).removesuffix(footer))


@pytest.mark.parametrize("notice", ["... [412 lines truncated] ...", "[... omitted 412 of 900 lines ...]"])
def test_the_agent_still_learns_that_its_host_cut_the_output(notice):
    lines = LOG.splitlines(True)
    assert notice in sent(bash("pytest", "".join([*lines[:150], notice, "\n", *lines[150:]])))


@pytest.mark.parametrize("ascii", [False, True])
def test_a_run_inside_codexs_json_is_cut_by_line(ascii):
    log = LOG.replace("case_1", 'ca"sé\\1')
    turn = codex("pytest", log, ascii)
    text = sent(turn, format="responses")
    assert text.endswith('","metadata":{"exit_code":1,"duration_seconds":0.4}}') and len(text) < len(log) / 10
    assert "1 failed, 300 passed" in json.loads(text)["output"] and expand(handle_in(text)) == log
    assert sent(turn._replace(output=text)) == text


def test_a_run_inside_mini_swe_agents_json_is_cut_by_line():
    log = LOG + "<é's>\n"
    spelled = json.dumps(log).replace("<", "\\u003c").replace(">", "\\u003e").replace("'", "\\u0027")
    text = sent(bash("pytest", f'{{\n  "returncode": 1,\n  "output": {spelled}\n}}'))
    assert json.loads(text)["returncode"] == 1 and "--lines A-B" in json.loads(text)["output"]
    assert expand(handle_in(text)) == log


def test_a_read_inside_codexs_json_is_whole_the_first_time_only():
    turn = codex("sed -n 1,400p cart.py", SOURCE)
    first, second = outputs(reduce_request(request([turn, turn], "responses")))
    assert (
        first == turn.output
        and "[cut 1-400: same as lines 1-400, 1 result up, cart.py]" in json.loads(second)["output"]
    )


def test_a_file_that_looks_like_a_log_is_read_whole():
    turn = read("tests/expected/run.out", numbered(LOG, "{:6}→"))
    assert sent(turn) == turn.output


def test_an_expansion_is_known_by_its_handle():
    handle = handle_in(sent(bash("pytest", LOG)))
    through = {"server_name": "tools", "tool_name": "expand", "arguments": {"handle": handle}}
    assert sent(Turn("use_mcp_tool", through, LOG)) == sent(bash(f"ex {handle}", LOG)) == LOG


@pytest.mark.parametrize("tool", ["send_device_command", "docker_exec", "get_terminal_gate", "BashOutput"])
def test_a_tool_with_a_shells_word_in_its_name_is_no_route(tool):
    assert "stored as" in sent(Turn("run_tests", {}, LOG), tools=[{"name": tool}])


def test_a_shell_that_lacks_the_command_is_not_sent_there_again():
    tried = bash("extractor expand x123456789012345678", "bash: extractor: command not found\n")
    first, _, later = outputs(reduce_request(request([bash("pytest", LOG), tried, bash("pytest", failed_run(400))])))
    assert "rest: extractor expand" in first and "stored as" in later


def test_a_call_edited_in_place_is_no_longer_pointed_at():
    write = Turn("Write", {"file_path": "cart.py", "content": SOURCE}, "Done")
    reducer, body = Reducer(), request([write, read("cart.py", SOURCE)])
    assert "of content in the call" in outputs(reducer.reduce_request(body))[1]
    write.arguments["content"] = "[removed]"
    assert outputs(reducer.reduce_request(body))[1] == SOURCE


def test_two_streams_count_as_one_result():
    items = []
    for name in "ab":
        call = {"type": "shell_call", "call_id": name, "action": {"commands": ["cat cart.py"]}}
        items += call, {"type": "shell_call_output", "call_id": name, "output": [{"stdout": SOURCE, "stderr": ""}]}
    assert "lines 1-400, 1 result up" in reduce_request({"input": items})["input"][-1]["output"][0]["stdout"]


def test_moving_a_cache_breakpoint_changes_no_text():
    turns = [bash("pytest", LOG), read("cart.py", SOURCE), read("cart.py", SOURCE)]
    marked = request(turns)
    for message in marked["messages"][2::2]:
        [result] = message["content"]
        result["content"] = [{"type": "text", "text": result["content"], "cache_control": {"type": "ephemeral"}}]
    first = [block["text"] for [block] in outputs(reduce_request(marked))]
    assert outputs(reduce_request(request(turns), exclude=["*"])) == first != outputs(request(turns))


def test_arguments_that_python_cannot_print_are_no_error():
    nested = []
    for _ in range(5000):
        nested = [nested]
    for value in nested, 10**5000:
        assert "assert 42 == 43" in sent(Turn("run", {"path": value, "command": [value]}, LOG))
