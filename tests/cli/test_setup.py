import json
import os
import subprocess
from itertools import product

import pytest

from extractor.integrations.agents import AGENTS
from tests.support import cli, failed_run

pytestmark = pytest.mark.skipif(os.name != "posix", reason="it sets up POSIX shells")
OWN_HOOK = {"matcher": "Edit", "hooks": [{"type": "command", "command": "format"}]}
CLAUDE = {"env": {"API_KEY": "sécret"}, "hooks": {"PostToolUse": [OWN_HOOK]}, "permissions": {"deny": ["Bash(rm:*)"]}}


@pytest.fixture
def home(tmp_path):
    (folder := tmp_path / "my home").mkdir()
    return folder


def setup(home, *arguments):
    return cli("setup", *arguments, env={"HOME": str(home), "PATH": os.defpath})


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def files(home):
    return {path: path.read_bytes() for path in home.rglob("*") if path.is_file()}


@pytest.mark.parametrize(("agent", "indent"), [*product(AGENTS, [0, 4]), ("claude", None)])
def test_it_shows_its_changes_can_be_run_twice_and_is_undone(home, agent, indent):
    if indent != 0:
        write(home / ".claude/settings.json", json.dumps(CLAUDE, indent=indent, ensure_ascii=False))
        write(home / ".codex/.env", "API_KEY=sécret\n")
    before = files(home)
    shown = setup(home, agent, "--dry-run").stdout.decode()
    assert files(home) == before and "sécret" not in shown
    assert setup(home, agent).returncode == 0
    after = files(home)
    changed = [path for path, data in after.items() if before.get(path) != data]
    assert changed and all(str(path) in shown for path in changed)
    assert b"nothing to change" in setup(home, agent).stdout and files(home) == after
    assert setup(home, agent, "--undo").returncode == 0
    assert files(home) == before and not list(home.rglob("*extractor*"))


def test_only_expand_is_allowed_and_a_linked_file_stays_linked(home):
    real = write(home / "dotfiles/claude.json", "\ufeff" + json.dumps(CLAUDE, indent=4).replace("\n", "\r\n"))
    real.chmod(0o640)
    (home / ".claude").mkdir()
    (home / ".claude/settings.json").symlink_to(real)
    setup(home, "claude")
    value = json.loads(real.read_bytes())
    assert all(rule.endswith("extractor expand:*)") for rule in value["permissions"].pop("allow"))
    assert (value["permissions"], value["hooks"]["PostToolUse"][0]) == (CLAUDE["permissions"], OWN_HOOK)
    assert (home / ".claude/settings.json").is_symlink() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("agent", "name", "text"),
    [
        ("claude", ".claude/settings.json", json.dumps(CLAUDE, indent="\t", ensure_ascii=False)),
        ("codex", ".codex/.env", "# mine\nA=1"),
    ],
)
def test_a_file_saved_on_windows_keeps_its_form(home, agent, name, text):
    before = (path := write(home / name, f"\ufeff{text}\n".replace("\n", "\r\n"))).read_bytes()
    setup(home, agent)
    after = path.read_bytes()
    assert after != before and after[:3] == before[:3] and after.count(b"\n") == after.count(b"\r\n")
    setup(home, agent, "--undo")
    assert path.read_bytes() == before


def test_the_users_own_prefix_stays(home):
    path = write(home / ".claude/settings.json", json.dumps({"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/audit"}}))
    setup(home, "claude")
    assert json.loads(path.read_text())["env"] == {"CLAUDE_CODE_SHELL_PREFIX": "/bin/audit"}


@pytest.mark.parametrize(
    "text", ['{"model": ', "[]", '{"permissions": {"allow": "all"}}', '{"hooks": 3}', '{"env": [1]}', "{} // mine"]
)
def test_settings_that_could_not_be_written_back_are_left_alone(home, text):
    write(home / ".claude/settings.json", text)
    before, done = files(home), setup(home, "claude")
    assert (done.returncode, done.stderr.count(b"\n"), files(home)) == (2, 1, before)


@pytest.mark.parametrize(("command", "is_reduced"), [("sh 'the tests'", True), ("EXTRACTOR_OFF=1 sh the*", False)])
def test_the_prefix_reduces_a_failure_in_claude_codes_file(home, command, is_reduced):
    setup(home, "claude")
    write(home / "the tests", f"cat <<'END'\n{failed_run()}END\nexit 42\n")
    script = "true && eval '" + command.replace("'", "'\"'\"'") + "' < /dev/null && pwd -P >| cwd"
    with open(home / "output", "ab") as output:
        done = subprocess.run([home / ".claude/extractor-prefix.sh", script], stdout=output, cwd=home)
    text = (home / "output").read_text()
    assert (done.returncode, "assert 42 == 43" in text, text != failed_run()) == (42, True, is_reduced)
