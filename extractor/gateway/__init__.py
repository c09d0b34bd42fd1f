"""Reduces the tool results in a provider request. It adds repeats and frozen decisions to the pipeline."""

from typing import TYPE_CHECKING, Any

from extractor.gateway.policy import Policy, ReducedRequest

if TYPE_CHECKING:
    from extractor.gateway.gateway import Gateway

__all__ = ["Gateway", "Policy", "ReducedRequest"]


def __getattr__(name: str) -> Any:
    """Gateway is loaded on first use, so that the hook can import Policy and start quickly."""
    if name != "Gateway":
        raise AttributeError(name)
    from extractor.gateway.gateway import Gateway

    return Gateway
