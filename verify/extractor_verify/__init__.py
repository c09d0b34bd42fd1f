"""The containment proof: find the spans that a reduced text kept, and check that they are an honest deletion.

Standard library only, and no I/O.
"""

from extractor_verify.checker import ESCAPE, MOVE, Rejected, Span, check, merged, parts_words
from extractor_verify.finder import find_spans
from extractor_verify.words import cut_fault

__all__ = ["ESCAPE", "MOVE", "Rejected", "Span", "check", "cut_fault", "find_spans", "merged", "parts_words"]
