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
        last, biases, layers, first = np.split(weights, np.cumsum([1, depth + 1, depth * 3 * WIDTH]) * WIDTH)
        return cls(last, biases.reshape(-1, WIDTH), layers.reshape(-1, 3, WIDTH, WIDTH), first.reshape(-1, WIDTH))

    def states(self, features: Floats) -> list[Floats]:
        """What each layer knows of each line. Training needs them all."""
        states = [np.maximum(_product(features, self.first) + self.biases[0], 0)]
        for stride, layer, bias in zip(STRIDES, self.layers, self.biases[1:], strict=True):
            own, above, below = _product(states[-1], layer)
            own += bias
            own[stride:] += above[:-stride]
            own[:-stride] += below[stride:]
            states.append(states[-1] + np.maximum(own, 0, out=own))
        return states

    def scores(self, features: Floats) -> Floats:
        """Their softmax is the share of the output's evidence that each line is expected to be."""
        scores: Floats = np.einsum("rc,c", self.states(features)[-1], self.last)
        return scores


def _product(rows: Floats, weights: Floats) -> Floats:
    """`rows @ weights`, in parts too small for OpenBLAS to wake its threads, which costs ten times the work."""
    product = np.empty((*weights.shape[:-2], len(rows), WIDTH), rows.dtype)
    step = _ONE_THREAD // (rows.shape[1] * WIDTH)
    for at in range(0, len(rows), step):
        np.matmul(rows[at : at + step], weights, out=product[..., at : at + step, :])
    return product


def softmax(scores: Floats) -> Floats:
    powers: Floats = np.exp(np.maximum(scores - scores.max(), -40))
    powers /= powers.sum()
    return powers


@cache
def shipped() -> Network:
    return Network.of(np.fromfile(WEIGHTS, "<f2", offset=FINGERPRINT).astype(np.float32))
