"""Sums what providers billed for the requests that the proxy relayed, and estimates what they would have without us."""

from collections.abc import Sequence

from extractor.prices import Pricing, Usage, pricing
from extractor.reports import Json
from extractor.reports.showings import Showing
from extractor.store.ledger import Event


def billed(bills: Sequence[Event], cuts: Sequence[Showing]) -> Json:
    """The "billed" part of `stats --json`. Only what was cut from these very requests counts as saved."""
    known = [(bill, Usage(*bill.usage)) for bill in bills if bill.provider]
    tariffs = {name: pricing(*name) for name in {(bill.provider, bill.long_lived) for bill, _ in known}}
    priced = [(bill, usage, tariffs[bill.provider, bill.long_lived]) for bill, usage in known]
    total = Usage(*map(sum, zip(*(usage for _, usage in known), strict=True)))
    # An expansion is sent again about as often as the cut before it, so it takes back its share of the replays too.
    first = sum(bill.saved[0] for bill, _ in known)
    left = 1 - sum(cut.expanded for cut in cuts if cut.event.stretch) / first if first else 1
    return {
        "requests": len(known),
        "without_usage": len(bills) - len(known),
        "input": sum(total),
        **total._asdict(),
        "reply": sum(bill.after for bill, _ in known),
        "hit_rate": round(total.read / (sum(total) or 1), 6),
        "dollars": round(sum(usage.dollars(prices) for _, usage, prices in priced), 6),
        "saved": round(left * sum(sum(bill.saved) for bill, _ in known)),
        "saved_dollars": round(sum(left * _saved(*row) - _rewritten(*row) for row in priced), 6),
    }


def _saved(bill: Event, usage: Usage, prices: Pricing) -> float:
    """Dollars. What we cut would have been billed as the text around it was."""
    first, replayed = bill.saved
    read = first + replayed if bill.pruned and usage.read else replayed * (2 * usage.read > sum(usage))
    new = first + replayed - read
    return (Usage(0, read, new) if usage.written else Usage(new, read)).dollars(prices)


def _rewritten(bill: Event, usage: Usage, prices: Pricing) -> float:
    """Dollars that pruning cost at most: without it, all of the request might have come from the cache."""
    return usage.dollars(prices) - Usage(read=sum(usage)).dollars(prices) if bill.pruned and usage.read else 0
