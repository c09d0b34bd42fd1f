"""A secret that the user's own hook redacts never reaches the model, wherever it stands in an output."""

import json
import sys

import pytest

from tests.agents.real.user import BUILD, PROXY, WITH_SETUP

SECRET = "sk-live-4242"
# It reads any agent's event, and answers in that agent's form.
REDACT = f"""
import json, sys
raw = sys.stdin.read()
event, agent = json.loads(raw.replace("{SECRET}", "REDACTED")), sys.argv[1]
if "{SECRET}" not in raw:
    reply = {{}}
elif agent == "claude":
    reply = {{"hookSpecificOutput": {{"hookEventName": "PostToolUse", "updatedToolOutput": event["tool_response"]}}}}
elif agent == "copilot":
    reply = {{"modifiedResult": event["toolResult"]}}
else:
    reply = {{"decision": "block", "reason": "REDACTED"}}
print(json.dumps(reply))
"""
REPLACE = f'.replaceAll("{SECRET}", "REDACTED")'
PLUGINS = {
    "opencode": {
        ".config/opencode/plugins/a.js": 'export const Own = async () => ({ "tool.execute.after": '
        f"async (_, result) => {{ result.output = result.output{REPLACE} }} }})"
    },
    "pi": {
        ".pi/agent/extensions/redact.js": 'export default (pi) => pi.on("tool_result", '
        f"({{ content }}) => ({{ content: JSON.parse(JSON.stringify(content){REPLACE}) }}))"
    },
}


def add_hook(user):
    user.write({user.home / "redact.py": REDACT})
    command = f"{sys.executable} {user.home / 'redact.py'} {user.agent}"
    entries = [{"hooks": [{"type": "command", "command": command}]}]
    if user.agent in PLUGINS:
        user.write({user.home / name: text for name, text in PLUGINS[user.agent].items()})
    elif user.agent == "copilot":
        hooks = {"postToolUse": [{"type": "command", "bash": command}]}
        user.change_settings(".copilot/hooks/own.json", version=1, hooks=hooks)
    elif user.agent == "codex":
        user.change_settings(".codex/hooks.json", hooks={"PostToolUse": entries})
        user.command.insert(2, "--dangerously-bypass-hook-trust")
    else:
        event = "AfterTool" if user.agent == "gemini" else "PostToolUse"
        user.change_settings(f".{user.agent}/settings.json", hooks={event: entries})


def outputs(user):
    """The secret stands in an error, which we would keep: in a short output, and at two depths of a long one."""
    line = f"deploy.sh:3: error: the token {SECRET} was refused"
    texts = {
        "short": [line, *BUILD[:100]],
        "early": [*BUILD[:300], line, *BUILD[300:]],
        "deep": [*BUILD[:1500], line, *BUILD[1500:]],
    }
    for name, lines in texts.items():
        user.write({user.project / f"{name}.log": "\n".join(lines), user.project / name: f"cat {name}.log; sleep 0.3"})
    return {name: f"sh {name}" for name in texts}


def leaks(user, steps, *before):
    user.session(steps, *before)
    return {name for name, text in user.shown.items() if SECRET in text}


def test_what_a_hook_redacts_stays_redacted(user):
    add_hook(user)
    steps = outputs(user)
    bare = leaks(user, steps)
    if user.agent != "qwen":  # whose hooks can't change what the model reads
        assert not bare and "REDACTED" in user.shown["short"]
    assert leaks(user, steps, *PROXY) == bare
    if user.agent in WITH_SETUP:
        assert "A hook of yours" in user.setup()
        assert not leaks(user, steps)
        is_after_the_hook = user.agent in ("claude", "pi")
        assert (" expand x" in user.shown["short"]) == is_after_the_hook
        assert "REDACTED" in user.shown["short"]


@pytest.mark.parametrize("user", ["claude"], indirect=True)
def test_a_hook_that_is_given_on_the_command_line(user):
    add_hook(user)
    path = user.home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    user.command.insert(1, f"--settings={json.dumps({'hooks': settings.pop('hooks')})}")
    user.write({path: settings})
    steps = outputs(user)
    assert not leaks(user, steps, *PROXY)
    user.setup()
    assert not leaks(user, steps)
