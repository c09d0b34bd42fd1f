import json
import subprocess
import sys

import pytest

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
        "cat .python-version && pytest -v",
        "tail -n 500 /var/log/syslog",
        "sed -i s/a/b/ a.py && make",
        "echo 'x; cat a.py'",
        "git show HEAD",
        "grep -rn total .",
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


def test_a_command_can_be_exempt():
    assert calls.parse_command("cd x && EXTRACTOR_OFF=1 pytest").exempt
    assert not calls.parse_command("grep -r 'set EXTRACTOR_OFF=1' .").exempt


def test_edits():
    assert not calls.parse_command("grep -i total a.py").writes
    assert "a.py" in calls.parse("Edit", {"file_path": "/x/a.py"}).writes
    assert "a.py" in calls.parse("bash", {"command": "sed -i s/a/b/ a.py"}).writes
    assert "a.py" in calls.parse("apply_patch", "*** Update File: a.py").writes
    assert "a.py" not in calls.parse("bash", {"command": "python a.py 2>&1"}).writes
    assert "a.py" not in calls.parse("str_replace_editor", {"command": "view", "path": "a.py"}).writes


def test_the_hook_can_import_it_without_numpy():
    code = "import sys, extractor.agents.calls; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
