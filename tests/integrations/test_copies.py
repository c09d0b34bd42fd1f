import json
import os
import subprocess

import pytest

from extractor.agents.hosts import CLAUDE, OPENCODE
from extractor.integrations.copies import whole_copy
from tests.support import EXTRACTOR, failed_run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    for name in "XDG_DATA_HOME", "XDG_CONFIG_HOME", "CLAUDE_CONFIG_DIR", "TMPDIR":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    (folder := tmp_path / "opencode/tool-output").mkdir(parents=True)
    for path in folder / "tool_1", folder / "tool_old", tmp_path / "private":
        path.write_text(failed_run())
    (folder / "tool_link").symlink_to(tmp_path / "private")
    os.utime(folder / "tool_old", (1, 1))
    return folder


def notice(path, shown=None):
    return f"...output truncated...\n\nFull output saved to: {path}\n\n{shown or failed_run()[-2000:]}"


def test_the_copy_takes_the_place_of_the_notice_and_the_preview(folder):
    after = "\n\n<bash_metadata>\ntimed out\n</bash_metadata>"
    assert whole_copy(OPENCODE, notice(folder / "tool_1") + after, "bash") == failed_run() + after


@pytest.mark.parametrize("name", ["../../private", "tool_link", "tool_old", "tool_missing", "tool_\0", "."])
def test_no_other_file_is_read(folder, name):
    assert whole_copy(OPENCODE, notice(f"{folder}/{name}"), "bash") is None


def test_nor_is_a_copy_that_an_output_merely_names(folder):
    assert whole_copy(OPENCODE, "log:\n" + notice(folder / "tool_1"), "bash") is None
    assert whole_copy(OPENCODE, notice(folder / "tool_1", "some other text"), "bash") is None


def test_nor_one_that_differs_anywhere_from_its_preview(folder):
    shown = failed_run()[-2000:].replace("test_case_280", "REDACTED")
    assert whole_copy(OPENCODE, notice(folder / "tool_1", shown), "bash") is None


def keep(path, text):
    """As the trap in Claude Code's shell does after a failure. Returns what Claude Code shows."""
    path.write_text(text)
    with open(path, "ab") as output:
        subprocess.run([*EXTRACTOR, "hook", "--failed"], stdout=output, check=True)
    assert path.read_text() == text
    path.unlink()
    return f"Exit code 2\n{text[:5000]}\n\n... [20000 characters truncated] ...\n\n{text[25000:30000]}"


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
def test_a_failed_commands_copy_is_used_once_and_only_if_no_other_could_be_meant(folder):
    shown = keep(folder / "output", failed_run(900))
    assert whole_copy(CLAUDE, shown, "Bash") == "Exit code 2\n" + failed_run(900)
    assert whole_copy(CLAUDE, shown, "Bash") is None
    keep(folder / "output", failed_run(900))
    keep(folder / "output", failed_run(901))
    assert whole_copy(CLAUDE, shown, "Bash") is None


def hooks(matcher, command="redact"):
    return json.dumps({"hooks": {"PostToolUse": [{"matcher": matcher, "hooks": [{"command": command}]}]}})


@pytest.mark.parametrize(
    ("name", "text", "is_used"),
    [
        ("settings.json", hooks("Edit|Write"), True),
        ("settings.json", hooks("Bash", "/opt/bin/extractor hook"), True),
        ("settings.json", hooks("Bash", "/opt/bin/secret-extractor hook"), False),
        ("settings.json", hooks("Edit") + "// a comment", False),
        ("settings.json", hooks("("), False),
        (".claude/settings.local.json", hooks("Edit|Bash"), False),
        ("plugins/cache/shop/guard/1.0/hooks/hooks.json", hooks(""), False),
        ("skills/guard/hooks/register.js", "on('tool.call', scrub)", False),
        ("agents/deployer.md", "---\nhooks:\n  PostToolUse:\n", False),
    ],
)
def test_a_copy_is_not_used_if_a_hook_of_the_users_sees_this_tools_output(folder, tmp_path, name, text, is_used):
    copy = tmp_path / "projects/a/b/tool-results/1.txt"
    for path, content in (copy, failed_run()), (tmp_path / name, text):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    shown = f"<persisted-output>\nOutput too large (14KB). Full output saved to: {copy}\n\nPreview (first 2KB):\n"
    shown += f"{failed_run()[:2000]}\n...\n</persisted-output>"
    assert whole_copy(CLAUDE, shown, "Bash") == (failed_run() if is_used else None)
