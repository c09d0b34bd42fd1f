"""The one order of preference. A node's priority says what each of its tokens is worth; from 1 up it is worth keeping.

Some nodes have a reason to stay: a failure, a rare or extreme value, a match of the goal. Their records come with them.
The others fill in the picture: the ends, the outline, and a few examples of each template.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from extractor.core.job import Job
from extractor.core.outcome import failed_tests
from extractor.engine import fields, roles
from extractor.engine.arrays import Floats, Mask, first_of_each, mixed, ordinals, sizes_of
from extractor.engine.network import Reading, reading_of
from extractor.engine.readers.json import Json
from extractor.engine.readers.lines import Lines
from extractor.engine.readers.log import LongRun
from extractor.engine.records import Records

# The priority of the best node for each reason.
_WANTED, _HINTED = 300, 60  # guess: a match of the goal, and of the conversation's words
_FAILURE, _END, _RARE, _OUTLINE, _EXTREME, _OWN_PLACE = 40, 40, 30, 25, 28, 20  # guess
_NEAR_AN_END = 3  # guess
_FURTHER_FAILURE = 8  # guess: another failure with the same message
STRONG = 7  # guess: a node with a reason of this priority is never just detail
_EVIDENCE = 250_000  # fitted: what all of a failed run's evidence is worth
_FAILURES = 50_000  # fitted: and all its distinct failures
_ODDITY = 750  # fitted: and the one unusual line in a monotonous stretch
_BIAS = 0.45  # fitted: from 0 to 1, how far the network weighs the distinct failures
_AROUND = 0.05, 0.1, 1, 0.15, 0.1, 0.05  # fitted: for the lines from two above a failure to three below
_BEFORE = 0.05, 0.1, 0.1, 0.2, 0  # guess: for the events before a failed one
_MOST_LISTED = 200  # guess: headings that differ only in numbers, and are still each worth showing
_CHRONIC = 100  # guess: so many lines of one template say no more than a few
_BESIDE = 0.08, 0.12, 0, 0.12, 0.08  # guess: for the lines around a failure
_LONG = 400_000  # fitted: bytes of a run whose evidence has its full worth
_DOUBT = 0.155  # guess: the trust in the network if the output does not say that it failed
_RECORD = 120  # guess: tokens; a larger record gets less of the priority of a node in it
_SMALL_BLOCK = 84  # guess: tokens of a record that is known only by its indentation, and still is not divided
_FOREIGN = 0.2  # guess: the priority that is left to others' code


def priorities(job: Job, records: Records, matches: Floats, is_routine: Mask) -> Floats:
    """The priority of each node. `matches` says from 0 to 1 how well each matches the reader's words."""
    if isinstance(records, LongRun):
        return np.maximum(_of_long_run(job, records), matches * _EVIDENCE / 50)
    if job.is_document and not matches.any():
        return _picture(job, records, is_routine)
    is_foreign = roles.is_foreign(records) & (job.syntax != "json")
    reasons = np.maximum(failures(job, records), notable(records)) * ~is_routine
    if job.outcome.failed:
        reasons = np.maximum(reasons, _own_places(records, is_foreign | is_routine))
    priority = np.maximum(with_their_records(records, reasons, _RECORD / 2), _picture(job, records, is_routine))
    priority[is_foreign & (reasons < _FURTHER_FAILURE)] *= _FOREIGN
    if isinstance(records, Lines) and _may_have_failed(job, records):
        priority += _evidence(job, records, reading_of(job.output))
    priority[is_routine] = 0
    wanted = _wanted(job, records, matches)
    return whole(records, np.maximum(priority, with_their_records(records, wanted)), is_routine & (matches < 0.7))


def _may_have_failed(job: Job, records: Lines) -> bool:
    """Whether the output is a failed run or, with no command to go by, may be one."""
    is_unknown = not job.options.call.command and not job.outcome.passed
    return job.syntax == "lines" and (job.outcome.failed or is_unknown) and bool(records.says_failure.any())


def whole(records: Records, priority: Floats, is_routine: Mask) -> Floats:
    """A small record stays or goes as one, and any record that is shown keeps its name."""
    best = records.gathered(priority, np.maximum)
    priority = np.maximum(priority, of_small_records(records, best))
    names, named = records.names
    priority[names] = np.maximum(priority[names], best[named])
    return priority * ~is_routine


def of_small_records(records: Records, priority: Floats) -> Floats:
    """For each node, the highest priority of the small records that it is in, or 0."""
    largest = np.where(records.is_entry, _RECORD, _SMALL_BLOCK)
    is_small = (records.size <= largest) & (records.size > records.tokens)
    if not is_small.any():
        return np.zeros_like(priority)
    return records.inherited(priority * is_small, np.maximum)


