"""The promises hold for generated runs, for each syntax, and for JSON in each of its forms."""

import random

import pytest

from extractor import pipeline
from extractor.core.options import Options
from extractor.engine import subset
from tests.properties import generated
from tests.properties.strategies import MARKS, NOISE, WORDS

SIGNS = ["↑", "\\", '"', "'", "/", ",", "{", "None,", "|"]


def case(seed, make):
    seeded = random.Random(seed)
    parts = WORDS + MARKS + SIGNS + (NOISE if seed % 4 == 0 else [])
    words = ["".join(seeded.choices(parts, k=seeded.randint(0, 8))) for _ in range(seeded.choice([0, 1, 4]))]
    return generated.output(seeded, words, make), generated.options(seeded, words)


@pytest.mark.parametrize("make", [generated.data, generated.run, generated.of_a_kind])
@pytest.mark.parametrize("seed", range(40))
def test_a_result_keeps_the_promises_and_a_prompt_is_short(seed, make):
    original, options = case(seed, make)
    generated.check_result(original, options)
    generated.check_sketch(original, options)


@pytest.mark.parametrize("seed", range(30))
def test_any_part_of_the_data_is_accepted(seed):
    generated.check_data_filter(random.Random(seed), *case(seed, generated.data))


@pytest.mark.parametrize("make", [generated.data, generated.run, generated.of_a_kind])
@pytest.mark.parametrize("seed", range(8))
def test_line_ends_a_bom_and_colours_do_not_change_what_is_kept(seed, make):
    text = make(random.Random(seed), ["oak", "elm", "fir"]).strip().encode() + b"\n"
    noisy = b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n").replace(b"oak", b"\x1b[32moak\x1b[0m")
    options = Options(budget=600)
    plain, other = (pipeline.propose(pipeline.judge(data, options)) for data in (text, noisy))
    assert plain.is_whole or plain.spans == other.spans
    generated.check_result(noisy, options)


@pytest.mark.parametrize("seed", range(100, 130))
def test_an_output_that_is_read_in_blocks_keeps_the_promises(seed, monkeypatch):
    monkeypatch.setattr(subset, "BLOCK", 12_000)
    generated.check_result(*case(seed, generated.data))
