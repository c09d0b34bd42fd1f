"""The writers that run a filter: one that the caller gives (`program`), or one that is stored or shipped (`writer`)."""

# A store key whose value is part of every result's key. It is renewed when the user changes a filter.
CHANGED = "filters-changed"
