"""Pairs each output that an agent was shown with what followed it: an expansion, or the same command again."""

from collections.abc import Iterable
from dataclasses import dataclass

from extractor.store.ledger import Event

_SOON = 300  # guess: seconds within which, outside a conversation, a command may have been run again because of a cut


@dataclass(slots=True, eq=False)
class Showing:
    """One time that an output was passed on, reduced or not."""

    event: Event
    expansions: int = 0
    expanded: int = 0  # tokens that they gave back
    rerun: bool = False  # the same command followed, and the conversation has only reads and searches in between
    possible_rerun: bool = False  # it followed outside a conversation, where an edit in between can't be seen

    @property
    def is_cut(self) -> bool:
        """Whether a reduced result was handed out. A request's replay of its earlier turns hands out none."""
        return self.event.action == "reduced" or bool(self.event.key)

    @property
    def was_run_again(self) -> bool:
        return self.rerun or self.possible_rerun


def showings_of(events: Iterable[Event]) -> list[Showing]:
    """The showings, oldest first. An expansion belongs to the latest one with its handle."""
    history = _History()
    for event in events:
        if event.action == "expanded":
            history.expand(event)
        elif event.shares:  # a request's replays are one event
            for tool, writer, saved in event.shares:
                history.show(Event("replayed", saved, 0, tool, writer, time=event.time))
        elif event.action not in ("model", "billed"):
            history.show(event)
    return history.showings


class _History:
    def __init__(self) -> None:
        self.showings: list[Showing] = []
        self._by_handle: dict[str, Showing] = {}
        self._by_command: dict[tuple[str, str, int], tuple[Showing, int]] = {}  # each with its turn
        self._expanded: set[str] = set()  # handles

    def show(self, event: Event) -> None:
        showing = Showing(event)
        self.showings.append(showing)
        self._by_handle[event.handle] = showing
        if event.command and event.writer != "pruned":
            self._note_run(showing)

    def expand(self, event: Event) -> None:
        if event.handle not in self._by_handle:  # its own event is gone, and the expansion still counts
            self.show(event)
        showing = self._by_handle[event.handle]
        # A stored result that is handed out again usually is the same turn sent again, and no new saving. But once
        # an expansion has been charged to that saving, another showing that is expanded has to bring its own.
        if showing.event.action == "replayed" and not showing.expanded and event.handle in self._expanded:
            showing.event = showing.event._replace(action="reduced")
        if event.after:  # older stores hold searches that found nothing
            showing.expansions += 1
            showing.expanded += event.after
            self._expanded.add(event.handle)

    def _note_run(self, showing: Showing) -> None:
        """Mark the cut that the same command gave last time."""
        event = showing.event
        outside, _ = self._by_command.pop(("", event.tool, event.command), (None, 0))
        if outside and event.time - outside.event.time <= _SOON:
            if not event.stretch:
                outside.possible_rerun = True
            elif not showing.is_cut:  # one run, seen twice: cut by the hook, and then sent through the gateway
                showing = outside
        name = event.stretch, event.tool, event.command
        earlier, turn = self._by_command.get(name, (None, 0))
        if earlier and turn < event.turn:
            earlier.rerun = True
        if showing.is_cut:
            self._by_command[name] = showing, event.turn
