"""What a CI system says about its own steps."""

import numpy as np

from extractor.core.ci import SYSTEMS
from extractor.core.output import Output
from extractor.engine.arrays import Floats

_MOST_STEPS = 1000  # limit
_REACH = 1 << 16  # guess: bytes within which the first step starts
_LAST_WORDS, _CLEANUP = 5, 0.4  # guess: lines that belong to the last error, and how surely the rest is no evidence


def asides(output: Output) -> Floats:
    """How surely each line is no output of the failed run: 1 for a step's echoed script, less after the last error."""
    text = output.text
    system = next((one for one in SYSTEMS if one.script and text.find(one.script[0], 0, _REACH) >= 0), None)
    aside = np.zeros(len(output), np.float32)
    if not system or not system.script:
        return aside
    opening, closing = system.script
    end = 0
    for _ in range(_MOST_STEPS):
        if (start := text.find(opening, end)) < 0 or (end := text.find(closing, start)) < 0:
            break
        if any(text.find(b"\n" + setting, start, end) >= 0 for setting in system.settings):
            aside[output.line_at(start) + 1 : output.line_at(end) + 1] = 1
    if (last := text.rfind(b"\n" + system.error)) >= 0:
        aside[output.line_at(last + 1) + _LAST_WORDS :] += _CLEANUP
    return aside
