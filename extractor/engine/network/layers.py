"""The fitted model: a small convolutional network that reads each candidate beside its neighbours."""

import os
from functools import cache
from typing import NamedTuple

import numpy as np

from extractor.engine.arrays import Floats

WEIGHTS = os.path.join(os.path.dirname(__file__), "weights.bin")
WIDTH = 16  # fitted
FINGERPRINT = 4  # bytes that open the file: a checksum of the features that the weights were fitted to
STRIDES = (1, 2, 4, 8, 16)
_ONE_THREAD = 1 << 18  # limit: multiplications


class Network(NamedTuple):
    """Views of one flat array of weights."""

    last: Floats
    biases: Floats
    layers: Floats  # for each stride, the weights of the line itself, of the one above and of the one below
    first: Floats

    @classmethod
    def of(cls, weights: Floats) -> "Network":
        depth = len(STRIDES)
        rows = weights.reshape(-1, WIDTH)
        ends = np.cumsum([1, depth + 1, depth * 3 * WIDTH])
        last, biases, layers, first = np.split(rows, ends)
        return cls(last[0], biases, layers.reshape(-1, 3, WIDTH, WIDTH), first)

    def states(self, features: Floats) -> list[Floats]:
        """The output of each layer, with a row for each line. Training needs them all."""
        state = _product(features, self.first) + self.biases[0]
        state = np.maximum(state, 0)
        states = [state]
        for stride, layer, bias in zip(STRIDES, self.layers, self.biases[1:], strict=True):
            own, above, below = _product(state, layer)
            own += bias
            own[stride:] += above[:-stride]
            own[:-stride] += below[stride:]
            state = state + np.maximum(own, 0, out=own)
            states.append(state)
        return states

    def scores(self, features: Floats) -> Floats:
        """A score for each line. Their softmax is each line's expected share of the output's evidence."""
        scores: Floats = np.einsum("rc,c", self.states(features)[-1], self.last)
        return scores


def _product(rows: Floats, weights: Floats) -> Floats:
    """`rows @ weights`, in parts too small for OpenBLAS to wake its threads, which costs ten times the work."""
    shape = *weights.shape[:-2], len(rows), WIDTH
    product = np.empty(shape, rows.dtype)
    step = _ONE_THREAD // (rows.shape[1] * WIDTH)
    for at in range(0, len(rows), step):
        part = slice(at, at + step)
        np.matmul(rows[part], weights, out=product[..., part, :])
    return product


def softmax(scores: Floats) -> Floats:
    """Positive shares that add up to 1."""
    powers: Floats = np.exp(np.maximum(scores - scores.max(), -40))
    powers /= powers.sum()
    return powers


@cache
def shipped() -> Network:
    """The network with the weights that come with the package."""
    weights = np.fromfile(WEIGHTS, "<f2", offset=FINGERPRINT)
    return Network.of(weights.astype(np.float32))
