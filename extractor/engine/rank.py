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
from extractor.engine.arrays import Floats, Mask, fading, first_of_each, mixed, ordinals, sizes_of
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
_LARGE_RECORD = 3000  # guess: tokens; a larger record does not come with its heading
_WITH_ITS_HEADING = 0.15  # guess: the part of a heading's priority that goes to what is under it
_SURELY_WANTED = 0.7  # guess: the match from which even a routine node is shown
_MOST_DAMPING, _MOST_HINT_DAMPING = 5, 10  # guess: of many matches of a goal, and of the conversation's words
_FIRST_PLACE = 0.9  # guess: the part of a failure's priority that goes to the first place under it
_FEW = 4  # guess: copies after which a further one is worth half as much
_MANY = 100  # guess: and nodes with one reason, after which each is
_FRESH = 0.3  # guess: the freshness from which a node is likely to be shown
_LISTED, _STEP = 0.6, 0.2  # guess: the freshness of each node of a short list, and of every tenth of a series
_SHORT_LIST = 20  # guess: nodes
_DEEPER = 0.7  # guess: the priority that is left to the inner levels of an outline
_END_REACH = 25  # guess: tokens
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
    priority = with_their_records(records, reasons, _RECORD / 2)
    priority = np.maximum(priority, _picture(job, records, is_routine))
    priority[is_foreign & (reasons < _FURTHER_FAILURE)] *= _FOREIGN
    if isinstance(records, Lines) and _may_have_failed(job, records):
        priority += _evidence(job, records, reading_of(job.output))
    priority[is_routine] = 0
    wanted = with_their_records(records, _wanted(job, records, matches))
    is_dropped = is_routine & (matches < _SURELY_WANTED)
    return whole(records, np.maximum(priority, wanted), is_dropped)


def _may_have_failed(job: Job, records: Lines) -> bool:
    """Whether the output is a failed run or, with no command to go by, may be one."""
    is_unknown = not job.options.call.command and not job.outcome.passed
    if job.syntax != "lines" or not (job.outcome.failed or is_unknown):
        return False
    return bool(records.says_failure.any())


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
    best, most_damping = _HINTED, _MOST_HINT_DAMPING
    if job.options.goal:
        best, most_damping = _WANTED, _MOST_DAMPING
    if job.is_document:
        return matches * best
    tokens = matches * records.size.clip(max=3 * _RECORD)
    tenths_of_room = 10 * float(tokens.sum()) / job.limit.selected
    return matches * best / (1 + min(tenths_of_room, most_damping))


def with_their_records(records: Records, priority: Floats, reach: float = _RECORD) -> Floats:
    """The priorities, raised so that an important node brings the rest of its record with it.

    Each node gets at least a share of the highest priority in any record that holds it. The share is smaller for a
    record of more than twice `reach` tokens.
    """
    if not priority.any():
        return priority
    closeness = np.minimum(0.5, reach / records.size)
    to_own_body = priority * _WITH_ITS_HEADING * (records.size <= _LARGE_RECORD)
    offered = np.maximum(records.gathered(priority, np.maximum) * closeness, to_own_body)
    return np.asarray(np.maximum(priority, records.inherited(offered, np.maximum)), np.float32)


def failures(job: Job, records: Records) -> Floats:
    """The first report of each message comes first, then the other places that have it."""
    priority = records.no_scores()
    nodes = np.flatnonzero(records.says_failure)
    if not len(nodes):
        return priority
    copies = ordinals(records.template[nodes])
    messages = copies
    if isinstance(records, Lines):  # lines that end alike, or open and are punctuated alike, have much the same cause
        forms = first_of_each(mixed(records.opening[nodes], records.punctuation[nodes]))
        endings = first_of_each(records.ending[nodes])
        messages = np.maximum(ordinals(endings), ordinals(forms).clip(max=2))
    half = _FEW if job.syntax == "lines" else 30  # in data, each failed record is wanted
    further = _FURTHER_FAILURE * fading(copies, half)
    priority[nodes] = np.maximum(_FAILURE / (1 + messages), further)
    if isinstance(records, Lines) and job.outcome.failed:
        tests = records.line.searchsorted(failed_tests(records.output))
        priority[tests] = np.maximum(priority[tests], 2 * _FURTHER_FAILURE)
    if not job.outcome.failed:  # it may be a list of things that only mention failure
        priority *= fading(len(nodes), _MANY)
    return np.maximum(priority, _explanations(records, priority))


def _explanations(records: Records, priority: Floats) -> Floats:
    """The priority that a failure gives to the first place named under it, and to the lines or events beside it."""
    result = records.no_scores()
    places = np.flatnonzero(records.is_place & (records.parent >= 0))
    firsts = places[ordinals(records.parent[places]) == 0]
    result[firsts] = _FIRST_PLACE * priority[records.parent[firsts]]
    if isinstance(records, Lines) and not records.is_entry.any():
        first_reports = priority * (priority > _FURTHER_FAILURE)
        beside = np.convolve(first_reports, _BESIDE)[2:-2]
        result = np.maximum(result, beside)
    if isinstance(records, Json) and len(records) > 1 and not records.has_key[1]:
        events = np.flatnonzero(records.depth == 1)
        failed = records.gathered(priority, np.maximum)[events]
        before = np.convolve(failed, _BEFORE)[len(_BEFORE) - 1 :]
        result[events] = before.clip(max=_FURTHER_FAILURE)
    return result


