"""What plain rules can tell of a candidate: that it announces a failure, is routine, or is deep in a stack trace."""

import re
from typing import NamedTuple

import numpy as np

from extractor.kinds.log.features import Seen, last_marked, next_marked
from extractor.kinds.log.survey import Candidates, Floats, Indexes, Mask

_MANY, _CROWD, _NEAR = 8, 20, 4  # guess: passing tests, failed lines, and lines of source that stay
_EXCERPT = re.compile(rb"(?:> *)?\d+ *\||\d+ [-+] ")  # source code beside its line number
_NUMBERED_FRAME = re.compile(rb"\d+: +(?:0x|\S*::|<)")
_PLACE_FIRST = re.compile(rb"[\w./-]+:\d+(?:: (?!note)| +error )")
_UNABLE = re.compile(rb"Can't |Cannot |Could not |Couldn't |Unable to ")  # the cause of a failure just below
_ARROW = re.compile(rb"--> ")  # the place of the diagnostic above


class Roles(NamedTuple):
    alarming: Mask
    routine: Mask  # a tool's stock advice, or one of many passing tests, progress reports or source listings
    place: Mask  # it names a file and a line
    inner: Mask  # it goes on from a line above
    heading: Indexes  # the row that it is indented under, or its own
    goes_on: Mask  # it is indented or opens as the line above does, as in a list
    frame: Mask  # it is part of a stack trace
    closing: Floats  # how likely a person who reads up from the end is to stop at it
    depth: Indexes  # about how many lines of its sort say more, such as frames or source nearer the fault
    unit: Indexes  # the first row of the lines that make no sense apart


def roles(seen: Seen, candidates: Candidates, aside: Floats, known: Mask) -> Roles:
    """`known` marks the rows that `routine_lines` has found, where every line was read."""
    in_frame, unit, frame_depth = _python_frames(seen)
    raised = np.append(False, in_frame[:-1]) & ~seen.has("indented", "blank")
    passing, listed = _passing(seen, candidates), _listed(seen)
    place, indented = seen.has("line number") & seen.has("extension"), seen.has("indented")
    numbered = seen.initials - ord("0") < 10
    frame = seen.has("at") | _matching(seen, indented & numbered, _NUMBERED_FRAME)
    alarming = _alarming(seen) | _diagnostic(seen, place, numbered)
    alarming |= _matching(seen, seen.has("unable cue") & np.append(alarming[1:], False), _UNABLE)
    excerpt = _matching(seen, numbered & (alarming | seen.has("bar")), _EXCERPT)
    alarming &= ~(passing | in_frame | frame & indented | excerpt) & (listed == 0)
    alarming = (alarming | raised) & (aside < 1) & ~known
    progress = seen.has("first progress", "first running") & (candidates.repeats[1] > 4)
    crowded = np.count_nonzero(seen.has("pointer")) > _CROWD
    advice = seen.has("advice") & seen.has("first error")
    routine = (passing | progress | advice | (listed > _NEAR) & crowded) & ~alarming & ~in_frame | known | (aside >= 1)
    closing = _closing(seen, place, routine | (aside > 0))
    depth = np.where(in_frame, frame_depth, np.where(listed > _NEAR, 4 * listed, _repetition(frame, candidates)))
    if np.count_nonzero(excerpt) > 4 * _CROWD:
        depth[excerpt | indented & (seen.initials == ord("|"))] = 20
    inner, heading = seen.has("indented", "blank", "quoted") | excerpt, last_marked(~indented | seen.has("blank"))
    heads = np.array(seen.bodies, "S4")
    goes_on = indented | np.append(False, heads[1:] == heads[:-1]) & ~numbered
    return Roles(alarming, routine, place, inner, heading, goes_on, frame | in_frame, closing, depth, unit)


def _diagnostic(seen: Seen, place: Mask, numbered: Mask) -> Mask:
    """Failures that are known by the place given with them, more than by a word of alarm."""
    above_arrow = np.append(_matching(seen, place & (seen.initials == ord("-")), _ARROW)[1:], False)
    found: Mask = above_arrow & ~seen.has("first hint", "advice", "indented")
    worded = place & seen.has("expected") | numbered & seen.has("indented") & seen.has("error")
    found |= _matching(seen, worded, _PLACE_FIRST)
    return found & ~seen.has("warning")


def _matching(seen: Seen, among: Mask, pattern: re.Pattern[bytes]) -> Mask:
    found = np.zeros_like(among)
    found[[row for row in among.nonzero()[0].tolist() if pattern.match(seen.bodies[row])]] = True
    return found


def _alarming(seen: Seen) -> Mask:
    alarming = seen.has("shouted", "flagged", "first error", "first fail", "first fatal")
    alarming |= seen.has("headline cue") & seen.has("error", "fail", "raised")
    alarming |= seen.has("severe cue") & seen.has("fatal", "outage")
    alarming |= seen.has("first exception") & ~seen.has("traceback")
    alarming &= ~seen.has("harmless cue") | seen.has("shouted") & ~seen.has("zero") | seen.has("flagged")
    advice = seen.has("advice") & ~seen.has("fail", "raised") & np.append(False, alarming[:-1])
    quoted = seen.has("quoted")
    return np.where(quoted, np.append(True, ~quoted[:-1]), alarming & ~advice)


def _passing(seen: Seen, candidates: Candidates) -> Mask:
    usual_end = seen.has("passed", "skipped") & (candidates.repeats[3] > 4) & ~seen.has("shouted", "headline cue")
    passing: Mask = seen.has("ticked", "first passed") | usual_end
    return passing if np.count_nonzero(passing) > _MANY else np.zeros_like(passing)


def _python_frames(seen: Seen) -> tuple[Mask, Indexes, Indexes]:
    """A frame is a "File" line, its source and a line of carets. The first frame and the last ones say most."""
    rows, outer = np.arange(len(seen.bodies)), ~seen.has("indented")
    opener = seen.has("file") & ~outer
    if not opener.any():
        return opener, rows, rows
    start, frames = last_marked(opener | outer), opener.cumsum()
    inside = opener[start] & (rows - start < 3)
    later = frames - frames[last_marked(outer)] > 1
    return inside, np.where(inside, start, rows), 3 * (frames[next_marked(outer)] - frames) * later


def _listed(seen: Seen) -> Indexes:
    """pytest lists a function down to the line that failed, marked ">". Lines count up from 1 there."""
    stop = next_marked(~seen.has("indented", "blank"))
    return np.where(seen.has("pointer")[stop], stop + 1 - np.arange(len(stop)), 0)


def _repetition(frame: Mask, candidates: Candidates) -> Indexes:
    """The number of a frame in its trace, and for other lines a measure of how many end alike."""
    alike = np.minimum(candidates.repeats[3].astype(np.intp) // 2, 12)
    return np.where(frame, np.arange(len(frame)) - last_marked(~frame), alike)


def _closing(seen: Seen, place: Mask, dull: Mask) -> Floats:
    interest = np.where(seen.has("error", "fail", "raised") | place, 1, 0.1)
    interest[dull | seen.has("advice", "blank", "at", "harmless cue")] = 0
    return np.asarray(interest * np.exp(interest[::-1].cumsum()[::-1] / -12), np.float32)
