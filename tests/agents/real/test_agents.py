"""Each real agent, behind the proxy and after `extractor setup`."""

import json
import re
import shutil
import subprocess
import sys
from itertools import pairwise

import pytest

from extractor.core.tokens import estimate
from tests.agents.real.model import SAID, SUBAGENT, URL, results
from tests.agents.real.user import BUILD, ERROR, EXTRACTOR, PROXY, SOURCE, TASK, WITH_SETUP

STEPS = {
    "failing": "sh build 2",
    "route": "ROUTE --lines 1000-1099",
    "passing": "sh build 0",
    "read": "cat prices.py",
    "edit": "sh edit",
    "reread": "cat prices.py",
    "refused": "touch refused",
}
PARCELS = "".join(f"parcel-{n:04} goes to door {n * n % 977} by van {n * 7919 % 503}\n" for n in range(450))
# An MCP server whose tool returns as many rows as it is asked for.
SERVER = """
from mcp.server import MCPServer
import json
server = MCPServer("shop")
@server.tool(structured_output=False)
def rows(count: int) -> str:
    states = ["lost in transit" if n == count // 2 else "ok" for n in range(count)]
    return json.dumps([{"id": n, "state": state, "note": "nothing to add"} for n, state in enumerate(states)])
server.run()
"""


def only(*agents):
    return pytest.mark.parametrize("user", agents, indirect=True)


def start(user, way):
    """Returns the words to put before the agent's command."""
    if way == "proxy":
        return PROXY
    user.setup()
    return ()


def add_server(user):
    """Gives Claude Code the MCP server, and returns the name of its tool."""
    user.write({user.home / "server.py": SERVER})
    servers = {"shop": {"command": sys.executable, "args": [str(user.home / "server.py")]}}
    user.command[1:1] = f"--mcp-config={json.dumps({'mcpServers': servers})}", "--allowedTools=mcp__shop__rows"
    return "mcp__shop__rows"


def check_what_the_model_saw(user):
    shown = {name: text.replace("\\n", "\n") for name, text in user.shown.items()}  # Codex sends JSON strings
    for name in "failing", "passing":
        assert ERROR in shown[name] and estimate(user.shown[name].encode()) < 1000, shown[name][:3000]
    if user.agent != "opencode":  # which never tells the model a status
        assert re.search(r'(?i)exit(ed with)?.code"?:? ?2', shown["failing"])
    assert "\n".join(BUILD[999:1096]) in shown["route"]  # a host's header may be the first lines
    assert SOURCE.strip() in shown["read"]
    assert "return amount * 7575 + 5625" in shown["reread"]
    assert not (user.project / "refused").exists()
    assert all(later[: len(earlier)] == earlier for earlier, later in pairwise(user.turns))
    assert all(request["path"].startswith("/team/") for request in user.requests)


def test_behind_the_proxy(user):
    before = {path: path.read_bytes() for path in user.settings}
    user.session(STEPS, *PROXY)
    check_what_the_model_saw(user)
    assert len(user.shown["reread"]) < len(SOURCE) / 4  # which only the proxy can do
    assert before == {path: path.read_bytes() for path in user.settings}
    assert not [path for path in user.home.rglob("*extractor*") if ".cache" not in path.parts]


@only(*WITH_SETUP)
def test_after_setup(user):
    user.setup()
    user.session(STEPS)
    check_what_the_model_saw(user)


@only("claude")
def test_claude_code_keeps_its_cd_hooks_and_background_commands(user):
    settings = json.loads((path := user.home / ".claude/settings.json").read_text())
    settings["hooks"] = {"PreToolUse": [{"hooks": [{"type": "command", "command": "cat > ~/event && echo {}"}]}]}
    wait = 'until grep -rqs listening "$TMPDIR" --include "*.output"; do sleep 0.1; done; touch stop; echo heard'
    user.write({path: settings, user.project / "sub/wait": wait})
    user.write({user.project / "serve": "echo listening; until [ -e sub/stop ]; do sleep 0.1; done"})
    user.setup()
    steps = {"serve": ["Bash", {"command": "sh serve", "run_in_background": True}], "cd": "cd sub", "wait": "sh wait"}
    assert user.session(steps)["wait"].startswith("heard")
    assert json.loads((user.home / "event").read_text())["tool_name"] == "Bash"


