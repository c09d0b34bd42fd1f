"""Reduces the tool results in a provider request. It adds repeats and frozen decisions to the pipeline.

Start reading at `gateway.py`. It is not imported here, so that the hook can have Policy and start quickly.
"""

from extractor.gateway.policy import Policy, ReducedRequest

__all__ = ["Policy", "ReducedRequest"]
