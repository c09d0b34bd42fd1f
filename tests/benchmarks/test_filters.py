from benchmarks.filters.model import Model
from benchmarks.loopback import serving
from tests.filters import ferry
from tests.support import cli

OUTPUT = ferry.manifest().encode()


def test_prompts_are_written_until_a_recorded_reply_is_accepted(tmp_path):
    replies, prompts = tmp_path / "replies", tmp_path / "prompts"
    replies.mkdir()
    model = Model(replies=replies, prompts=prompts)
    with serving(model.answer):
        assert model.reduce("run", tmp_path / "first", OUTPUT, "why", "ferry manifest").outcome == "no reply"
        printed = cli("prompt", "--goal", "why", "--command", "ferry manifest", stdin=OUTPUT).stdout
        assert (prompts / "run.md").read_bytes() == printed

        (replies / "run.md").write_text("OUTPUT = misspelled")
        assert not model.reduce("run", tmp_path / "second", OUTPUT, "why", "ferry manifest").accepted
        repair = (prompts / "run.repair.md").read_bytes()
        assert repair.startswith(printed)
        assert b"NameError" in repair

        (replies / "run.repair.md").write_text("OUTPUT = tail(15)")
        assert model.reduce("run", tmp_path / "third", OUTPUT, "why", "ferry manifest").outcome == "repaired"
    assert model.unanswered == ["run.md", "run.repair.md"]
