"""What a CI runner says about its own steps (GitHub Actions, Azure Pipelines)."""

import numpy as np

from extractor.core.output import Output
from extractor.kinds.log.survey import Floats

_MOST_STEPS = 1000


def asides(output: Output) -> Floats | None:
    """How surely each line is no output of the failed run: 1 for a step's echoed script, less after the last error."""
    text = output.text
    if text.find(b"##[group]", 0, 1 << 16) < 0:
        return None
    aside = np.zeros(len(output), np.float32)
    end = 0
    for _ in range(_MOST_STEPS):
        if (start := text.find(b"##[group]Run ", end)) < 0 or (end := text.find(b"##[endgroup]", start)) < 0:
            break
        if text.find(b"\nshell: ", start, end) >= 0 or text.find(b"\nwith:", start, end) >= 0:
            aside[output.line_at(start) + 1 : output.line_at(end) + 1] = 1
    if (last := text.rfind(b"\n##[error]")) >= 0:
        aside[output.line_at(last + 1) + 5 :] += 0.4
    return aside
