"""What a CI system says about its own steps."""

import numpy as np

from extractor.core.ci import SYSTEMS
from extractor.core.output import Output
from extractor.engine.arrays import Floats

_MOST_STEPS = 1000  # limit
_REACH = 1 << 16  # guess: bytes within which the first step starts
_LAST_WORDS = 5  # guess: lines that belong to the last error
_CLEANUP = 0.4  # guess: how surely the lines after those are no evidence


def asides(output: Output) -> Floats:
    """For each line, how sure it is that the CI system printed it, and not the run that failed.

    It is 1 for the echo of a step's script, and less for the clean-up after the last error.
    """
    text = output.text
    aside = np.zeros(len(output), np.float32)
    for system in SYSTEMS:
        if not system.script or system.script[0] not in text[:_REACH]:
            continue
        opening, closing = system.script
        end = 0
        for _ in range(_MOST_STEPS):
            start = text.find(opening, end)
            end = text.find(closing, start)
            if start < 0 or end < 0:
                break
            if any(b"\n" + setting in text[start:end] for setting in system.settings):
                aside[output.line_at(start) + 1 : output.line_at(end) + 1] = 1
        last_error = text.rfind(b"\n" + system.error) + 1
        if last_error:
            aside[output.line_at(last_error) + _LAST_WORDS :] += _CLEANUP
    return aside
