"""Adds up the ledger. A saving counts once; what its replays save is kept apart and never enters the net figure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from extractor.prices import Usage
from extractor.reports import Json, rounded
from extractor.reports.billing import billed, usual_prices
from extractor.reports.showings import Showing, showings_of
from extractor.store.ledger import Event

_NO_NAME = "(unnamed)"


@dataclass
class Account:
    """Counts and estimated tokens, for everything or for one tool, writer or filter."""

    outputs: int = 0
    reduced: int = 0
    received: int = 0
    first_saved: int = 0
    filter_gain: int = 0  # the part of `first_saved` that the built-in writer would not have saved
    replays: int = 0
    replayed_saved: int = 0
    expansions: int = 0
    expanded: int = 0
    cuts: int = 0
    cuts_expanded: int = 0
    reruns: int = 0
    possible_reruns: int = 0

    def add(self, showing: Showing) -> None:
        event = showing.event
        saved = event.before - event.after
        self.expansions += showing.expansions
        self.expanded += showing.expanded
        if event.action == "replayed" or event.writer == "pruned":  # what is pruned was already in the prompt cache
            self.replays += 1
            self.replayed_saved += saved
        elif event.action in ("reduced", "unchanged"):
            self.outputs += 1
            self.reduced += event.action == "reduced"
            self.received += event.before
            self.first_saved += saved
            self.filter_gain += event.filter_gain
        if showing.is_cut:
            self.cuts += 1
            self.cuts_expanded += showing.expanded > 0
            self.reruns += showing.rerun
            self.possible_reruns += showing.possible_rerun

    def fields(self) -> Json:
        return vars(self) | {"net_saved": self.first_saved - self.expanded}


Accounts = defaultdict[str, Account]


def summarise(events: Iterable[Event]) -> Json:
    """What `stats --json` prints."""
    events = list(events)
    by_action: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_action[event.action].append(event)
    showings = showings_of(events)
    total = Account()
    tools: Accounts = defaultdict(Account)
    writers: Accounts = defaultdict(Account)
    for showing in showings:
        total.add(showing)
        event = showing.event
        for tool, writer, saved in event.shares:  # a request's replays are one event
            share = Showing(Event("replayed", saved))
            tools[tool or _NO_NAME].add(share)
            writers[writer].add(share)
        if not event.shares:
            tools[_tool_name(event)].add(showing)
        if event.writer:
            writers[event.writer].add(showing)

    model = _model(by_action["model"])
    priced_as, prices = usual_prices(by_action["billed"])
    worth = Usage(written=1).dollars(prices)  # of a new token, which is written to the prompt cache
    dollars = {
        "price": prices.input,
        "first_saved": worth * total.first_saved,
        "expanded": worth * total.expanded,
        "model": model["dollars"],
        "net_saved": worth * (total.first_saved - total.expanded) - model["dollars"],
        "replayed_saved": Usage(read=total.replayed_saved).dollars(prices),
    }
    return {
        "estimated": True,
        "since": events[0].time if events else None,
        **total.fields(),
        "dollars": rounded(dollars),
        "priced_as": priced_as,
        "billed": billed(by_action["billed"], showings),
        "model": model,
        "by_tool": _ranked(tools),
        "by_writer": _ranked(writers),
        "by_filter": _payoffs(filter_label, showings, by_action["model"], worth),
        "filters_by_tool": _payoffs(_tool_name, showings, by_action["model"], worth),
        "unchanged": _reasons(by_action["unchanged"]),
        "remarks": _reasons(event for event in by_action["reduced"] if event.reason),
    }


def filter_label(event: Event) -> str:
    """Such as `shipped: cargo-test`. Filters that have no name, as per-output ones, go by their tool's."""
    return f"{event.filter_kind}: {event.filter_name or _tool_name(event)}"


def _tool_name(event: Event) -> str:
    return event.tool or _NO_NAME


def _payoffs(name_of: Callable[[Event], str], showings: list[Showing], calls: list[Event], worth: float) -> Json:
    """For each name, what its filters gained and cost. The largest gain or loss comes first."""
    accounts: Accounts = defaultdict(Account)
    spent: defaultdict[str, float] = defaultdict(float)
    for showing in showings:
        if showing.event.filter_kind:
            accounts[name_of(showing.event)].add(showing)
    for call in calls:
        if call.filter_kind:
            spent[name_of(call)] += call.dollars
    payoffs = {}
    for name in accounts | spent:  # a call that brought no filter has a cost and no showing
        account = accounts[name]
        # The agent might have expanded the built-in result too. As that can't be known, the filter bears it all.
        net = worth * (account.filter_gain - account.expanded) - spent[name]
        payoffs[name] = account.fields() | rounded({"model_dollars": spent[name], "net_dollars": net})
    return dict(sorted(payoffs.items(), key=lambda item: -abs(item[1]["net_dollars"])))


def _model(calls: list[Event]) -> Json:
    paid = [call for call in calls if call.before]  # the others only record a failure
    failures = Counter(call.reason for call in calls if call.reason)
    return {
        "calls": len(paid),
        "prompt_tokens": sum(call.before for call in paid),
        "reply_tokens": sum(call.after for call in paid),
        "dollars": round(sum(call.dollars for call in paid), 6),
        "failures": dict(failures.most_common()),
    }


def _ranked(accounts: Accounts) -> Json:
    """Each account's fields, the one that received the most tokens first."""
    order = sorted(accounts, key=lambda name: -accounts[name].received)
    return {name: accounts[name].fields() for name in order}


def _reasons(events: Iterable[Event]) -> Json:
    """The outputs and tokens for each reason, most tokens first."""
    outputs: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    for event in events:
        reason = event.reason.partition(": ")[0] or "no reason was recorded"  # the rest is about one case
        outputs[reason] += 1
        tokens[reason] += event.before
    return {reason: {"outputs": outputs[reason], "tokens": size} for reason, size in tokens.most_common()}
