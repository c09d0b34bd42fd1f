"""Chooses, runs and stores filters. Start at `writer`, which picks the filter for one output."""

# A store key whose value is part of every result's key. It is renewed when the user changes a filter.
CHANGED = "filters-changed"
# With an output's handle, the store key that names the per-output filter which reduced it.
SERVED = "served-by:"