def _wanted(job: Job, records: Records, matches: Floats) -> Floats:
    """The priority of the matches. The more there are, the less each says, so that they don't crowd out the rest."""
    if job.is_document:
        return matches * (_WANTED if job.options.goal else _HINTED)
    share = float((matches * records.size.clip(max=3 * _RECORD)).sum()) / job.limit.selected
    return matches * (_WANTED if job.options.goal else _HINTED) / (1 + min(10 * share, 5 if job.options.goal else 10))


def with_their_records(records: Records, priority: Floats, reach: float = _RECORD) -> Floats:
    """The priority, of which each node also gets a part from the records that it is in.

    The part is smaller for a record of more than twice `reach` tokens.
    """
    if not priority.any():
        return priority
    closeness = np.minimum(0.5, reach / records.size)
    to_own_body = priority * 0.15 * (records.size <= 25 * _RECORD)
    offered = np.maximum(records.gathered(priority, np.maximum) * closeness, to_own_body)
    return np.asarray(np.maximum(priority, records.inherited(offered, np.maximum)), np.float32)


def failures(job: Job, records: Records) -> Floats:
    """The first report of each message comes first, then the other places that have it."""
    priority = np.zeros(len(records), np.float32)
    nodes = np.flatnonzero(records.says_failure)
    if not len(nodes):
        return priority
    copies = ordinals(records.template[nodes])
    messages = copies
    if isinstance(records, Lines):  # lines that end alike, or open and are punctuated alike, have much the same cause
        forms = first_of_each(mixed(records.opening[nodes], records.punctuation[nodes]))
        messages = np.maximum(ordinals(first_of_each(records.ending[nodes])), ordinals(forms).clip(max=2))
    further = _FURTHER_FAILURE / (1 + copies / (4 if job.syntax == "lines" else 30))
    priority[nodes] = np.maximum(_FAILURE / (1 + messages), further)
    if isinstance(records, Lines) and job.outcome.failed:
        tests = records.line.searchsorted(failed_tests(records.output))
        priority[tests] = np.maximum(priority[tests], 2 * _FURTHER_FAILURE)
    if not job.outcome.failed:  # it may be a list of things that only mention failure
        priority /= 1 + len(nodes) / 100
    return np.maximum(priority, _explanations(records, priority))


def _explanations(records: Records, priority: Floats) -> Floats:
    """The priority that a failure gives to the first place named under it, and to the lines or events beside it."""
    result = np.zeros(len(records), np.float32)
    places = np.flatnonzero(records.is_place & (records.parent >= 0))
    firsts = places[ordinals(records.parent[places]) == 0]
    result[firsts] = 0.9 * priority[records.parent[firsts]]
    if isinstance(records, Lines) and not records.is_entry.any():
        result = np.maximum(result, np.convolve(priority * (priority > _FURTHER_FAILURE), _BESIDE)[2:-2])
    if isinstance(records, Json) and len(records) > 1 and not records.has_key[1]:
        events = np.flatnonzero(records.depth == 1)
        failed = records.gathered(priority, np.maximum)[events]
        result[events] = np.convolve(failed, _BEFORE)[len(_BEFORE) - 1 :].clip(max=_FURTHER_FAILURE)
    return result


def _own_places(records: Records, is_passed_over: Mask) -> Floats:
    """The priority of each distinct place that a failed run names in the user's own code."""
    priority = np.zeros(len(records), np.float32)
    nodes = np.flatnonzero(records.is_place & ~is_passed_over)
    priority[nodes] = _OWN_PLACE / (1 + ordinals(records.template[nodes]) / 4) / (1 + len(nodes) / 50)
    return priority


def notable(records: Records) -> Floats:
    """The priority of nodes with a rare or an extreme value, or of a rare form."""
    rarity = np.maximum(fields.rarity(records), _rare_forms(records))
    return np.asarray(np.maximum(_RARE * rarity, _EXTREME * fields.extremes(records)), np.float32)


def _rare_forms(records: Records) -> Floats:
    """A line that is punctuated or worded unlike its like, or a member that few of the objects at one place have."""
    scores = np.zeros(len(records), np.float32)
    if isinstance(records, Json):
        nodes = np.flatnonzero(fields.is_rare_member(records))
        scores[nodes] = 1 / (1 + ordinals(records.template[nodes]) / 4) / (1 + len(nodes) / 100)
    elif isinstance(records, Lines) and records.cells:
        nodes, strengths = fields.rare_among(first_of_each(records.punctuation), np.zeros(len(records), np.intp))
        scores[nodes] = strengths
        openings = first_of_each(records.opening)
        nodes, strengths = fields.rare_among(first_of_each(mixed(records.template, openings)), openings)
        scores[nodes] = np.maximum(scores[nodes], strengths)
    return scores


