"""What this process has done since it started: numbers only, never content."""

_COUNTERS = {
    "requests": "Requests received for an upstream.",
    "requests_reduced": "Requests in which a tool result was reduced.",
    "first_saved_tokens": "Estimated tokens saved in outputs seen for the first time.",
    "replayed_saved_tokens": "Estimated tokens saved in history, which a provider mostly bills as cached.",
    "expanded_tokens": "Estimated tokens served by /expand.",
    "reduce_seconds": "Time for which requests waited to be reduced.",
    "reduce_failures": "Requests forwarded unchanged because reducing them failed.",
    "history_retries": "Requests sent again after the provider refused a changed history.",
    "upstream_failures": "Upstreams that could not be reached, or that dropped a response.",
    "requests_refused": "Requests that the proxy itself refused.",
}


class Metrics:
    def __init__(self, observing: bool) -> None:
        self.observing = observing
        self.open_requests = 0
        self.totals: dict[str, float] = dict.fromkeys(_COUNTERS, 0)

    def fields(self) -> dict[str, float]:
        return {"observing": self.observing, "open_requests": self.open_requests, **self.totals}

    def prometheus(self) -> str:
        rows = [(f"{name}_total", "counter", meaning, self.totals[name]) for name, meaning in _COUNTERS.items()]
        rows.append(("open_requests", "gauge", "Requests being relayed now.", self.open_requests))
        rows.append(("observing", "gauge", "1 if savings are measured but not applied.", int(self.observing)))
        return "".join(
            f"# HELP extractor_{name} {meaning}\n# TYPE extractor_{name} {kind}\nextractor_{name} {value}\n"
            for name, kind, meaning, value in rows
        )

    def summary(self) -> str:
        totals = self.totals
        verb = "would have saved" if self.observing else "saved"
        return (
            f"{totals['requests']:,} requests; {verb} about {totals['first_saved_tokens']:,} tokens in new outputs "
            f"and {totals['replayed_saved_tokens']:,} in history, before expansions"
        )
