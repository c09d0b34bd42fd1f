"""The only table of sizes. Each is a ceiling, never a target to fill. Sizes are in tokens unless they say otherwise."""

from typing import NamedTuple

from extractor.core.call import Call

LARGEST_OUTPUT = 256 * 2**20  # limit, in bytes
TOO_LARGE = "the output is over the limit of 256 MB"
TRIGGER = 700  # limit: an output up to this size passes unchanged
CEILING = 20_500  # limit: hosts refuse a result of 25,000 tokens, and some languages take a fifth more than we estimate
RECORD_BYTES = 8000  # guess: a JSON record up to this size is shown whole for a match within it
FOLDED_FROM = 1200  # guess: below this, folding saves less than it costs the reader
LEAST_FOLDING = 0.2  # guess: and so does folding that saves a smaller share
FRAMES_UP_TO = 1200  # guess: findings up to this size keep their code frames
LEAST_FILTERED = 150  # guess: to save less, a shipped filter is not worth the context that it drops
LEAST_SAVING = 0.1  # guess: to save a smaller share of an output is not worth a marker


class Limit(NamedTuple):
    whole: int  # an output up to this size passes unchanged
    tidied: int  # up to this size, all is kept that remains after folding and dropping the routine
    selected: int  # the most that is kept when records have to be chosen


_USUAL = Limit(TRIGGER, 4000, 2500)  # fitted to the everyday outputs and the recorded conversations
_SEARCH = Limit(TRIGGER, 6000, 4000)  # guess: any match may be the one that is wanted
_BESIDE_A_READ = Limit(TRIGGER, 12_000, 6000)  # guess: room for a file and a run
_NARROWED = Limit(6000, CEILING, 6000)  # guess: past this, `head` was a guard against a flood and not a choice
_ASKED_FOR = Limit(CEILING, 6000, 4000)  # guess: a file too large to send is read again in parts
FOR_REVIEW = Limit(TRIGGER, 12_000, 4000)  # guess: a diff is read for every line that it changes
FOR_LONG_FAILURE, BYTES_A_KEPT_TOKEN = 8000, 100  # fitted: a failed run's selection grows with its log, up to this
FOR_SHAPE = 500  # guess: besides its top level, of a tree that is too large to keep
FOR_OVERVIEW = 1500  # fitted: the extremes, rare states and totals of a table fit; more rows would still be a sample
LONGEST_MATCH = 2000  # guess: bytes; a longer line among a search's short ones is minified


def limit_for(call: Call, goal: str, budget: int | None) -> Limit:
    """The sizes for one output. A budget replaces them all, and a goal asks for less than the whole."""
    if budget:
        return Limit(*[min(budget, CEILING)] * 3)
    if goal:
        return _USUAL
    if call.purpose in ("read", "edit", "message"):
        return _ASKED_FOR
    if call.narrowed:
        return _NARROWED
    if call.reads:
        return _BESIDE_A_READ
    return _SEARCH if call.purpose == "search" else _USUAL
