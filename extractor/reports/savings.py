"""Adds up the ledger. A saving counts once; what its replays save is kept apart and never enters the net figure."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from extractor.prices import CACHE_READ, CACHE_WRITE
from extractor.store.ledger import Event

Json = dict[str, Any]

NO_NAME = "(unnamed)"


class Account:
    """Estimated tokens, for everything or for one tool or writer."""

    def __init__(self) -> None:
        self.outputs = self.reduced = self.received = self.first_saved = 0
        self.replays = self.replayed_saved = self.expansions = self.expanded = 0

    def add(self, event: Event) -> None:
        if event.action == "expanded":
            self.expansions += 1
            self.expanded += event.after
        elif event.action == "replayed" or event.writer == "pruned":  # what is pruned was already in the prompt cache
            self.replays += 1
            self.replayed_saved += event.before - event.after
        else:
            self.outputs += 1
            self.reduced += event.action == "reduced"
            self.received += event.before
            self.first_saved += event.before - event.after

    def fields(self) -> Json:
        return vars(self) | {"net_saved": self.first_saved - self.expanded}


def summarise(events: Iterable[Event], price: float) -> Json:
    """What `stats --json` prints. `price` is the agent's, in dollars a million input tokens."""
    total = Account()
    tools: defaultdict[str, Account] = defaultdict(Account)
    writers: defaultdict[str, Account] = defaultdict(Account)
    sources: dict[str, Event] = {}  # by handle: an expansion is charged to the tool and the writer that cut it
    calls, unchanged, remarks, since = [], [], [], None
    for event in events:
        since = since or event.time
        if event.action == "model":
            calls.append(event)
            continue
        if event.writer and event.handle:
            sources[event.handle] = event
        total.add(event)
        for share in _shares(event):
            source = sources.get(share.handle, share)
            tools[source.tool or NO_NAME].add(share)
            if event.action != "unchanged":
                writers[source.writer or NO_NAME].add(share)
        if event.action == "unchanged":
            unchanged.append(event)
        elif event.action == "reduced" and event.reason:
            remarks.append(event)
    model = _model(calls)
    return {
        "estimated": True,
        "since": since,
        **total.fields(),
        "dollars": _dollars(total, model["dollars"], price),
        "model": model,
        "by_tool": _ranked(tools),
        "by_writer": _ranked(writers),
        "unchanged": _reasons(unchanged),
        "remarks": _reasons(remarks),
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


def _dollars(total: Account, spent: float, price: float) -> Json:
    """New text is written to the prompt cache, and text sent again is read from it."""
    first, expanded = (tokens * CACHE_WRITE * price / 1e6 for tokens in (total.first_saved, total.expanded))
    amounts = {
        "first_saved": first,
        "expanded": expanded,
        "model": spent,
        "net_saved": first - expanded - spent,
        "replayed_saved": total.replayed_saved * CACHE_READ * price / 1e6,
    }
    return {"price": price} | {name: round(amount, 6) for name, amount in amounts.items()}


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
