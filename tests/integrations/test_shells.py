import os

import pytest

from extractor.integrations.child import batch_line
from extractor.integrations.installation import sandbox_store


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
def test_a_temporary_store_that_somebody_else_could_have_made_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    folder, other = tmp_path / f"extractor-{os.getuid()}", os.getuid() + 1
    assert sandbox_store(create=True) == str(folder)
    folder.chmod(0o777)
    assert sandbox_store(create=True) is None
    folder.chmod(0o700)
    folder.symlink_to(folder.rename(tmp_path / "elsewhere"))
    assert sandbox_store(create=True) is None
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert sandbox_store(create=True) is None


def test_a_batch_files_arguments_stay_text():
    words = [r"C:\npm.cmd", "-v", "a&b", 'say "no" | more', "%PATH%", "a b\\", ""]
    assert batch_line(words) == r'''C:\npm.cmd -v "a&b" "say ""no"" | more" "%%cd:~,%PATH%%cd:~,%" "a b\\" ""'''
