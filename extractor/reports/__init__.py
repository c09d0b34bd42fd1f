"""Shows what happened, or what would: the sums behind `stats`, `stats --replay` and the page of `report`."""

from typing import Any

Json = dict[str, Any]
