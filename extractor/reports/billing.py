"""Sums what providers billed for the requests that the proxy relayed, and estimates what the cuts took off that."""

from collections import Counter
from collections.abc import Sequence

from extractor.prices import Pricing, Usage, pricing
from extractor.reports import Json, rounded
from extractor.reports.showings import Showing
from extractor.store.ledger import Event


def usual_prices(bills: Sequence[Event]) -> tuple[str, Pricing]:
    """The model that was billed the most input, and its prices. With no bills, "" and the default prices."""
    tokens: Counter[tuple[str, str]] = Counter()
    for bill in bills:
        if bill.provider:
            tokens[bill.provider, bill.model] += sum(bill.usage)
    provider, model = max(tokens, key=tokens.__getitem__, default=("anthropic", ""))
    return model, pricing(provider, model=model)


def billed(bills: Sequence[Event], showings: Sequence[Showing]) -> Json:
    """The "billed" part of `stats --json`. Only what was cut from these very requests counts as saved."""
    known = [bill for bill in bills if bill.provider]
    # An expansion is sent again about as often as the cut before it, so it takes back its share of the replays too.
    first_saved = sum(bill.saved[0] for bill in known)
    expanded = sum(showing.expanded for showing in showings if showing.event.stretch)
    share_left = 1 - expanded / first_saved if first_saved else 1
    tokens = Counter(Usage()._asdict())
    dollars = saved_dollars = 0.0
    for bill in known:
        usage = Usage(*bill.usage)
        prices = pricing(bill.provider, bill.long_lived, bill.model)
        cost = usage.dollars(prices)
        tokens.update(usage._asdict())
        dollars += cost
        saved_dollars += share_left * _saved(bill, usage).dollars(prices)
        if bill.pruned and usage.read:  # without pruning, all of the request might have come from the cache
            saved_dollars -= cost - Usage(read=sum(usage)).dollars(prices)
    hit_rate = tokens["read"] / (tokens.total() or 1)
    return {
        "requests": len(known),
        "without_usage": len(bills) - len(known),
        "input": tokens.total(),
        **tokens,
        "reply": sum(bill.after for bill in known),
        "saved": round(share_left * sum(sum(bill.saved) for bill in known)),
        **rounded({"hit_rate": hit_rate, "dollars": dollars, "saved_dollars": saved_dollars}),
    }


def _saved(bill: Event, usage: Usage) -> Usage:
    """How the tokens that were cut from a request would have been billed: as the text around them was."""
    first, replayed = bill.saved
    if bill.pruned and usage.read:
        return Usage(read=first + replayed)
    read = replayed if 2 * usage.read > sum(usage) else 0
    new = first + replayed - read
    return Usage(0, read, new) if usage.written else Usage(new, read)
