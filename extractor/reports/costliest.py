"""Finds the tools whose output still costs the most, which are the ones that a filter could help with."""

from collections import Counter, defaultdict
from typing import NamedTuple

from extractor.reports.showings import showings_of
from extractor.store import Store, ledger


class ToolCost(NamedTuple):
    tool: str
    outputs: int  # different outputs that were reduced
    tokens: int  # that the agent still read of them: what was sent, and what it expanded
    handles: list[str]  # newest first; the original of one may have been evicted since


def costliest_tools(store: Store) -> list[ToolCost]:
    """Every named tool with a stored output, the one that cost the most tokens first."""
    tokens: Counter[str] = Counter()
    handles: defaultdict[str, dict[str, None]] = defaultdict(dict)  # ordered sets
    for showing in reversed(showings_of(ledger.events(store))):
        event = showing.event
        if event.tool and event.handle and event.writer != "pruned":
            tokens[event.tool] += event.after + showing.expanded
            handles[event.tool][event.handle] = None
    return [ToolCost(tool, len(handles[tool]), cost, list(handles[tool])) for tool, cost in tokens.most_common()]