def _picture(job: Job, records: Records, is_routine: Mask) -> Floats:
    """The ends and the outline. Each further node of a template counts for less, unless there are few."""
    room = job.limit.selected
    order = records.level.clip(max=255).astype(np.uint8).argsort(kind="stable")
    freshness = _freshness(records)
    before = np.empty(len(records), np.float32)
    takes_room = (freshness > 0.3) & ~is_routine & ~records.is_context
    tokens = records.tokens.clip(max=2 * _RECORD)  # a long string is cut to its share of the room
    before[order] = np.cumsum((tokens * takes_room)[order])
    priority = (0.5 + _OUTLINE / (1 + 20 * before / room)) * freshness
    priority[records.level > records.level.min() + 1] *= 0.7
    names, named = records.names
    priority[names[records.size[named] > _RECORD]] = STRONG  # an outline of large records lists them all
    if isinstance(records, Json):
        priority[records.is_container & (records.children > 0) & ~(records.has_key & records.is_entry)] = 0
        return np.asarray(priority, np.float32)
    if job.syntax == "diff" or job.is_document:  # its ends are like any other part
        return np.asarray(priority, np.float32)
    from_start = (records.tokens * ~is_routine).cumsum()
    from_ends = np.minimum(from_start, from_start[-1] - from_start)
    if job.outcome.failed:  # the start is then only set-up
        priority /= 3
        from_ends = from_start[-1] - from_start
    near_an_end = _NEAR_AN_END * (from_ends < room / 8) * ((freshness > 0.15) | (job.syntax == "table"))
    near_an_end = np.maximum(near_an_end, _END / (1 + from_ends / 25) ** 2)
    return np.asarray(np.maximum(priority, near_an_end), np.float32)


def _freshness(records: Records) -> Floats:
    """1 for the first node of a template, and less for each further one. The last, and a few between, count too."""
    before = ordinals(records.template)
    count = sizes_of(records.template)
    after = count - 1 - before
    freshness = np.maximum(1 / (1 + before / 1.5), 0.5 / (1 + after))
    is_step = before % (count // 10 + 1) == 0  # these show the course of a series
    freshness[is_step] = np.maximum(freshness[is_step], 0.2)
    is_short = np.bincount(records.template, records.tokens)[records.template] < _RECORD
    freshness[is_short & (count <= 20)] = np.maximum(freshness[is_short & (count <= 20)], 0.6)
    is_top_heading = (records.parent < 0) & (records.size > 2 * records.tokens) & (count <= _MOST_LISTED)
    freshness[is_top_heading] = np.maximum(freshness[is_top_heading], 0.6)
    if isinstance(records, Json):  # a member is as fresh as the record that it is in
        freshness = 1 - records.inherited((1 - freshness) * records.is_entry, np.maximum)
    return freshness.astype(np.float32)


def _evidence(job: Job, records: Lines, reading: Reading) -> Floats:
    """What the network adds. A long line's share goes to its first piece."""
    shares = np.zeros(len(records), np.float32)
    shares[records.line.searchsorted(reading.lines)] = reading.shares
    worth = _EVIDENCE * _weight_of_evidence(job) * shares
    if not job.options.call.command:  # a log that comes with no command is most like those that it was fitted to
        worth *= 3
    elif not job.outcome.is_ci_job:
        worth *= _unless_chronic(records, sizes_of(records.template))
    return np.asarray(worth / records.tokens, np.float32)


def _unless_chronic(records: Records, copies: NDArray[Any]) -> Floats:
    """1 for most lines, and next to 0 for all but the first few of a template that has very many."""
    before = ordinals(records.template) * (copies > _CHRONIC)
    return np.asarray(1 / (1 + before.astype(np.float32) ** 4), np.float32)


def _of_long_run(job: Job, records: LongRun) -> Floats:
    """The network's evidence, the true end, and enough for each distinct failure that none is crowded out."""
    reading = records.reading
    nodes = np.flatnonzero(records.says_failure)
    distinct = np.zeros(len(records), np.float32)
    distinct[nodes] = reading.shares[nodes] ** _BIAS / (1 + ordinals(records.template[nodes])) ** 2
    distinct /= max(float(distinct.sum()), 1e-9)
    around = np.convolve(distinct, _AROUND)[2:-3]
    worth = _EVIDENCE * reading.shares + _FAILURES * around + _ODDITY * reading.candidates.oddness
    if not job.outcome.is_ci_job:
        worth *= _unless_chronic(records, reading.candidates.repeats[0])
    worth[-1] += _FAILURES / 4
    return np.asarray(worth * _weight_of_evidence(job) / records.tokens, np.float32)


def _weight_of_evidence(job: Job) -> float:
    """A short run is worth fewer tokens than a long one. The network points somewhere even if nothing failed."""
    by_size = min(1, 0.05 + len(job.output.text) / _LONG)
    return by_size if job.outcome.failed else by_size * _DOUBT
