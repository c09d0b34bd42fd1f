import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor.agents import calls


@pytest.mark.parametrize(
    "command",
    [
        "cat a.py",
        "cd x && sed -n 1,400p f",
        "nl -ba a.py | sed -n '10,90p'",
        "head -n 300 'my file.txt' 2>/dev/null",
        "LANG=C /bin/cat -n a.py 2>&1 | head",
        "awk 'NR>=10 && NR<=90' a.py",
        "git show HEAD~1:src/a.py",
        "grep -n -A 40 'def total' a.py",
        "sed -i s/a/b/ a.py; cat a.py",
        "sed -n 100,400p build.log",
        "for f in *.py; do cat $f; done",
        "find src -name '*.py' -exec cat {} +",
        "bash -lc 'cat a.py'",
        "git -C x show HEAD:de.po",
        "docker exec -it -u app web cat /app/de.po",
        "docker compose exec web cat de.po",
        "kubectl exec -n shop web-1 -- cat de.po",
        "ssh -p 22 host cat de.po",
        "ssh host 'cd x && cat de.po'",
        "sudo -u x cat de.po",
        "echo '--- a'; cat a.py; wc -l a.py",
        "# it's the file that we need\ncat a.py",
        "cat a.py |\n  head -n 300",
        "cat < a.py",
        "cat $(git ls-files '*.po')",
        "cat `which tool`",
        "git ls-files '*.po' | xargs cat",
        "find . -name '*.po' -print0 | xargs -0 head -n 100",
        "(cd x && cat a.py) | head -n 300",
        'for f in a b; do echo "== $(basename $f)"; cat $f; done | head -n 500',
        'while read f; do cat "$f"; done < list',
        "if [ -f a.py ]; then cat a.py; elif [ -f b.py ]; then cat b.py; fi",
        'bash -euo pipefail -c "cat \\"my file.po\\""',
        "bash -lc 'sed -n '\"'\"'1,5p;9p'\"'\"' de.po'",
        "su app -c 'cat de.po'",
        "pwsh -NoProfile -Command 'Get-Content src\\a.cs'",
        "git --no-pager --git-dir x/.git show main:de.po",
        "git blame -L 1,200 a.py",
        "docker compose -f dev.yml exec -T web cat de.po",
        "docker --context prod run --rm --name t -v a:b image cat de.po",
        "kubectl --context prod -n shop exec web-1 -c app -- sh -c 'cat de.po'",
        'ssh -o BatchMode=yes host "sudo docker exec web cat de.po"',
        "cp a.py b.py && cat b.py",
        "lxc exec web -- cat de.po",
        "adb shell cat /sdcard/de.po",
        "wsl -d Debian cat de.po",
        "svn cat de.po",
        "zcat de.po.gz | head -n 500",
        "gzip -dc de.po.gz",
        "unzip -p app.jar de.po",
        "tar -xOf app.tar de.po",
        "cat > a.py <<'EOF'\nit's\nEOF\ncat a.py",
    ],
)
def test_commands_that_read(command):
    assert calls.parse("execute_bash", {"command": command}).purpose == "read"


@pytest.mark.parametrize(
    "command",
    [
        "pytest -v 2>&1 | tail -n 200",
        "cat > t.py <<'EOF'\ncat a.py\nEOF\npython t.py",
        "cat <<EOF > t.py\nx\nEOF",
        "cat a.py | python",
        "cat build.log",
        "zcat build.log.2.gz",
        "unzip -p logs.zip build.log",
        "unzip app.jar",
        "tar -xzvf app.tar.gz",
        "cat .python-version && pytest -v",
        "tail -n 500 /var/log/syslog",
        "sed -i s/a/b/ a.py && make",
        "echo 'x; cat a.py'",
        "git show HEAD",
        "grep -rn total .",
        "cat a.py <<< x\npytest",
        "cat a.py; python -c 'print(1<<20)'\npytest",
        "cat a.py # don't forget\npytest -k 'x'",
        "(cat a.py; cat b.py) | python",
        "cat build.log 2> errors",
        "cat <(pytest -v)",
        "find . -name '*.py' | xargs wc -l",
        "docker exec web pytest",
        "ssh host 'cat .version && make'",
        "'" + '"' * 5001,
    ],
)
def test_commands_that_do_not(command):
    assert calls.parse("Bash", json.dumps({"command": command})).purpose != "read"


