"""Adds up the ledger. A saving counts once; what its replays save is kept apart and never enters the net figure."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from extractor.prices import Usage, pricing
from extractor.reports import Json
from extractor.reports.billing import billed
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
    showings = showings_of(events)
    calls = [event for event in events if event.action == "model"]
    bills = [event for event in events if event.action == "billed"]
    total = Account()
    tools: Accounts = defaultdict(Account)
    writers: Accounts = defaultdict(Account)
    for showing in showings:
        event = showing.event
        total.add(showing)
        for tool, writer, saved in event.shares:  # a request's replays are one event
            share = Showing(Event("replayed", saved))
            tools[tool or _NO_NAME].add(share)
            writers[writer].add(share)
        if not event.shares:
            tools[_tool_name(event)].add(showing)
            if event.action != "unchanged":
                writers[event.writer or _NO_NAME].add(showing)
    model = _model(calls)
    return {
        "estimated": True,
        "since": events[0].time if events else None,
        **total.fields(),
        "dollars": _dollars(total, model["dollars"]),
        "billed": billed(bills, showings),
        "model": model,
        "by_tool": _ranked(tools),
        "by_writer": _ranked(writers),
        "by_filter": _payoffs(filter_label, showings, calls),
        "filters_by_tool": _payoffs(_tool_name, showings, calls),
        "unchanged": _reasons(event for event in events if event.action == "unchanged"),
        "remarks": _reasons(event for event in events if event.action == "reduced" and event.reason),
    }


def filter_label(event: Event) -> str:
    """Such as `shipped: cargo-test`. Filters that have no name, as per-output ones, go by their tool's."""
    return f"{event.filter_kind}: {event.filter_name or _tool_name(event)}"


def _tool_name(event: Event) -> str:
    return event.tool or _NO_NAME


def _payoffs(name_of: Callable[[Event], str], showings: list[Showing], calls: list[Event]) -> Json:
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
        net = _worth(account.filter_gain - account.expanded) - spent[name]
        payoffs[name] = account.fields() | {"model_dollars": round(spent[name], 6), "net_dollars": round(net, 6)}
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


def _worth(tokens: int) -> float:
    """Dollars for new text, which is written to the prompt cache."""
    return Usage(written=tokens).dollars(pricing())


def _dollars(total: Account, spent: float) -> Json:
    amounts = {
        "price": pricing().input,
        "first_saved": _worth(total.first_saved),
        "expanded": _worth(total.expanded),
        "model": spent,
        "net_saved": _worth(total.first_saved - total.expanded) - spent,
        "replayed_saved": Usage(read=total.replayed_saved).dollars(pricing()),
    }
    return {name: round(amount, 6) for name, amount in amounts.items()}


def _ranked(accounts: Accounts) -> Json:
    """Each account's fields, the one with the most tokens first."""
    order = sorted(accounts, key=lambda name: -accounts[name].received - accounts[name].replayed_saved)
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
