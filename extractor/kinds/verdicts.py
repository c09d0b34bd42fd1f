"""The few lines that say how a run ended. They are kept whichever writer chose the rest."""

from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.kinds.log import strongest


def verdict_lines(output: Output) -> list[int]:
    """The last summary counts, exit status and exception, and a failed run's main error. None for other text."""
    end = outcome_of(output)
    return sorted({*end.verdicts.values(), *(strongest(output, 1) if end.failed else ())})
