"""Adds up the ledger. A saving counts once; what its replays save is kept apart and never enters the net figure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter
from typing import Any

from extractor.prices import Usage
from extractor.reports import Json, rounded
from extractor.reports.billing import billed, usual_prices
from extractor.reports.showings import Showing, showings_of
from extractor.store.ledger import Event


def account_of(showings: Sequence[Showing]) -> Json:
    """Their counts and estimated tokens."""
    firsts = []
    replays = []
    for showing in showings:
        event = showing.event
        if event.action == "replayed" or event.writer == "pruned":  # what is pruned was already in the prompt cache
            replays.append(event)
        elif event.action in ("reduced", "unchanged"):
            firsts.append(event)
    expanded = _sum("expanded", showings)
    first_saved = _saved(firsts)
    return {
        "outputs": len(firsts),
        "reduced": sum(event.action == "reduced" for event in firsts),
        "received": _sum("before", firsts),
        "first_saved": first_saved,
        "filter_gain": _sum("filter_gain", firsts),
        "replays": len(replays),
        "replayed_saved": _saved(replays),
        "expansions": _sum("expansions", showings),
        "expanded": expanded,
        "net_saved": first_saved - expanded,
        "cuts": _sum("is_cut", showings),
        "cuts_expanded": sum(showing.is_cut for showing in showings if showing.expanded),
        "reruns": _sum("rerun", showings),
        "possible_reruns": _sum("possible_rerun", showings),
    }


def summarise(events: Iterable[Event]) -> Json:
    """What `stats --json` prints."""
    events = list(events)
    by_action: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_action[event.action].append(event)
    showings = showings_of(events)
    written = [showing for showing in showings if showing.event.writer]
    calls = list(map(Showing, by_action["model"]))  # so that their cost goes to a filter, even one that failed
    filtered = [showing for showing in showings + calls if showing.event.filter_kind]
    total = account_of(showings)

    model = _model(by_action["model"])
    priced_as, prices = usual_prices(by_action["billed"])
    worth = Usage(written=1).dollars(prices)  # of a new token, which is written to the prompt cache
    dollars = {
        "price": prices.input,
        "first_saved": worth * total["first_saved"],
        "expanded": worth * total["expanded"],
        "model": model["dollars"],
        "net_saved": worth * total["net_saved"] - model["dollars"],
        "replayed_saved": Usage(read=total["replayed_saved"]).dollars(prices),
    }
    payoff_of = partial(_payoff_of, worth)
    return {
        "estimated": True,
        "since": events[0].time if events else None,
        **total,
        "dollars": rounded(dollars),
        "priced_as": priced_as,
        "billed": billed(by_action["billed"], showings),
        "model": model,
        "by_tool": _split(showings, _tool_name),
        "by_writer": _split(written, attrgetter("writer")),
        "by_filter": _split(filtered, filter_label, payoff_of),
        "filters_by_tool": _split(filtered, _tool_name, payoff_of),
        "unchanged": _reasons(by_action["unchanged"]),
        "remarks": _reasons(event for event in by_action["reduced"] if event.reason),
    }


def filter_label(event: Event) -> str:
    """Such as `shipped: cargo-test`. Filters that have no name, as per-output ones, go by their tool's."""
    return f"{event.filter_kind}: {event.filter_name or _tool_name(event)}"


def _tool_name(event: Event) -> str:
    return event.tool or "(unnamed)"


def _split(showings: list[Showing], name_of: Callable[[Event], str], add_up: Callable[..., Json] = account_of) -> Json:
    """An account for each name, the one that received the most tokens first."""
    groups = defaultdict(list)
    for showing in showings:
        groups[name_of(showing.event)].append(showing)
    accounts = [(name, add_up(group)) for name, group in groups.items()]
    return dict(sorted(accounts, key=lambda pair: -pair[1]["received"]))


def _payoff_of(worth: float, showings: list[Showing]) -> Json:
    """The account of a filter's results and model calls, with the dollars that it gained over the built-in writer."""
    account = account_of(showings)
    spent = _sum("event.dollars", showings)
    # The agent might have expanded the built-in result too. As that can't be known, the filter bears it all.
    net = worth * (account["filter_gain"] - account["expanded"]) - spent
    return account | rounded({"model_dollars": spent, "net_dollars": net})


def _model(calls: list[Event]) -> Json:
    paid = [call for call in calls if call.before]  # the others only record a failure
    failures = Counter(call.reason for call in calls if call.reason)
    return {
        "calls": len(paid),
        "prompt_tokens": _sum("before", paid),
        "reply_tokens": _sum("after", paid),
        "dollars": _sum("dollars", paid),
        "failures": dict(failures.most_common()),
    }


def _reasons(events: Iterable[Event]) -> Json:
    """The outputs and tokens for each reason, most tokens first."""
    outputs: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    for event in events:
        reason = event.reason.partition(": ")[0] or "no reason was recorded"  # the rest is about one case
        outputs[reason] += 1
        tokens[reason] += event.before
    return {reason: {"outputs": outputs[reason], "tokens": size} for reason, size in tokens.most_common()}


def _saved(events: list[Event]) -> Any:
    return _sum("before", events) - _sum("after", events)


def _sum(field: str, items: Iterable[object]) -> Any:
    """The total of an attribute. Dollars are rounded to six decimals."""
    return round(sum(map(attrgetter(field), items)), 6)
