import os

import pytest

from extractor.agents.hosts import OPENCODE
from extractor.integrations.copies import whole_copy
from tests.support import failed_run


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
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
    assert whole_copy(OPENCODE, notice(folder / "tool_1") + after) == failed_run() + after


@pytest.mark.parametrize("name", ["../../private", "tool_link", "tool_old", "tool_missing", "tool_\0", "."])
def test_no_other_file_is_read(folder, name):
    assert whole_copy(OPENCODE, notice(f"{folder}/{name}")) is None


def test_nor_is_a_copy_that_an_output_merely_names(folder):
    assert whole_copy(OPENCODE, "log:\n" + notice(folder / "tool_1")) is None
    assert whole_copy(OPENCODE, notice(folder / "tool_1", "some other text")) is None
