"""The version. It is in the key of every cached result, so that no release is served an earlier one's faults."""

__version__ = "0.3.0"
