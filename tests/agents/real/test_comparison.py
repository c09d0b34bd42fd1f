"""One list of commands under each real agent: without extractor, behind the proxy, under `run` and after `setup`.

No output here is large enough to be reduced, so the model must be shown the same each time.
"""

import json
import re
import shutil

import pytest

from tests.agents.real.user import ERROR, EXTRACTOR, PROXY, WITH_SETUP

COMMANDS = {
    "arguments": """bash -c 'echo "remove ./$1" "$0" $#' _ build""",
    "own arguments": 'echo "$#" "$-"; shopt -q login_shell 2>/dev/null && echo login',
    "errexit": "bash -e -c 'false; echo went on'; echo $?",
    "pipefail": "bash -o pipefail -c 'false | true'; echo $?",
    "options": "set -eu -o pipefail; false | true; echo went on",
    "tracing": "set -x; sh -c 'exit 3' 2>&1",
    "a profile's function": "from_profile; echo $FROM_PROFILE $NOT_EXPORTED",
    "an exported function": "bash -c exported",
    "odd variable names": "printenv app.profile MY-KEY",
    "no locale": "env | grep -E '^(LC_|LANG|PYTHON|BASH_ENV|ZDOTDIR|OPENBLAS)' | sort",
    "shell level": "echo $SHLVL",
    "a pipe": "bash -c 'seq 90000' | wc -l; seq 900000 | head -1",
    "a captured output": "bash -c 'seq 90000' > numbers; wc -l < numbers",
    "closed streams": "bash -c 'echo out; echo err >&2' 2>&-; bash -c 'echo out' >&-; echo $?",
    "input": "wc -c </dev/null; test -t 0; echo $?; test -t 1; echo $?",
    "ignored signals": "grep SigIgn /proc/self/status | cut -c 18-",  # the higher ones are the C library's own,
    "a signal": "sh signal",
    "a trap": "trap 'echo left with $?' EXIT; sh -c 'exit 4'",
    "exec": "exec sh -c 'echo replaced; exit 5'",
    "a background job": "(sleep 0.1; echo later) & wait; echo $?",
    "not found": "no-such-program",
    "bytes": r"printf 'a\377b\r\nno line end'",
}
PROFILE = """
from_profile() { echo "the function ran"; }
export FROM_PROFILE="$FROM_PROFILE+once"
NOT_EXPORTED=plain
"""
VARIABLES = {"app.profile": "x", "MY-KEY": "y", "BASH_FUNC_exported%%": "() { echo exported; }"}
# What differs from one run to the next, and line numbers in bash's errors: our trap is a line of Claude Code's script.
CHANGING = (
    r'Wall time \S+|"(chunk_id|wall_time_seconds|session_id)":[^,]+|(PGID|PIDs): [\d, ]+'
    r"|Command: .*|shellId: \d+|line \d+:( +\d+)?"
)


@pytest.fixture
def prepared(user):
    for name in ".profile", ".bashrc", ".zprofile":
        user.write({user.home / name: PROFILE})
    user.write({user.project / "signal": "echo before; kill -TERM $$", user.project / "sub/note": ""})
    user.environment |= VARIABLES
    user.allow_everything()
    return user


def seen(user, steps, *before):
    """The lines of each result, sorted: agents read stdout and stderr apart, so their order varies."""
    shown = user.session(steps, *before)
    return {name: sorted(re.split(r'\n|\\n|"', re.sub(CHANGING, "", text))) for name, text in shown.items()}


def for_codex(command, **options):
    return ["exec", f"text(await tools.exec_command({json.dumps({'cmd': command, 'yield_time_ms': 30000} | options)}))"]


def test_commands_do_the_same_behind_the_proxy_and_after_setup(prepared):
    commands = dict(COMMANDS)
    if prepared.agent == "opencode":  # which waits for two minutes when a signal ends its shell
        commands["a signal"] += "; echo $?"
    bare = seen(prepared, commands)
    assert "remove ./build" in str(bare["arguments"]) and "later" in str(bare["a background job"])
    assert seen(prepared, commands, *PROXY) == bare
    if prepared.agent in WITH_SETUP:
        prepared.setup()
        assert seen(prepared, commands) == bare


def test_commands_do_the_same_under_run(prepared):
    # `run` ends with 128 plus a signal's number, where the command itself is killed.
    names = set(COMMANDS) - {"a signal"}
    steps = {}
    for number, name in enumerate(sorted(names)):
        prepared.write({prepared.project / f"script{number}": COMMANDS[name]})
        steps[name] = f"bash script{number}"
        steps[f"run {name}"] = f"{EXTRACTOR} run -- bash script{number}"
    shown = seen(prepared, steps)
    if prepared.agent in ("codex", "copilot"):  # which ignore SIGPIPE or SIGXFSZ; Python can't tell that it began so
        names -= {"ignored signals", "a pipe"}
    assert {name: shown[f"run {name}"] for name in names} == {name: shown[name] for name in names}


@pytest.mark.parametrize("user", ["codex"], indirect=True)
@pytest.mark.parametrize(
    "options",
    [{"workdir": "sub"}, {"tty": True}, {"shell": "/bin/sh"}, {"shell": "zsh", "workdir": "sub"}, {"login": False}],
    ids=["a login shell", "a terminal", "sh", "zsh", "no login"],
)
def test_each_way_in_which_codex_starts_a_shell(prepared, options):
    if options.get("shell") == "zsh" and not shutil.which("zsh"):
        pytest.skip("needs zsh")
    steps = {name: for_codex(command, **options) for name, command in COMMANDS.items()}
    steps["in its place"] = for_codex("exec bash -e -c 'echo $1; false; echo went on' _ word", **options)
    if options.get("shell") == "/bin/sh":  # which reads no start-up file, so our variables stay
        del steps["no locale"], steps["shell level"]
    if options.get("tty"):
        steps["size"] = for_codex("stty -a", **options)
        steps["typing"] = ["exec", TYPING]
    bare = seen(prepared, steps)
    prepared.setup()
    assert seen(prepared, steps) == bare
    if options.get("shell") != "/bin/sh":
        build = for_codex("cd ~/../project; sh build 2", **options)
        assert ERROR in prepared.session({"build": build})["build"]


TYPING = r"""
const cmd = "printf 'Name? '; read name; echo hello $name; trap 'echo stopped; exit 9' INT; sleep 60"
const { session_id, ...asked } = await tools.exec_command({ cmd, tty: true, yield_time_ms: 5000 })
text(asked)
text(await tools.write_stdin({ session_id, chars: "Ada\n", yield_time_ms: 4000 }))
// Only the output: without extractor, Ctrl-C also ends the sandbox, whose status Codex then reports.
text(JSON.stringify(await tools.write_stdin({ session_id, chars: "\u0003", yield_time_ms: 9000 })).includes("stopped"))
"""
