"""Outputs that pass unchanged before any writer is loaded."""

from extractor.core.limits import CEILING, LARGEST_OUTPUT, TOO_LARGE, TRIGGER, limit_for
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.markers.grammar import is_reduced

EXPANSION = "the result of an expand call"
BINARY_REACH = 8192  # limit, in bytes
_MOST_EMPTY_LINES = 10 << 20  # limit


def why_untouchable(data: bytes, options: Options) -> str:
    """Why nothing at all may be cut, not even a repeat; or "" if something may."""
    if options.call.exempt:
        return "EXTRACTOR_OFF is set"
    if options.call.purpose == "expand":
        return EXPANSION
    if len(data) > LARGEST_OUTPUT:
        return TOO_LARGE
    if b"\0" in data[:BINARY_REACH]:
        return "binary data or UTF-16: there is a NUL byte in the first 8 KB"
    if b"\n" not in data and b"\r" in data.rstrip() and estimate(data) <= CEILING:
        return "its lines end in CR alone, and only LF ends a line"
    if len(data) > _MOST_EMPTY_LINES and data.count(b"\n") > max(_MOST_EMPTY_LINES, len(data) // 4):
        return "over ten million nearly empty lines, whose index would take many times their size"
    return "already reduced" if is_reduced(data) else ""


def why_small_enough(data: bytes, options: Options) -> str:
    """Why an output of this size needs no writer; or "" if it needs one."""
    goal = options.goal or options.program or ""  # a filter asks for less than the whole, as a goal does
    whole = limit_for(options.call, goal, options.budget).whole
    if options.trigger is not None:  # it replaces the usual trigger, but not the room that a read or a budget gives
        is_usual = whole == TRIGGER and not options.budget
        whole = options.trigger if is_usual else max(options.trigger, whole)
    if estimate(data[: 6 * whole]) > whole or estimate(data) > whole:  # the first is quick, and mostly decides
        return ""
    if whole == options.budget:
        return "within the budget"
    return f"under the trigger of {whole} tokens" if whole in (TRIGGER, options.trigger) else "the agent asked for it"
