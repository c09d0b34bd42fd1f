"""Shows what happened, or what would: the sums behind `stats`, `stats --replay` and the page of `report`."""