@pytest.mark.parametrize(
    ("name", "arguments", "reads"),
    [
        ("Read", {"file_path": "/a.py"}, True),
        ("Read", {"file_path": "/run.log"}, False),
        ("Read", {"file_path": "/run.log", "offset": 40}, True),
        ("str_replace_editor", {"command": "view", "path": "/a.py"}, True),
        ("str_replace_editor", {"command": "create", "path": "/a.py"}, False),
        ("mcp__github__get_file_contents", {"path": "a.py"}, True),
        ("readFile", {"path": "a.py"}, True),
        ("shell", {"command": ["bash", "-lc", "sed -n 1,200p a.py"]}, True),
        ("shell", {"commands": ["cd x", "cat a.py"]}, True),
        ("exec_command", {"cmd": "cat a.py"}, True),
        ("Grep", {"pattern": "x", "-A": 30}, True),
        ("Grep", {"pattern": "x"}, False),
        ("read_terminal_output", {}, False),
        ("mcp__sqlite__read_query", {"query": "select * from orders"}, False),
        ("read_query", {"query": "select * from orders", "path": "shop.db"}, False),
        ("shell", {"command": ["python", "-c", "run(); cat a.py"]}, False),
        ("mcp__github__list_open_issues", {}, False),
        ("", None, False),
    ],
)
def test_tools_that_read(name, arguments, reads):
    assert (calls.parse(name, arguments).purpose == "read") == reads


def test_expand_calls():
    assert calls.parse("mcp__extractor__expand", {"handle": "x1"}).purpose == "expand"
    assert (
        calls.parse("Bash", {"command": "cd a && python -m extractor expand x1 --lines 1-9 | head"}).purpose == "expand"
    )
    assert calls.parse("Bash", {"command": "curl localhost:8787/expand/x123456789"}).purpose == "expand"
    assert calls.parse("Bash", {"command": "pytest tests/test_expand.py"}).purpose != "expand"
    assert calls.parse_command("cargo test tests/expand/macros.rs").purpose != "expand"
    assert calls.parse("expand_node", {"id": 7}).purpose != "expand"


def test_commands():
    assert calls.parse("Bash", {"command": "make", "description": "Build"}).command == "make"
    assert calls.parse("editor", '{"command": "view", "path": "/a"}').command == "editor view /a"
    assert calls.parse("shell", "make test").command == "make test"


@pytest.mark.parametrize(
    ("command", "name", "narrowed"),
    [
        ("cd x && uv run pytest -v", "pytest", False),
        ("TOKEN=secret timeout 60 python3 -m pytest 2>&1 | tail -n 40", "pytest", True),
        ("tail -n 40 train.log", "tail", True),
        ("head -1 notes.txt; npx tsc", "tsc", False),
        ("psql -c 'select * from orders limit 50'", "psql", True),
        ("bash -c 'make; make test' | head -50", "make", True),
    ],
)
def test_each_part_is_judged_apart(command, name, narrowed):
    call = calls.parse_command(command)
    assert (call.name, call.narrowed) == (name, narrowed)


@pytest.mark.parametrize(
    "command",
    [
        "git diff -U6",
        "git status --short && git diff --unified=10 main",
        "git log -n 50",
        "git log --oneline -400",
        "git grep -n -A2 total",
        "pytest 2>&1 | grep -A2 FAILED",
        "grep -m 50 total build.log",
        "diff -U 6 a b",
        "journalctl -u web -n 50",
        "gh issue list --limit 50",
        "docker logs --tail=50 web",
    ],
)
def test_an_option_that_says_how_much_narrows_the_call(command):
    assert calls.parse_command(command).narrowed


@pytest.mark.parametrize(
    "command",
    ["git diff", "git status", "pytest -n 4", "du | sort -n", "git grep -n 50", "tail -f a.log", "git log -3; make"],
)
def test_other_options_do_not(command):
    assert not calls.parse_command(command).narrowed


@pytest.mark.parametrize(
    "command", ["mcp__shop__orders", 'orders {"page": 1}', 'orders({"page": 1})', "orders(page=1)"]
)
def test_a_bare_command_may_be_a_tools_call(command):
    call = calls.parse_command(command)
    assert (call.is_shell, call.name.endswith("orders"), call.command) == (False, True, command)


def test_what_is_a_shell():
    for command in "", "pytest -v", "run_tests", "ls {a,b}", "f() { make; }; f":
        assert calls.parse_command(command).is_shell
    for tool in "", "Bash", "exec_command", "docker_exec", "write_stdin":
        assert calls.parse(tool, {"command": "make"} if "exec" in tool else {}).is_shell
    for tool, arguments in ("list_orders", {}), ("Read", {"path": "a"}), ("mcp__redis__send", {"command": "KEYS *"}):
        assert not calls.parse(tool, arguments).is_shell


