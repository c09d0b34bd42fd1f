"""Gradient descent on the network, in numpy.

The loss of a log is the mean, over its pieces of evidence, of minus the logarithm of the share that the network gives
the lines showing that piece. At its minimum a line's share is the recall that keeping it can be expected to add.
"""

import numpy as np

from benchmarks.ranker.examples import Example
from extractor.engine.arrays import Floats
from extractor.engine.network.layers import STRIDES, WIDTH, Network, softmax

STEPS = 3000
RATE = 5e-3
DECAY = 0.1
DROPOUT = 0.2
LONGEST_GRADIENT = 5.0


def fit(examples: list[Example], seed: int = 0) -> Floats:
    """The weights, fitted by AdamW and averaged over the later steps. Each step sees one log, less some features."""
    random = np.random.default_rng(seed)
    count = examples[0].features.shape[1]
    size = WIDTH * (2 + len(STRIDES) * (1 + 3 * WIDTH) + count)
    weights = np.asarray(random.normal(0, 0.06, size), np.float32)
    Network.of(weights).biases[:] = 0.05
    momentum, variance, total = np.zeros((3, len(weights)), np.float32)
    for step in range(1, STEPS + 1):
        example = examples[random.integers(len(examples))]
        is_present = random.random(count) > DROPOUT
        scale = np.asarray(is_present / (1 - DROPOUT), np.float32)
        slope = gradient(weights, example._replace(features=example.features * scale))
        length = float(np.linalg.norm(slope)) + 1e-9
        slope *= min(1, LONGEST_GRADIENT / length)
        momentum += 0.1 * (slope - momentum)
        variance += 0.005 * (slope * slope - variance)
        rate = RATE * min(1, step / 200)
        spread = np.sqrt(variance / (1 - 0.995**step)) + 1e-5
        weights -= rate * (DECAY * weights + momentum / spread)
        if step > STEPS // 3:
            total += weights
    return np.asarray(total / (STEPS - STEPS // 3), np.float32)


def gradient(weights: Floats, example: Example) -> Floats:
    """The slope of one log's loss with respect to each weight."""
    result = np.zeros_like(weights)
    network = Network.of(weights)
    slopes = Network.of(result)
    states = network.states(example.features)
    shares = softmax(states[-1] @ network.last)
    shown = shares[example.rows]
    wanted = shown / np.bincount(example.pieces, shown)[example.pieces] * example.weight
    targets = np.bincount(example.rows, wanted, len(shares))
    errors = (shares * wanted.sum() - targets).astype(np.float32)
    slopes.last[:] = errors @ states[-1]
    blame = errors[:, None] * network.last
    for level, stride in reversed(list(enumerate(STRIDES))):
        state = states[level]
        own, above, below = network.layers[level]
        active = blame * (states[level + 1] > state)
        slopes.biases[level + 1] = active.sum(axis=0)
        slopes.layers[level] = (
            state.T @ active,
            state[:-stride].T @ active[stride:],
            state[stride:].T @ active[:-stride],
        )
        blame += active @ own.T
        blame[:-stride] += active[stride:] @ above.T
        blame[stride:] += active[:-stride] @ below.T
    active = blame * (states[0] > 0)
    slopes.biases[0] = active.sum(axis=0)
    slopes.first[:] = example.features.T @ active
    return result