@only("claude")
def test_claude_codes_key_goes_to_the_url_at_the_top_of_the_repository(user):
    subprocess.run(["git", "init", "-q"], cwd=user.project, env=user.environment, check=True)
    local = {"env": {"ANTHROPIC_BASE_URL": f"{URL}/top"}}
    user.write({user.project / ".claude/settings.local.json": local, user.project / "sub/note": "hello"})
    user.project /= "sub"
    user.session({"read": "cat note"}, *PROXY)
    assert {request["path"].split("/")[1] for request in user.requests if request["body"]} == {"top"}


@only("codex")
def test_codex_keeps_its_provider_its_sandbox_and_the_users_shell_files(user):
    provider = f'[model_providers.own]\nname = "Own"\nbase_url = "{URL}/own/v1"\nenv_key = "CODEX_API_KEY"\n'
    user.write({user.home / ".codex/config.toml": provider, user.home / ".bashrc": "export FROM_RC=rc"})
    user.write({user.home / ".zshenv": "export FROM_RC=zshenv"})
    user.command[2:2] = "-c", "model_provider=own"
    steps = {"escape": "mkdir ~/outside", "rc": "echo from $FROM_RC"}
    if zsh := shutil.which("zsh"):
        steps["zsh"] = ["exec", f'text(await tools.exec_command({{cmd: "echo $FROM_RC; sh build 2", shell: "{zsh}"}}))']
    shown = user.session(steps, *PROXY)
    assert all(request["path"].startswith("/own/v1/") for request in user.requests)
    assert "Read-only" in shown["escape"] and "from rc" in shown["rc"]
    assert not zsh or (ERROR in shown["zsh"] and "zshenv" in shown["zsh"])


@only("codex")
def test_codex_reduces_nothing_that_a_program_reads(user):
    user.setup()
    steps = {
        "script": ["exec", 'text((await tools.exec_command({cmd: "sh build 0 2>&1"})).output.split("\\n").length - 2)'],
        "pipe": "bash -c 'sh build 0' 2>/dev/null | wc -l",
        "sh": ["exec", """text(await tools.exec_command({cmd: "bash -c 'sh build 0' | wc -l", shell: "/bin/sh"}))"""],
    }
    assert all(re.search(rf"(?<![\d/]){len(BUILD)}\b", text) for text in user.session(steps).values()), user.shown


@only("opencode", "claude")
@pytest.mark.parametrize("way", ["proxy", "setup"])
def test_a_rule_against_extractor_holds(user, way):
    if user.agent == "opencode":
        user.change_settings(
            ".config/opencode/opencode.json", permission={"bash": {"*": "allow", "*extractor *": "deny"}}
        )
    else:
        user.change_settings(".claude/settings.json", permissions={"allow": ["Bash"], "deny": ["Bash(*extractor *)"]})
    before = start(user, way)
    shown = user.session({"build": "sh build 2", "route": f"{EXTRACTOR} expand x1"}, *before)
    assert re.search("rule|denied", shown["route"])
    assert way == "proxy" or " expand x" not in shown["build"]


@only("gemini")
def test_gemini_is_shown_a_long_line_of_json(user):
    rows = [{"id": n, "error": f"no {n * n}" if n % 20 == 0 else None} for n in range(3000)]
    user.write({user.project / "rows": json.dumps(rows), user.project / "fetch": "cat rows"})
    user.setup()
    shown = user.session({"json": "sh fetch"})["json"]
    assert len(shown) > 2000 and "[kept " in shown and "truncated" not in shown