def _own_places(records: Records, is_passed_over: Mask) -> Floats:
    """The priority of each distinct place that a failed run names in the user's own code."""
    priority = records.no_scores()
    nodes = np.flatnonzero(records.is_place & ~is_passed_over)
    copies = ordinals(records.template[nodes])
    priority[nodes] = _OWN_PLACE * fading(copies, _FEW) * fading(len(nodes), _MANY / 2)
    return priority


def notable(records: Records) -> Floats:
    """The priority of nodes with a rare or an extreme value, or of a rare form."""
    rarity = np.maximum(fields.rarity(records), _rare_forms(records))
    return np.asarray(np.maximum(_RARE * rarity, _EXTREME * fields.extremes(records)), np.float32)


def _rare_forms(records: Records) -> Floats:
    """A line that is punctuated or worded unlike its like, or a member that few of the objects at one place have."""
    scores = records.no_scores()
    if isinstance(records, Json):
        nodes = np.flatnonzero(fields.is_rare_member(records))
        copies = ordinals(records.template[nodes])
        scores[nodes] = fading(copies, _FEW) * fading(len(nodes), _MANY)
    elif isinstance(records, Lines) and records.cells:
        one_column = np.zeros(len(records), np.intp)
        nodes, strengths = fields.rare_among(first_of_each(records.punctuation), one_column)
        scores[nodes] = strengths
        openings = first_of_each(records.opening)
        wordings = first_of_each(mixed(records.template, openings))
        nodes, strengths = fields.rare_among(wordings, openings)
        scores[nodes] = np.maximum(scores[nodes], strengths)
    return scores


def _picture(job: Job, records: Records, is_routine: Mask) -> Floats:
    """The ends and the outline. Each further node of a template counts for less, unless there are few."""
    room = job.limit.selected
    order = records.level.clip(max=255).astype(np.uint8).argsort(kind="stable")
    freshness = _freshness(records)
    before = np.empty(len(records), np.float32)
    takes_room = (freshness > _FRESH) & ~is_routine & ~records.is_context
    tokens = records.tokens.clip(max=2 * _RECORD)  # a long string is cut to its share of the room
    before[order] = np.cumsum((tokens * takes_room)[order])
    priority = (0.5 + _OUTLINE / (1 + 20 * before / room)) * freshness
    priority[records.level > records.level.min() + 1] *= _DEEPER
    names, named = records.names
    priority[names[records.size[named] > _RECORD]] = STRONG  # an outline of large records lists them all
    if isinstance(records, Json):
        is_named_by_key = records.has_key & records.is_entry
        priority[(records.children > 0) & ~is_named_by_key] = 0  # it is shown for what is in it, or not at all
        return np.asarray(priority, np.float32)
    if job.syntax == "diff" or job.is_document:  # its ends are like any other part
        return np.asarray(priority, np.float32)
    from_start = (records.tokens * ~is_routine).cumsum()
    from_ends = np.minimum(from_start, from_start[-1] - from_start)
    if job.outcome.failed:  # the start is then only set-up
        priority /= 3
        from_ends = from_start[-1] - from_start
    is_telling = (freshness > _FRESH / 2) | (job.syntax == "table")
    near_an_end = _NEAR_AN_END * (is_telling & (from_ends < room / 8))
    near_an_end = np.maximum(near_an_end, _END * fading(from_ends, _END_REACH) ** 2)
    return np.asarray(np.maximum(priority, near_an_end), np.float32)


def _freshness(records: Records) -> Floats:
    """1 for the first node of a template, and less for each further one. The last, and a few between, count too."""
    before = ordinals(records.template)
    count = sizes_of(records.template)
    after = count - 1 - before
    freshness = np.maximum(fading(before, 1.5), fading(after) / 2)
    is_step = before % (count // 10 + 1) == 0  # these show the course of a series
    freshness = np.maximum(freshness, _STEP * is_step)
    template_tokens = np.bincount(records.template, records.tokens)[records.template]
    is_short_list = (template_tokens < _RECORD) & (count <= _SHORT_LIST)
    is_top_heading = (records.parent < 0) & (records.size > 2 * records.tokens)
    is_listed = is_short_list | is_top_heading & (count <= _MOST_LISTED)
    freshness = np.maximum(freshness, _LISTED * is_listed)
    if isinstance(records, Json):  # a member is as fresh as the record that it is in
        freshness = 1 - records.inherited((1 - freshness) * records.is_entry, np.maximum)
    return np.asarray(freshness, np.float32)


def _evidence(job: Job, records: Lines, reading: Reading) -> Floats:
    """What the network adds. A long line's share goes to its first piece."""
    shares = records.no_scores()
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
    distinct = records.no_scores()
    copies = ordinals(records.template[nodes])
    distinct[nodes] = reading.shares[nodes] ** _BIAS * fading(copies) ** 2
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
