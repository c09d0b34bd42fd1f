"""Lines that fall into groups, as matches do into files. Each group gets its turn, and each cut says what it hides."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal
from extractor.kinds.goal import relevance
from extractor.kinds.selection import Selection

_ROOM = 2500  # tokens, when no budget is given
_GOAL_SHARE = 0.6
_WIDTH = 240
_MOST_PATHS = 20_000
_PATIENCE = 30  # lines that did not fit before the budget counts as spent

Lines = NDArray[np.int32]


class Groups(NamedTuple):
    group: Lines  # for each line; -1 outside all groups, as for a warning, a total or an item that stands out
    counted: NDArray[np.bool_]  # whether a line is an item, rather than context, a heading or a blank
    above: Lines  # the line without which each makes no sense, such as its heading, or -1
    repeats: NDArray[np.bool_]  # whether a line says what an earlier one of its group said
    words: tuple[str, str, str, str]  # an item, items, a group, groups


class Paths:
    """Numbers each path that it is shown. To bound memory it forgets deep ones once it knows very many."""

    def __init__(self) -> None:
        self.known: dict[bytes, int] = {}
        self.count = 0
        self._last: tuple[bytes | None, int] = None, -1

    def number(self, path: bytes) -> int:
        if path != self._last[0]:
            self._last = path, self.known.get(path, self.count)
            if self._last[1] == self.count:
                if len(self.known) < _MOST_PATHS * (2 if path.count(b"/") < 3 else 1):
                    self.known[path] = self.count
                self.count += 1
        return self._last[1]


def write(
    output: Output,
    ask: Options,
    pinned: Sequence[int],
    groups: Groups,
    order: Callable[[Lines], NDArray[np.intp]],
    most: int,
) -> Proposal:
    """`order` sorts all lines, given the place of each in its group. With no budget a group keeps `most` lines."""
    room = _ROOM if ask.budget is None else ask.budget
    selection = Selection(output, room, pinned, "12 matches in 3 files", ask.goal)
    scores = relevance(output, ask.goal) * groups.counted
    places = _places(groups, scores)
    turns = order(places)
    loose = np.flatnonzero((groups.group < 0) & (np.diff(output.starts) > 3))
    _fill(selection, groups, loose[groups.counted[loose]], room / 2)
    _fill(selection, groups, np.concatenate([loose[-2:], loose[:20]]), room / 4)
    if scores.any():
        for least in (0.8, 0.4):
            _fill(selection, groups, turns[scores[turns] > least], room * _GOAL_SHARE)
    wanted = (groups.group >= 0) & (groups.counted | (places > 0))
    if ask.budget is None:
        wanted &= places < most
    _fill(selection, groups, turns[wanted[turns]], room)
    return Proposal(selection.spans(), lambda cut: _note(groups, cut))


def _places(groups: Groups, scores: NDArray[np.float32]) -> Lines:
    """Each line's place in its group: the item that best matches the goal, then the other lines, repeats last."""
    order = np.lexsort((~groups.counted, -scores, groups.group))
    later = np.ones(len(order), bool)
    later[order[np.flatnonzero(np.diff(groups.group[order], prepend=-2))]] = False
    order = np.lexsort((groups.repeats, later, groups.group)).astype(np.int32)
    steps = np.arange(len(order), dtype=np.int32)
    places = np.empty_like(steps)
    places[order] = steps - np.maximum.accumulate(steps * ~later[order])
    return places


def _fill(selection: Selection, groups: Groups, lines: NDArray[np.intp], limit: float) -> None:
    selection.budget, misses = limit, 0
    for line in lines:
        chain = [int(line)]
        while (above := groups.above.item(chain[-1])) >= 0 and above not in selection.kept:
            chain.append(above)
        misses += not selection.add(chain, _WIDTH)
        if misses > _PATIENCE:
            return


def _note(groups: Groups, cut: range) -> str:
    item, items, group, several = groups.words
    hidden = groups.group[cut.start : cut.stop][groups.counted[cut.start : cut.stop]]
    if not len(hidden):
        return ""
    count = len(np.unique(hidden))
    if count == 1 and cut.start and groups.group[cut.start - 1] == hidden[0]:
        return f"{len(hidden)} more in this {group}"
    return f"{len(hidden)} {items if len(hidden) > 1 else item} in {count} {several if count > 1 else group}"
