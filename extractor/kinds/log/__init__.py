"""Runs: builds, tests, servers, and any output of no other kind.

`news` drops what is routine. If the rest is too much, `survey` finds candidates among all lines, `reading` looks at
those closely, `policy` values them and `packing` chooses.
"""

from collections.abc import Sequence

import numpy as np

from extractor.core.call import Call
from extractor.core.job import Job
from extractor.core.limits import BYTES_A_KEPT_TOKEN, FOR_LONG_FAILURE, limit_for
from extractor.core.output import Output
from extractor.core.proposal import Proposal, Span
from extractor.core.tokens import estimate, estimate_spans
from extractor.kinds import goal
from extractor.kinds.keep import all_of, best_of, cost
from extractor.kinds.log import news, policy, records, series
from extractor.kinds.log.packing import Offer, pack
from extractor.kinds.log.reading import Reading, read
from extractor.kinds.log.survey import Floats, Indexes
from extractor.kinds.sample import common_values, odd_rows
from extractor.kinds.selection import MARKER_TOKENS, WIDTH, clipped
from extractor.kinds.spans import whole_lines
from extractor_verify import merged

NAME = "log"

_BYTES_A_TOKEN = 6  # guess: with more, even folded text is over the limit
_NEEDED = 0.05  # fitted: the worth of a line that completes a report
_MOST_CANDIDATES = 50_000  # limit: lines that are read closely
_MOST_MATCHES = 400  # limit: lines of a goal that are looked at
_MOST_HINTS = 20  # guess: lines that stay for words which single out nothing
_IN_FULL = 3  # guess: of those, the first come with all of their paragraph
_LEAST_PRICE = 1e-8  # guess: what a token must be worth under a budget
_LEAST_WIDTH = 160  # limit: with a quarter more, this is the length up to which `reading` knows a line's tokens


def recognise(output: Output, call: Call) -> bool:
    return True


def narrow(job: Job) -> Proposal | None:
    """The failed tests or the lines that the goal names, and a line for each other failure.

    Plain words single out only a test: in "build it with Poetry" they match a few lines by chance.
    """
    output = job.output
    matches = goal.singled_out(output, job.options.goal)[:_MOST_MATCHES] if job.outcome.failed else []
    lines = [index for index in matches if records.heading_of(output, index) == index]
    if not (lines := lines or records.named_by(output, job.options.goal)):
        return None
    named = [records.record_of(output, index) for index in lines]
    failures = strongest(output) if job.outcome.failed else []
    briefly = [[records.heading_of(output, index) or index, index] for index in [*lines, *failures]]
    return best_of(job, [*named, *briefly], fold=False)


def tidy(job: Job) -> Proposal | None:
    """All that is not routine. A failure's lines are not folded, as they are searched for and compared."""
    output, most = job.output, job.limit.tidied * _BYTES_A_TOKEN
    if not (news.is_read_whole(output) or (most > news.SHORT and news.has_little_news(output, most))):
        return None
    lines = [*news.news_lines(output, job.options.call.command), *odd_rows(output)]
    lines += goal.singled_out(output, job.options.goal)[:_MOST_HINTS] if job.options.goal else []
    if np.diff(output.starts)[lines].sum() > most:
        return None
    return all_of(job, lines, news.note_for(output, lines), fold=not job.outcome.failed)


