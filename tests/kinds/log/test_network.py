from pathlib import Path

import numpy as np
import pytest

from benchmarks.ranker.__main__ import folds
from benchmarks.ranker.examples import examples, fingerprint
from benchmarks.ranker.fit import gradient
from extractor.kinds.log import network, survey, traits
from tests.support import failed_run

CASE = {"id": "a", "set": "logdx", "text": failed_run(40), "evidence": [["assert42==43"], ["test_cart.py:17"]]}


def test_the_training_gradient_is_that_of_its_loss():
    example = examples(CASE)[0]
    example = example._replace(features=example.features.astype(np.float64))
    weights = np.fromfile(network.WEIGHTS, "<f2", offset=network.FINGERPRINT).astype(np.float64)

    def loss(weights):
        shares = network.softmax(network.Network.of(weights).scores(example.features))
        return -np.log(np.bincount(example.pieces, shares[example.rows])).mean()

    step = 1e-7 * np.random.default_rng(0).standard_normal(len(weights))
    assert (loss(weights + step) - loss(weights - step)) / 2 == pytest.approx(
        gradient(weights, example) @ step, 1e-3, 0
    )


def test_the_weights_were_fitted_to_these_features():
    stamp = Path(network.WEIGHTS).read_bytes()[: network.FINGERPRINT]
    assert stamp == fingerprint(), "run python -m benchmarks.ranker --data FOLDER --write"


def test_another_cue_changes_the_fingerprint(monkeypatch):
    before = fingerprint()
    monkeypatch.setitem(survey.CUES, "fine", (0.0, "all is well"))
    assert fingerprint() != before


def test_no_project_is_in_two_folds():
    cases = [{"project": name} for name in ("A@b", "c@d", "a/b", "e@f", "c@d")]
    first, second, third, fourth, fifth = folds(cases, 3, seed=0)
    assert (first, second) == (third, fifth)
    assert len({first, second, fourth}) == 3


def test_every_word_is_found_in_its_class():
    for row, (name, words) in enumerate(traits.CLASSES.items()):
        text = b"\n".join([b"", *words, bytes(8)])
        found = traits.traits(text, (np.frombuffer(text, np.uint8) == 10).nonzero()[0] + 1)[row]
        assert [word for word, there in zip(words, found, strict=True) if not there] == [], name
