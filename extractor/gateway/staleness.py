"""Says when an old text is unlikely to be used again, so that it may be pruned.

Nearly all that an agent quotes later comes from files that it has read, often long before. So a file's text waits
much longer than a command's output.
"""

from bisect import bisect_right

from extractor.agents.apis.conversation import Conversation, Text
from extractor.gateway.history import History

# Fitted to the recorded conversations. Waits are in turns.
_SCRIPT_WAIT = 2  # for a script or an edit that the agent wrote
_RUN_WAIT = 4  # for a command's output
_DATA_WAIT = 8  # for any other tool's output, which often holds ids or instructions for later calls
_WRITTEN_WAIT = 8  # for the last whole text that was written to a file, from the last change to that file
_READ_WAITS = 4, 20  # the least and the most for a file's text, from the last call that names the file
_READ_IN_A_TURN = 600  # characters that add one turn to that wait: an agent works for longer from a long text


class Staleness:
    def __init__(self, history: History, conversation: Conversation) -> None:
        self._turns = conversation.turns
        self._named_at: dict[str, int] = {}  # by file, the last turn with a call that names it
        self._edited_at: dict[str, int] = {}  # by file, the last turn with a call that changes it
        self._written: dict[str, Text] = {}  # by file, the last whole text that was written to it
        self._longest_absence = 0  # the most turns after which the agent has come back to a file
        for text, _ in history.entries:
            self._note(text)

    def of(self, text: Text) -> int:
        """For how many turns the text has been stale; 0 or less if it is not."""
        return len(self._turns) + 1 - self._stale_at(text)

    def turn(self, text: Text) -> int:
        """The number, from 1, of the reply that made its call."""
        return bisect_right(self._turns, text.message)

    def _note(self, text: Text) -> None:
        turn = self.turn(text)
        for file in text.call.files:
            absence = turn - self._named_at.get(file, turn)
            self._longest_absence = max(self._longest_absence, absence)
            self._named_at[file] = turn
            if text.call.parsed.writes:
                self._edited_at[file] = turn
            earlier = self._written.get(file, text)
            if text.role == "argument" and 2 * len(text.text) >= len(earlier.text):  # a much shorter one is an edit
                self._written[file] = text

    def _stale_at(self, text: Text) -> int:
        """The first turn in which the text is stale."""
        turn = self.turn(text)
        files = text.call.files
        if text.role == "argument":
            current = [file for file in files if self._written[file].call is text.call]
            if not current:
                return turn + _SCRIPT_WAIT
            return max(self._edited_at.get(file, turn) for file in current) + _WRITTEN_WAIT
        if text.call.parsed.reads:
            last_use = max((self._named_at[file] for file in files), default=turn)
            least, most = _READ_WAITS
            wait = min(most, least + len(text.text) // _READ_IN_A_TURN)
            # An agent that has come back to one file after a long time may do so with any other.
            return last_use + max(wait, self._longest_absence)
        return turn + (_DATA_WAIT if is_data(text) else _RUN_WAIT)


def is_data(text: Text) -> bool:
    """Whether it is the answer of a tool that is no shell, search or editor."""
    call = text.call.parsed
    return text.role == "result" and call.purpose == "run" and not call.programs