def select(job: Job) -> Proposal:
    """The lines of most worth that fit `limit.selected`."""
    job = _with_room_for_failure(job)
    output, budget, room = job.output, job.options.budget and job.limit.selected, job.limit.selected
    wanted = goal.wanted(job)[:_MOST_HINTS] if job.options.goal or not job.outcome.verdicts else []
    wanted += odd_rows(output) if budget else _unusual(job)
    reading = read(output, _count(room), policy.favour(output, wanted))
    lines, width = reading.candidates.lines, max(pinned_width(budget), (budget or 1000) * 4 // 5)
    tokens = _tokens(output, reading, width)
    values = policy.values(job, reading, tokens, wanted)
    offer = _with_pinned(output, Offer(lines, values, tokens, len(output), _marker(output)), job.pinned, width)
    main = [*lines[reading.headlines[:3]].tolist(), *job.outcome.verdicts.values()]
    whole = _unclipped(output, [index for index in main if index in offer.lines], (budget or 1000) / 2, width)
    offer.tokens[offer.lines.searchsorted(list(whole))] = list(whole.values())
    if not (chosen := _chosen(job, offer, reading, wanted, width)):  # what was not empty never becomes empty
        return Proposal(_squeezed(output, int(lines[values.argmax()]), room))
    frames, kept = dict(zip(lines.tolist(), lines[reading.roles.unit].tolist(), strict=True)), set(chosen)
    chosen = [index for index in chosen if frames.get(index, index) in kept or index in job.pinned] or chosen
    if (
        not job.outcome.failed
        and (entries := _as_entries(job, offer, chosen, wanted[:_IN_FULL], width))
        and entries.spans
    ):
        return _noted(job, entries)
    spans = [span for index in chosen for span in clipped(output, index, len(output.text) if index in whole else width)]
    return _noted(job, Proposal(merged(spans)))


def _with_room_for_failure(job: Job) -> Job:
    """The job with a higher limit if it is a very long failed run, which has more places that may hold the cause."""
    is_usual = job.limit == limit_for(job.options.call, "", None)  # not a budget, nor a share of a JSON document's room
    if not job.outcome.failed or job.options.goal or not is_usual:
        return job
    room = min(len(job.output.text) // BYTES_A_KEPT_TOKEN, FOR_LONG_FAILURE)
    return job._replace(limit=job.limit._replace(selected=max(room, job.limit.selected)))


def _unusual(job: Job) -> list[int]:
    """Lines that the ranking would miss: odd rows, a failed run's rare values, and the title of what is no run."""
    output, outcome = job.output, job.outcome
    has_columns = outcome.failed and (outcome.verdicts.keys() <= {"exception"} or common_values(output))
    return [*odd_rows(output), *(series.rarest(output) if has_columns else ()), *[0] * (not outcome.verdicts)]


def _as_entries(job: Job, offer: Offer, chosen: list[int], asked: list[int], width: int) -> Proposal | None:
    """The lines asked for and the best of those chosen, each with its whole entry; None if they lack nothing."""
    rates = dict(zip(offer.lines.tolist(), -offer.worth / offer.tokens, strict=True))
    entries = [records.entry_of(job.output, index, asked=True) for index in asked if job.options.goal]
    entries += [records.entry_of(job.output, index) for index in sorted(chosen, key=rates.__getitem__)]
    return None if all(map(set(chosen).issuperset, entries)) else best_of(job, entries, fold=False, width=width)


def _chosen(job: Job, offer: Offer, reading: Reading, wanted: list[int], width: int) -> list[int]:
    """The lines of most worth, then with the headings that they lack and without scraps."""
    output, room = job.output, job.limit.selected
    price = _LEAST_PRICE if job.options.budget else policy.price(output)
    chosen = offer.lines[kept := pack(offer, room, price)].tolist()
    if not job.outcome.failed or job.outcome.summary is None:
        return list(chosen)
    alarms = {*reading.candidates.lines[reading.roles.alarming].tolist(), *job.pinned, *wanted}
    needed, scraps = records.needed_and_scraps(output, chosen, alarms, in_full=not job.options.budget)
    if not scraps and needed.issubset(chosen):
        return list(chosen)
    offer.worth[offer.lines.searchsorted(list(scraps))] = 0
    offer.worth[~kept] = 0
    offer = _with_pinned(output, offer, sorted(needed), width, _NEEDED)
    return list(offer.lines[pack(offer, room, min(price, _LEAST_PRICE))].tolist())


def _noted(job: Job, plain: Proposal) -> Proposal:
    """The proposal with markers that say what they hide, if there is room for that."""
    output = job.output
    if news.is_read_whole(output):
        note = news.note_for(output, whole_lines(output, plain.spans))
    elif "failures" in job.outcome.verdicts and not job.options.budget:
        note = news.note_of_failures(output)
    else:
        return plain
    noted = plain._replace(note=note)
    return noted if not job.options.budget or cost(output, noted) <= job.limit.selected else plain


def pinned_width(budget: int | None) -> int:
    """Where a long verdict line is clipped, in bytes. Under a small budget it leaves room for the others."""
    return min(WIDTH, max(_LEAST_WIDTH, budget or WIDTH))


def candidates_for(job: Job) -> int:
    """How many lines `select` reads closely. Whoever asks for as many shares its reading."""
    return _count(_with_room_for_failure(job).limit.selected)


def strongest(output: Output, count: int = 8, candidates: int = 0) -> list[int]:
    """The lines of the strongest distinct evidence of failure: few, and none for a healthy output."""
    if not output.text or policy.is_healthy(output, reading := read(output, candidates)):
        return []
    return sorted(reading.candidates.lines[reading.headlines[:count]].tolist())


def trim(output: Output, spans: Sequence[Span], budget: int, pinned: Sequence[int]) -> list[Span]:
    """What fits a budget of another writer's spans, with the pinned lines."""
    width = pinned_width(budget)
    if not spans:
        return merged(span for index in pinned for span in clipped(output, index, width))
    starts, ends = np.array(spans, np.int32).T.copy()
    offered = ends.searchsorted(output.starts[:-1], "right") < starts.searchsorted(output.starts[1:])
    reading = read(output, _count(budget), offered * np.float32(30))
    rows = offered[reading.candidates.lines]
    lines = reading.candidates.lines[rows]
    pieces = {index: _pieces(output, index, starts, ends, width) for index in lines.tolist()}
    sizes = [sum(estimate(output.text[low:high]) for low, high in line) + len(line) - 0.9 for line in pieces.values()]
    tokens = np.array(sizes, np.float32)
    # The filter chose every one of these lines, so each is worth something, and earlier ones a little more.
    least = 1e-5 * (tokens + MARKER_TOKENS) * np.linspace(2, 1, len(tokens), dtype=np.float32)
    values = policy.evidence(output, reading, discount=False)[rows] + least
    offer = Offer(lines, values, tokens, len(output), _marker(output))
    offer = _with_pinned(output, offer, pinned, width)
    kept = offer.lines[pack(offer, budget, _LEAST_PRICE)].tolist()
    return merged(span for index in kept for span in pieces.get(index) or clipped(output, index, width))


def _pieces(output: Output, index: int, starts: Indexes, ends: Indexes, width: int) -> list[Span]:
    """What the spans show of one line, clipped if that is all of it."""
    start, end = output.starts[index : index + 2]
    inside = slice(ends.searchsorted(start, "right"), starts.searchsorted(end))
    pieces = list(zip(starts[inside].clip(min=start).tolist(), ends[inside].clip(max=end).tolist(), strict=True))
    return clipped(output, index, width) if pieces == [(start, end)] else pieces


def _squeezed(output: Output, index: int, budget: int) -> list[Span]:
    """As much of one line as fits between two markers, and a few words in any case."""
    start = output.starts.item(index)
    head = output.text[start : min(start + WIDTH, output.starts.item(index + 1))]
    width = (budget - 2 * MARKER_TOKENS) * len(head) / max(estimate(head), 1)
    return clipped(output, index, min(WIDTH, max(20, int(width))))


def _marker(output: Output) -> float:
    """The tokens of a marker. From 100,000 lines on, its line numbers are long enough to matter."""
    return MARKER_TOKENS + 1.5 * max(0, len(str(len(output))) - 5)


def _count(budget: int) -> int:
    """How many candidates are read closely for so many tokens."""
    return min(budget // 4, _MOST_CANDIDATES)


def _unclipped(output: Output, lines: list[int], room: float, width: int) -> dict[int, int]:
    """The tokens of those long lines that fit the room whole. A main error often has its cause in the middle."""
    whole = {}
    for index in dict.fromkeys(lines):
        size = output.starts.item(index + 1) - output.starts.item(index)
        if width < size < 8 * room and (tokens := estimate(output.line(index)) + 1) <= room:
            whole[index] = tokens
            room -= tokens
    return whole


def _tokens(output: Output, reading: Reading, width: int) -> Floats:
    """The tokens of each candidate, clipped to `width`."""
    tokens = reading.tokens.copy()
    unknown = np.isnan(tokens).nonzero()[0]
    tokens[unknown] = _clipped_tokens(output, reading.candidates.lines[unknown], width)
    return tokens


def _clipped_tokens(output: Output, lines: Indexes, width: int) -> Floats:
    text, head, tail = output.text, width * 3 // 4 + 20, width // 4 + 10
    pieces = [
        text[start:end] if end - start <= width * 5 // 4 else text[start : start + head] + text[end - tail : end]
        for start, end in zip(output.starts[lines].tolist(), output.starts[lines + 1].tolist(), strict=True)
    ]
    edges = np.cumsum([0, *map(len, pieces)])
    return np.asarray(estimate_spans(b"".join(pieces), edges[:-1], edges[1:]) + 0.01, np.float32)


def _with_pinned(output: Output, offer: Offer, pinned: Sequence[int], width: int, worth: float = np.inf) -> Offer:
    """The offer with these lines on it, at this worth or more."""
    forced = np.array(pinned, np.intp)
    rows = offer.lines.searchsorted(forced)
    absent = offer.lines.take(rows, mode="clip") != forced
    offer.worth[rows[~absent]] += worth
    if not absent.any():
        return offer
    rows, forced = rows[absent], forced[absent]
    lines, values = np.insert(offer.lines, rows, forced), np.insert(offer.worth, rows, worth)
    tokens = np.insert(offer.tokens, rows, _clipped_tokens(output, forced, width))
    return offer._replace(lines=lines, worth=values, tokens=tokens)
