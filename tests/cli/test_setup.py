import json
import os

import pytest

from extractor.integrations.agents import AGENTS
from tests.support import FIXTURES, cli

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


@pytest.mark.parametrize(
    ("agent", "dotenv"),
    [(agent, None) for agent in AGENTS]
    + [("codex", text) for text in ("A=sécret\n", "A=sécret", "", "\n", "\ufeff# mine\r\nA=1\r\n", "A=1\r\nB=2")],
)
def test_it_shows_its_changes_can_be_run_twice_and_is_undone(home, agent, dotenv):
    write(home / ".claude/settings.json", json.dumps(CLAUDE, ensure_ascii=False))
    if dotenv is not None:
        write(home / ".codex/.env", dotenv)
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


def as_the_last_version_left_it(home):
    """Writes the files that version 0.2.0 wrote for all its agents, and returns those that the user had before."""
    recorded = json.loads((FIXTURES / "setup-0.2.0.json").read_text("utf-8"))
    for name, text in recorded["after"].items():
        write(home / name, text.replace("/home/user", str(home)) if name.endswith(".json") else text)
    return {home / name: text.encode() for name, text in recorded["before"].items()}


@pytest.mark.parametrize("upgrades_first", [False, True])
def test_what_the_last_version_wrote_is_upgraded_and_undone(home, upgrades_first):
    before = as_the_last_version_left_it(home)
    agents = "claude", "codex", "opencode", "gemini"
    if upgrades_first:
        fresh = home.parent / "fresh"
        for path, data in before.items():
            write(fresh / path.relative_to(home), data.decode())
        for agent in agents:
            assert setup(home, agent).returncode == setup(fresh, agent).returncode == 0
        assert all((home / path.relative_to(fresh)).read_bytes() == data for path, data in files(fresh).items())
    for agent in agents:
        assert setup(home, agent, "--undo").returncode == 0
    left = files(home)
    assert left.pop(home / ".claude/extractor-prefix.sh")  # an open session runs every command through it
    assert left == before


def test_the_users_own_entries_numbers_and_file_survive_an_upgrade(home):
    as_the_last_version_left_it(home)
    path = home / ".claude/settings.json"
    value = json.loads(path.read_text())
    ours = value["hooks"]["PostToolUse"][-1]
    theirs = ours | {"hooks": [{"type": "command", "command": "/opt/bin/secret-extractor hook"}]}
    value["hooks"]["PostToolUse"].append(theirs)
    value["permissions"]["allow"] = ["Bash(extractor expand:*)", "Bash(ls:*)", value["permissions"]["allow"][-1]]
    text = json.dumps(value | {"limit": "LARGE"}, indent="\t").replace('"LARGE"', "1e400")
    real = write(home / "dotfiles/claude.json", f"\ufeff{text}\n".replace("\n", "\r\n"))
    real.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(real, 1234, 1234)
    path.unlink()
    path.symlink_to(real)
    status = real.stat()

    assert "sécret" not in setup(home, "claude").stdout.decode()
    data = real.read_bytes()
    value = json.loads(data)
    assert value["hooks"]["PostToolUse"] == [OWN_HOOK, theirs]
    assert value["permissions"]["allow"] == ["Bash(extractor expand:*)", "Bash(ls:*)"]
    assert data.startswith(b'\xef\xbb\xbf{\r\n\t"') and data.endswith(b'"limit": 1e400\r\n}\r\n')
    assert path.is_symlink() and real.stat()[:6] == status[:6]  # its mode, inode, links and owner


@pytest.mark.parametrize(
    ("agent", "name", "change"),
    [
        ("claude", ".claude/settings.json", lambda path: path.chmod(0o444)),
        ("codex", ".codex/.env", lambda path: path.chmod(0o444)),
        ("claude", ".claude/settings.json", lambda path: write(path, path.read_text() + "// mine")),
        ("claude", ".claude/settings.json", lambda path: write(path, path.read_text()[:-9])),
        ("claude", ".claude/skills/extractor/SKILL.md", lambda path: write(path, "Mine.")),
    ],
    ids=["read-only", "a read-only .env", "comments", "not JSON", "a skill with our name"],
)
def test_nothing_is_changed_if_a_file_of_the_users_would_be_harmed(home, agent, name, change):
    as_the_last_version_left_it(home)
    change(home / name)
    before = files(home)
    done = setup(home, agent)
    assert (done.returncode, done.stderr.count(b"\n"), files(home)) == (2, 1, before)


@pytest.mark.parametrize("model", ["nobody:knows", "anthropic:has-no-key"])
def test_a_model_that_cannot_be_asked_is_an_error(home, model):
    assert (setup(home, "pi", "--model", model).returncode, files(home)) == (2, {})