@only("gemini")
def test_gemini_needs_no_more_than_a_key(user):
    for name in "settings.json", ".env":
        (user.home / ".gemini" / name).unlink()
    assert ERROR in user.session({"build": "sh build 2"}, EXTRACTOR, "proxy", "--gemini-url", URL, "--")["build"]
    assert {request["headers"]["x-goog-api-key"] for request in user.requests} == {"dummy"}


@only(*WITH_SETUP)
@pytest.mark.parametrize("how", ["broken", "gone"])
def test_commands_still_run_without_extractor(user, how):
    user.setup()
    missing = {"broken": shutil.which("false"), "gone": "/nowhere/extractor"}[how]
    for path in user.home.rglob("*"):
        if "extractor" in str(path.relative_to(user.home)) and path.is_file():
            text = path.read_text().replace(EXTRACTOR, missing).replace("extractor.integrations", "nowhere")
            path.write_text(text.replace(sys.executable, missing) if how == "gone" else text)
    shown = user.session({"edit": "sh edit", "read": "cat prices.py", "failing": "sh build 2"})
    assert "7575" in shown["read"]
    assert re.search("Compiling|ended", shown["failing"]) and " expand x" not in shown["failing"]


@only(*WITH_SETUP)
def test_the_named_model_is_told_the_goal_and_a_rerun_gets_what_was_cut(user):
    user.write({user.project / "parcels": PARCELS, user.project / "list": "cat parcels"})
    user.environment |= {"OPENAI_BASE_URL": f"{URL}/filters/v1", "OPENAI_API_KEY": "dummy"}
    user.allow_everything()
    if user.agent == "codex":
        user.command[2:2] = "-c", "sandbox_workspace_write.network_access=true"
    if user.agent == "copilot":  # which gives its hooks no key, so they ask Claude Code
        variables = {"ANTHROPIC_BASE_URL": f"{URL}/filters", "ANTHROPIC_API_KEY": "dummy"}
        user.change_settings(".claude/settings.json", env=variables)
    user.setup("--model", "claude" if user.agent == "copilot" else "openai:scripted")
    shown = user.session({"first": "sh list", "rerun": "sh list", "edit": "sed -i s/7/8/ edit", "after": "sh list"})
    prompt = json.dumps([request["body"] for request in user.requests if request["path"].startswith("/filters")])
    assert TASK in prompt and SAID in prompt and "sh list" in prompt
    counts = {name: len(re.findall(r"goes to door \d+ by van", text)) for name, text in shown.items()}
    assert "0150" in shown["first"] and "0350" not in shown["first"]
    assert counts["rerun"] == 450 and counts["after"] < 450


@only("claude", "pi")
def test_the_hook_can_ask_an_installed_agent_for_the_filter(user):
    """Its scripted reply is no filter, so the built-in writer's result is used."""
    user.write({user.project / "parcels": PARCELS * 2, user.project / "list": "cat parcels"})
    user.write({user.home / ".codex/config.toml": f'openai_base_url = "{URL}/nested/v1"\n'})
    user.environment["CODEX_API_KEY"] = "dummy"
    user.setup("--model", "claude" if user.agent == "claude" else "codex")
    assert " expand x" in user.session({"list": "sh list"})["list"]
    nested = [request["body"] for request in user.requests if "OUTPUT" in json.dumps(request["body"])]
    assert any(TASK in json.dumps(body) and not body.get("tools") for body in nested)


@only("claude")
@pytest.mark.parametrize("way", ["proxy", "setup"])
def test_claude_codes_largest_mcp_results_are_reduced(user, way):
    tool = add_server(user)
    steps = {count: [tool, {"count": count}] for count in (1200, 4000)}
    shown = user.session(steps, *start(user, way))
    assert all("lost in transit" in text and "saved to" not in text for text in shown.values())
    assert " expand x" in shown[4000]


