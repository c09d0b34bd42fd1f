"""When an old text is of no likely use any more. What the agent is still working on is not stale."""

from bisect import bisect_right
from collections import Counter

from extractor.agents.apis.conversation import Conversation, Text
from extractor.gateway.history import History

# Fitted to the recorded conversations. Waits are in turns.
_RUN_WAIT = 2  # for a command's output, a script, and an edit
_DATA_WAIT = 8  # for any other tool's output, which often holds ids or instructions for later calls
_WRITTEN_WAIT = 4  # for the last whole text that was written to a file, from the last change to that file
_READ_WAIT = 2  # for a file's text. That of its latest reads starts again whenever a call names the file
_EDITED_WAIT = 2  # more, for a file that the agent has changed
_A_TURN, _LARGE_WAIT = 2000, 5  # and up to this many more, one for so many characters: a long text is used for longer
_LATEST = 600  # tokens of later reads of the same file, after which a read is no longer one of the latest


class Staleness:
    def __init__(self, history: History, conversation: Conversation) -> None:
        self._turns = conversation.turns
        self._named: dict[str, Text] = {}  # by file, the last text whose call names it
        self._edited: dict[str, Text] = {}  # and the last whose call changes it
        self._written: dict[str, Text] = {}  # and the last whole text that was written to it
        self._read: Counter[str] = Counter()  # and the tokens that were sent of it
        self._read_by: dict[tuple[str, int], int] = {}  # the same, up to and including each result
        for text, decision in history.entries:
            for name in text.call.files:
                self._named[name] = text
                if text.call.parsed.writes:
                    self._edited[name] = text
                if text.role == "result" and text.call.parsed.reads:
                    self._read[name] += decision.tokens
                    self._read_by[name, text.number] = self._read[name]
                elif text.role == "argument" and 2 * len(text.text) >= len(self._written.get(name, text).text):
                    self._written[name] = text  # a much shorter text is an edit, and replaces little

    def of(self, text: Text) -> int:
        """For how many turns it has been stale; 0 or less if it is not."""
        files, turn = text.call.files, self.turn(text)
        if text.role == "argument":
            changes = [self._edited.get(name, text) for name in files if self._written[name].call is text.call]
            stale_at = max(map(self.turn, changes)) + _WRITTEN_WAIT if changes else turn + _RUN_WAIT
        elif text.call.parsed.reads:
            in_use = [name for name in files if self._read[name] - self._read_by[name, text.number] < _LATEST]
            last_use = max((self.turn(self._named[name]) for name in in_use), default=turn)
            more = _EDITED_WAIT * any(name in self._edited for name in files)
            stale_at = last_use + _READ_WAIT + more + min(_LARGE_WAIT, len(text.text) // _A_TURN)
        else:
            stale_at = turn + (_DATA_WAIT if is_data(text) else _RUN_WAIT)
        return len(self._turns) - stale_at + 1

    def turn(self, text: Text) -> int:
        """The number, from 1, of the reply that made its call."""
        return bisect_right(self._turns, text.message)


def is_data(text: Text) -> bool:
    """Whether it is the answer of a tool that is no shell, search or editor."""
    return text.role == "result" and text.call.parsed.purpose == "run" and not text.call.parsed.programs
