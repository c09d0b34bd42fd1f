"""What followed each cut: the signs that it cost the agent something."""

from collections.abc import Iterable
from dataclasses import dataclass

from extractor.store.ledger import Event

_SOON = 300  # guess: seconds within which, outside a conversation, a command may have been run again because of a cut


@dataclass
class Cut:
    event: Event
    expanded: int = 0  # tokens given back
    rerun: bool = False  # the same command followed, and the conversation has only reads and searches in between
    possible_rerun: bool = False  # it followed outside a conversation, where an edit in between can't be seen


class Cuts(list[Cut]):
    """Each time that a reduced output was first shown, oldest first."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self._by_handle: dict[str, Cut] = {}
        self._by_command: dict[tuple[str, str, int], tuple[Cut, int]] = {}  # each with its turn
        for event in events:
            self.add(event)

    def add(self, event: Event) -> Cut | None:
        """Returns the cut that the event is or, for an expansion, the latest with its handle."""
        if event.action == "expanded":
            if cut := self._by_handle.get(event.handle):
                cut.expanded += event.after
            return cut
        if cut := Cut(event) if event.writer and event.action in ("reduced", "replayed") else None:
            self.append(cut)
            self._by_handle[event.handle] = cut
        if event.command and event.writer != "pruned":
            self._ran(event, cut)
        return cut

    def _ran(self, event: Event, cut: Cut | None) -> None:
        outside, _ = self._by_command.pop(("", event.tool, event.command), (None, 0))
        if outside and event.time - outside.event.time <= _SOON:
            if event.stretch:  # one run, seen twice: cut by the hook, and then sent through the gateway
                cut = cut or outside
            else:
                outside.possible_rerun = True
        name = event.stretch, event.tool, event.command
        earlier, turn = self._by_command.get(name, (None, 0))
        if earlier and turn < event.turn:
            earlier.rerun = True
        if cut:
            self._by_command[name] = cut, event.turn
