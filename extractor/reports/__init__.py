"""Adds up what was saved, or would have been, for `stats`, `stats --replay` and the page of `report`."""

from typing import Any

Json = dict[str, Any]


def rounded(amounts: dict[str, float]) -> Json:
    """The amounts to six decimals."""
    return {name: round(amount, 6) for name, amount in amounts.items()}
