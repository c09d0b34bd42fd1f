"""Finds the tools whose output still costs the most, which are the ones that a filter could help with."""

from collections import defaultdict
from typing import NamedTuple

from extractor.reports.cuts import Cut, Cuts
from extractor.store import Store, ledger


class ToolCost(NamedTuple):
    tool: str
    outputs: int  # different outputs that were reduced
    tokens: int  # that the agent still read of them: what was sent, and what it expanded
    handles: list[str]  # newest first; the original of one may have been evicted since


def costliest_tools(store: Store) -> list[ToolCost]:
    """Every named tool with a stored output, the one that cost the most tokens first."""
    by_tool: defaultdict[str, list[Cut]] = defaultdict(list)
    for cut in reversed(Cuts(ledger.events(store))):
        if cut.event.tool and cut.event.handle and cut.event.writer != "pruned":
            by_tool[cut.event.tool].append(cut)
    costs = []
    for tool, cuts in by_tool.items():
        handles = list(dict.fromkeys(cut.event.handle for cut in cuts))
        tokens = sum(cut.event.after + cut.expanded for cut in cuts)
        costs.append(ToolCost(tool, len(handles), tokens, handles))
    return sorted(costs, key=lambda cost: -cost.tokens)
