"""Reduces the tool results in a provider request.

Beyond what the pipeline does, it cuts lines that the conversation has already shown, and it stores what it sent for
each text, so that later requests get the same bytes.

Start reading at `gateway.py`. It is not imported here, so that the hook can import Policy and still start quickly.
"""

from extractor.gateway.policy import Policy, ReducedRequest

__all__ = ["Policy", "ReducedRequest"]
