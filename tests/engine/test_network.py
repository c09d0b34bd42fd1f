import json
from pathlib import Path

import numpy as np
import pytest

from benchmarks.ranker.__main__ import folds
from benchmarks.ranker.examples import examples, fingerprint
from benchmarks.ranker.fit import gradient
from extractor.core.output import Output
from extractor.engine.network import CANDIDATES, layers, traits
from extractor.engine.network.features import features, look
from extractor.engine.network.survey import CUES, survey
from tests.support import FIXTURES, failed_run, fixture

CASE = {"id": "a", "set": "logdx", "text": failed_run(40), "evidence": [["assert42==43"], ["test_cart.py:17"]]}


def test_the_training_gradient_is_that_of_its_loss():
    example = examples(CASE)[0]
    example = example._replace(features=example.features.astype(np.float64))
    weights = np.fromfile(layers.WEIGHTS, "<f2", offset=layers.FINGERPRINT).astype(np.float64)

    def loss(weights):
        shares = layers.softmax(layers.Network.of(weights).scores(example.features))
        return -np.log(np.bincount(example.pieces, shares[example.rows])).mean()

    step = 1e-7 * np.random.default_rng(0).standard_normal(len(weights))
    assert (loss(weights + step) - loss(weights - step)) / 2 == pytest.approx(
        gradient(weights, example) @ step, 1e-3, 0
    )


def test_the_weights_were_fitted_to_these_features():
    stamp = Path(layers.WEIGHTS).read_bytes()[: layers.FINGERPRINT]
    assert stamp == fingerprint(), "run python -m benchmarks.ranker --data FOLDER --write"


def test_another_cue_changes_the_fingerprint(monkeypatch):
    before = fingerprint()
    monkeypatch.setitem(CUES, "fine", (0.0, "all is well"))
    assert fingerprint() != before


def recall_of_best_lines():
    """The share of the failed fixtures' evidence that is in the 15 lines which the network puts first."""
    recalls = []
    for entry in json.loads((FIXTURES / "manifest.json").read_text()):
        if entry["name"].startswith("logs/") and entry["status"]:
            output = Output(fixture(entry["name"]))
            candidates = survey(output, CANDIDATES)
            scores = layers.shipped().scores(features(look(output, candidates), candidates, len(output)))
            best = b"\n".join(map(output.line, candidates.lines[np.argsort(-scores, kind="stable")[:15]])).decode()
            recalls.append(np.mean([piece in best for piece in entry["evidence"]]))
    return np.mean(recalls)


def test_the_network_finds_the_evidence_of_runs_that_it_was_not_fitted_to():
    assert recall_of_best_lines() >= 0.6


def test_a_network_that_knows_nothing_is_under_that_floor(monkeypatch):
    monkeypatch.setattr(layers.Network, "scores", lambda _, table: np.zeros(len(table)))
    assert recall_of_best_lines() < 0.4


def test_no_project_is_in_two_folds():
    cases = [{"project": name} for name in ("A@b", "c@d", "a/b", "e@f", "c@d")]
    first, second, third, fourth, fifth = folds(cases, 3, seed=0)
    assert (first, second) == (third, fifth)
    assert len({first, second, fourth}) == 3


def test_every_phrase_gives_its_own_cue_and_no_other():
    for row, (_, phrases) in enumerate(CUES.values()):
        output = Output(phrases.replace("|", "\n").encode())
        cues = survey(output, CANDIDATES).cues
        assert cues[row].all() and cues.sum() == len(output), phrases


def test_every_word_is_found_in_its_class():
    for row, (name, words) in enumerate(traits.CLASSES.items()):
        text = b"\n".join([b"", *words, bytes(8)])
        found = traits.traits(text, (np.frombuffer(text, np.uint8) == 10).nonzero()[0] + 1)[row]
        assert [word for word, there in zip(words, found, strict=True) if not there] == [], name
