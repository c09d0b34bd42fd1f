"""The few lines that say how a run ended. They are kept whichever writer chose the rest."""

import re

from extractor.core.outcome import outcome_of, says_trouble
from extractor.core.output import Output
from extractor.kinds.log import strongest

_EDGE, _LONGEST = 3, 300  # guess: lines at each end where another program may have spoken, and bytes of its message
_MESSAGE = rb"[A-Za-z][\w ()-]{0,40}(?:: |$)"


def verdict_lines(output: Output, candidates: int = 0) -> list[int]:
    """The last summary counts, exit status and exception, and a failed run's main error. Empty for other text."""
    outcome = outcome_of(output)
    return sorted({*outcome.verdicts.values(), *(strongest(output, 1, candidates) if outcome.failed else ())})


def complaints_around(output: Output) -> list[int]:
    """The messages of trouble that stand just before or after a document, such as `Killed` or `jq: error`."""
    edges = {*range(len(output))[:_EDGE], *range(len(output))[-_EDGE:]}
    lines = {index: output.line(index) for index in edges if output.starts[index + 1] - output.starts[index] < _LONGEST}
    return [index for index, line in lines.items() if re.match(_MESSAGE, line) and says_trouble(b" " + line)]
