"""Runs, stores and learns filters. `writer` chooses one for an output, `program` runs it, and `reuse` guards it."""

# A store key whose value is part of every result's key. It is renewed when the user changes a filter.
CHANGED = "filters-changed"
