"""The only table of sizes. Each is a ceiling, never a target to fill. Sizes are in tokens unless they say otherwise."""

from typing import NamedTuple

from extractor.core.call import Call

LARGEST_OUTPUT = 256 * 2**20  # limit, in bytes
TOO_LARGE = "the output is over the limit of 256 MB"
TRIGGER = 700  # limit: an output up to this size passes unchanged
CEILING = 20_500  # limit: hosts refuse a result of 25,000 tokens, and some languages take a fifth more than we estimate
RECORD_BYTES = 8000  # guess: a JSON record up to this size is shown whole for a match within it
FOLDED_FROM = 1800  # guess: below this, folding and thinning save less than they cost the reader
LEAST_SAVING = 0.1  # guess: to save a smaller share of an output is not worth a marker
FOR_REVIEW = 12_000  # guess: a diff is read for every line that it changes
FOR_OVERVIEW = 1500  # fitted: the extremes, rare states and totals of a table fit; more rows would still be a sample
FOR_LONG_FAILURE = 8000  # fitted: a failed run's selection grows with its log, up to this
BYTES_A_KEPT_TOKEN = 100  # fitted: and at this rate


class Limit(NamedTuple):
    whole: int  # an output up to this size passes unchanged
    tidied: int  # up to this size, every record is kept
    selected: int  # the most that is kept when records have to be chosen


# A wrong selection costs the reader a turn and a second reading, so it pays only when it halves the size.
_USUAL = Limit(TRIGGER, 6000, 2500)
LISTERS = "ls", "tree"  # programs that list all there is, where others list what was asked for
FOR_SHAPE = Limit(TRIGGER, TRIGGER, TRIGGER)  # guess: a listing that the host truncated is only a sample anyway
_NO_PIPE = Limit(TRIGGER, CEILING, 6000)  # the agent can't narrow a tool's result, and often needs every record
_NO_WAY_BACK = Limit(TRIGGER, CEILING, CEILING)
_BESIDE_A_READ = Limit(TRIGGER, 12_000, 6000)  # guess: room for a file and a run
_SEARCH = Limit(TRIGGER, 6000, 4000)  # guess: any match may be the one that is wanted
_NARROWED = Limit(8000, CEILING, 6000)  # guess: past this, `head` was a guard against a flood and not a choice
_ASKED_FOR = Limit(CEILING, 6000, 4000)  # guess: a file too large to send is read again in parts


def limit_for(call: Call, goal: str, budget: int | None, has_route: bool = True, syntax: str = "lines") -> Limit:
    """The size limits for one output.

    A budget replaces all three limits. With a goal, even a file or a narrowed output gets the usual limits.
    """
    if budget:
        room = min(budget, CEILING)
        return Limit(room, room, room)
    is_document = syntax in ("source", "prose")
    if not goal and call.purpose in ("read", "edit", "message"):
        return _ASKED_FOR._replace(tidied=CEILING) if syntax == "json" else _ASKED_FOR
    if not goal and is_document and not call.command:
        return _ASKED_FOR
    if not goal and (call.narrowed or call.programs == ("cat",)):
        return _NARROWED
    if not has_route:
        return _NO_WAY_BACK
    if not call.is_shell or (syntax == "json" and not call.command):
        return _NO_PIPE
    if not goal and (call.reads or is_document):
        return _BESIDE_A_READ
    return _SEARCH if call.purpose == "search" else _USUAL