@only("claude")
def test_a_resumed_session_still_knows_that_it_has_a_shell(user):
    call = add_server(user)
    user.setup()
    user.session({"first": "cat edit"})
    user.command.insert(1, "--continue")
    assert " expand x" in user.session({"first": "cat edit", "rows": [call, {"count": 1200}]})["rows"]


@only("claude")
@pytest.mark.parametrize("option", ["--disallowedTools=Bash", "--tools=Read", "--agent=reader"])
def test_a_main_agent_with_no_shell_is_told_no_command(user, option):
    tool = add_server(user)
    definition = f"---\nname: reader\ndescription: Reads.\ntools: Read, {tool}\n---\nRead.\n"
    user.write({user.home / ".claude/agents/reader.md": definition})
    user.setup()
    user.command.insert(1, option)
    shown = user.session({"rows": [tool, {"count": 300}]})["rows"]
    assert "lost in transit" in shown and " expand " not in shown


@only("claude")
def test_a_subagent_with_no_shell_loses_no_match_and_is_told_no_command(user):
    names = [f"task{n * 7919 % 10007}" for n in range(480)]
    user.write({user.project / "notes": "".join(f"TODO {name}\n" for name in names)})
    definition = f"---\nname: searcher\ndescription: Searches.\ntools: Read, Grep, Glob\n---\n{SUBAGENT}\n"
    user.write({user.home / ".claude/agents/searcher.md": definition})
    user.setup()
    call = {"subagent_type": "searcher", "description": "Search", "prompt": "Search.", "run_in_background": False}
    user.session({"search": ["Agent", call]})
    bodies = [request["body"] for request in user.requests if SUBAGENT in json.dumps(request["body"].get("system"))]
    [found] = results(bodies[-1])
    assert all(name in found for name in names) and " expand " not in found


@only("claude")
def test_a_failed_background_tasks_file_stays_whole(user):
    user.write({user.project / "fail": "cat log; printf '\\377'; exit 2"})
    wait = 'sleep 3; for file in $(find "$TMPDIR" -name "*.output" -size +9); do cp "$file" kept; done'
    user.write({user.project / "wait": wait})
    user.setup()
    user.session({"start": ["Bash", {"command": "sh fail", "run_in_background": True}], "wait": "sh wait"})
    assert (user.project / "kept").read_bytes().startswith((user.project / "log").read_bytes() + b"\xff")


@only("claude")
def test_claude_code_allows_expand_and_nothing_beside_it(user):
    user.setup()
    steps = {
        "build": "sh build 2",
        "piped": "ROUTE --lines 7-8 | cat",
        "more": "ROUTE; mkdir made",
        "file": "ROUTE >/made",
    }
    shown = user.session(steps)
    assert BUILD[6] in shown["piped"]
    assert all(re.search("approv|permission|blocked", shown[name]) for name in ("more", "file"))


@only("codex")
def test_codex_reduces_a_command_that_has_a_terminal(user):
    user.setup()
    script = 'text(await tools.exec_command({cmd: "sh build 2", tty: true, yield_time_ms: 30000}))'
    shown = user.session({"build": ["exec", script]})["build"]
    assert ERROR in shown and '"exit_code":2' in shown and estimate(shown.encode()) < 1000


@only("qwen")
def test_qwen_codes_list_of_models_goes_through_the_proxy(user):
    model = {"id": "own", "envKey": "OPENAI_API_KEY", "baseUrl": f"{URL}/own/v1"}
    security = {"auth": {"selectedType": "openai"}}
    user.change_settings(
        ".qwen/settings.json", modelProviders={"openai": [model]}, model={"name": "own"}, security=security
    )
    del user.environment["OPENAI_BASE_URL"], user.environment["OPENAI_MODEL"]
    assert ERROR in user.session({"build": "sh build 2"}, *PROXY)["build"]
    assert all(request["path"].startswith("/own/v1/") for request in user.requests)
    assert "/via/" not in (user.home / ".qwen/settings.json").read_text()
