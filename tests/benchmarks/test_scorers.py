import anthropic
import pytest

from benchmarks import bill, replies
from benchmarks.bill import BREAKPOINT, Bill
from benchmarks.replies import recorded_model


@pytest.fixture(autouse=True)
def count_characters(monkeypatch):
    """The exact tokenizer would download its vocabulary."""
    monkeypatch.setattr(bill, "count", len)
    monkeypatch.setattr(replies, "tokens", len)
    monkeypatch.setattr("benchmarks.loopback.tokens", len)


def test_a_prefix_is_written_once_and_then_read_at_the_models_price():
    first = {"text": "a" * 1000}
    account = Bill("claude-sonnet-5-6", fixed=200)
    account.charge([first | BREAKPOINT])
    assert account.total == 1200 * 1.25
    account.charge([first, {"text": "b" * 100} | BREAKPOINT, {"text": "c" * 7}])
    assert account.total == 1200 * 1.25 + 1200 * 0.05 + 100 * 1.25 + 7


@pytest.mark.parametrize(("added", "price"), [(19, 0.1), (20, 1.25)])
def test_an_entry_is_found_only_near_a_breakpoint(added, price):
    first = {"text": "a" * 1000}
    account = Bill()
    account.charge([first | BREAKPOINT])
    account.charge([first, *[{"text": ""}] * (added - 1), {"text": ""} | BREAKPOINT])
    assert account.total == 1250 + 1000 * price


def test_a_prompt_is_saved_and_refused_until_it_has_a_reply(tmp_path):
    question = {
        "model": "recorded",
        "max_tokens": 9,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": "Why?"}],
    }
    with recorded_model(tmp_path) as calls:
        with pytest.raises(anthropic.BadRequestError):
            anthropic.Anthropic().messages.create(**question)
        [prompt] = tmp_path.iterdir()
        assert prompt.read_text() == "Be brief.\n\nWhy?\n"
        prompt.with_suffix(".reply").write_text("Because.")
        assert anthropic.Anthropic().messages.create(**question).content[0].text == "Because."
    assert calls == [(prompt.stem, False, 0, 0), (prompt.stem, True, 16, 8)]