def test_a_command_can_be_exempt():
    assert calls.parse_command("cd x && EXTRACTOR_OFF=1 pytest").exempt
    assert calls.parse_command("export EXTRACTOR_OFF='1'; pytest").exempt
    assert calls.parse_command("bash -c 'env EXTRACTOR_OFF=1 pytest' | cat").exempt
    assert calls.parse_command("EXTRACTOR_OFF=1 pytest").programs == ("pytest",)
    assert not calls.parse_command("grep -r EXTRACTOR_OFF=1 .").exempt
    assert not calls.parse_command("grep -r 'set EXTRACTOR_OFF=1' .").exempt


def test_edits():
    assert not calls.parse_command("grep -i total a.py").writes
    assert "a.py" in calls.parse("Edit", {"file_path": "/x/a.py"}).writes
    assert "a.py" in calls.parse("bash", {"command": "sed -i s/a/b/ a.py"}).writes
    assert "a.py" in calls.parse("apply_patch", "*** Update File: a.py").writes
    assert "a.py" not in calls.parse("bash", {"command": "python a.py 2>&1"}).writes
    assert "a.py" not in calls.parse("str_replace_editor", {"command": "view", "path": "a.py"}).writes


@pytest.mark.parametrize(
    ("script", "purpose", "programs"),
    [
        ('const r = await tools.exec_command({cmd: "cat a.py", workdir: "/my work"}); text(r)', "read", ("cat",)),
        ("text(await tools.exec_command({\"cmd\": 'sed -n \\'1,9p\\' a.py\\npytest'}))", "run", ("sed", "pytest")),
        ("for (const f of ['a.py']) text(await tools.exec_command({cmd: `nl -ba ${f}`}))", "read", ("nl",)),
        ('await Promise.all(["cat a.py", "cat b.py"].map(cmd => tools.exec_command({cmd})))', "read", ("cat", "cat")),
        (
            '// it\'s both\nawait tools.apply_patch("x y"); text(await tools.exec_command({cmd: "make"}))',
            "run",
            ("make",),
        ),
        ('await tools.exec_command({cmd: "cat a.py"}); await tools.write_stdin({})', "run", ("cat", "write_stdin")),
        ('text(await tools.apply_patch("*** Update File: a.py"))', "edit", ()),
        ('text(await tools.mcp__e__expand({handle: "x123456789012345678"}))', "expand", ("mcp__e__expand",)),
    ],
)
def test_the_commands_of_a_script_are_its_call(script, purpose, programs):
    call = calls.parse("exec", script)
    assert (call.purpose, call.programs) == (purpose, programs)


PIECES = ["'", '"', "\\", "$(", "(", ")", "`", "<<", "EOF", "\n", "|", ";", "&", ">", "#", "-c", "-n", "a=", "cmd:", ""]
PIECES += ["cat", "sh", "ssh", "git", "docker", "compose", "exec", "xargs", "sed", "python", "-m", "tools.exec("]


@given(st.lists(st.sampled_from(PIECES)), st.sampled_from(["", " "]), st.sampled_from(["Bash", "exec"]))
@settings(max_examples=1000)
def test_any_command_is_parsed(pieces, between, tool):
    assert calls.parse(tool, between.join(pieces)).tool == tool


def test_the_hook_can_import_it_without_numpy():
    code = "import sys, extractor.agents.calls; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("rest", "reads"),
    [
        ("text(r)", False),
        ("text(r.output)", False),
        ("text(JSON.stringify(r))", False),
        ('text("output: " + r.output + "\\n"); text(`${r.exit_code} ${r.output}`)', False),
        ("text({code: r.exit_code, output: r.output})", False),
        ("text(r.output.length)", True),
        ("text(`${r.output.split('\\n').length} lines`)", True),
        ("text(count(r.output))", True),
        ("const {output} = r; text(output[0])", True),
        ("for (const row of JSON.parse(r.output)) text(row.id)", True),
        ('store("kept", r)', True),
        ("await tools.exec_command({cmd: `rm ${r.output}`})", True),
    ],
)
def test_a_script_that_may_compute_with_an_output(rest, reads):
    assert calls.reads_outputs(f'const r = await tools.exec_command({{cmd: "ls output"}}); {rest}') == reads
