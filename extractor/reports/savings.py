"""Adds up the ledger. A saving counts once; what its replays save is kept apart and never enters the net figure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from extractor.prices import Usage, pricing
from extractor.reports import Json
from extractor.reports.billing import billed
from extractor.reports.cuts import Cut, Cuts
from extractor.store.ledger import Event

_NO_NAME = "(unnamed)"


class Account:
    """Estimated tokens, for everything or for one tool or writer."""

    def __init__(self) -> None:
        self.outputs = self.reduced = self.received = self.first_saved = 0
        self.replays = self.replayed_saved = self.expansions = self.expanded = 0
        self.cuts = self.cuts_expanded = self.reruns = self.possible_reruns = 0

    def add(self, event: Event) -> None:
        if event.action == "expanded":
            self.expansions += event.after > 0  # older stores hold searches that found nothing
            self.expanded += event.after
        elif event.action == "replayed" or event.writer == "pruned":  # what is pruned was already in the prompt cache
            self.replays += 1
            self.replayed_saved += event.before - event.after
        elif event.action in ("reduced", "unchanged"):
            self.outputs += 1
            self.reduced += event.action == "reduced"
            self.received += event.before
            self.first_saved += event.before - event.after

    def add_cut(self, cut: Cut) -> None:
        self.cuts += 1
        self.cuts_expanded += cut.expanded > 0
        self.reruns += cut.rerun
        self.possible_reruns += cut.possible_rerun

    def fields(self) -> Json:
        return vars(self) | {"net_saved": self.first_saved - self.expanded}


def summarise(events: Iterable[Event]) -> Json:
    """What `stats --json` prints."""
    total, cuts, since = Account(), Cuts(), None
    tools: defaultdict[str, Account] = defaultdict(Account)
    writers: defaultdict[str, Account] = defaultdict(Account)
    apart: defaultdict[str, list[Event]] = defaultdict(list)
    for event in events:
        since = since or event.time
        if event.action in ("model", "billed", "unchanged"):
            apart[event.action].append(event)
        if event.action in ("model", "billed"):
            continue
        cut = cuts.add(event)
        total.add(event)
        for share in _shares(event):
            source = cut.event if cut else share  # an expansion is charged to the tool and the writer that cut
            tools[source.tool or _NO_NAME].add(share)
            if event.action != "unchanged":
                writers[source.writer or _NO_NAME].add(share)
    for cut in cuts:
        for account in total, tools[cut.event.tool or _NO_NAME], writers[cut.event.writer]:
            account.add_cut(cut)
    model = _model(apart["model"])
    return {
        "estimated": True,
        "since": since,
        **total.fields(),
        "dollars": _dollars(total, model["dollars"]),
        "billed": billed(apart["billed"], cuts),
        "model": model,
        "by_tool": _ranked(tools),
        "by_writer": _ranked(writers),
        "unchanged": _reasons(apart["unchanged"]),
        "remarks": _reasons([cut.event for cut in cuts if cut.event.action == "reduced" and cut.event.reason]),
    }


def _shares(event: Event) -> list[Event]:
    """A request's replays are one event, which lists what each tool and writer saved."""
    if not event.shares:
        return [event]
    return [Event("replayed", saved, 0, tool, writer) for tool, writer, saved in event.shares]


def _model(calls: list[Event]) -> Json:
    return {
        "calls": sum(bool(call.before) for call in calls),
        "prompt_tokens": sum(call.before for call in calls),
        "reply_tokens": sum(call.after for call in calls),
        "dollars": round(sum(call.dollars for call in calls), 6),
        "failures": dict(Counter(call.reason for call in calls if call.reason).most_common()),
    }


def _dollars(total: Account, spent: float) -> Json:
    """New text is written to the prompt cache, and text sent again is read from it."""
    prices = pricing()
    first, expanded = (Usage(written=tokens).dollars(prices) for tokens in (total.first_saved, total.expanded))
    amounts = {
        "first_saved": first,
        "expanded": expanded,
        "model": spent,
        "net_saved": first - expanded - spent,
        "replayed_saved": Usage(read=total.replayed_saved).dollars(prices),
    }
    return {"price": prices.input} | {name: round(amount, 6) for name, amount in amounts.items()}


def _ranked(accounts: Mapping[str, Account]) -> Json:
    order = sorted(accounts, key=lambda name: (-accounts[name].received - accounts[name].replayed_saved, name))
    return {name: accounts[name].fields() for name in order}


def _reasons(events: list[Event]) -> Json:
    """Most tokens first. What follows a colon is the detail of one case."""
    outputs: Counter[str] = Counter()
    tokens: Counter[str] = Counter()
    for event in events:
        reason = event.reason.partition(": ")[0] or "no reason was recorded"
        outputs[reason] += 1
        tokens[reason] += event.before
    return {reason: {"outputs": outputs[reason], "tokens": size} for reason, size in tokens.most_common()}
