"""Has a model write a filter: one request and at most one repair, each paid for and recorded."""

import time
from contextlib import suppress
from typing import NamedTuple

from extractor import pins, pipeline
from extractor.core.options import Options
from extractor.core.output import Output
from extractor.core.proposal import Proposal, WriterFailed
from extractor.core.tokens import estimate
from extractor.errors import StoreError
from extractor.filters import blank, evidence, program, prompt, providers
from extractor.filters.baseline import Baseline, tokens
from extractor.filters.spending import Allowance, Prices
from extractor.store import Store, ledger

_MOST_KEPT = 0.9
_MOST_TIMES, _ALWAYS_ALLOWED = 3, 1500  # with no goal: times the built-in writer's tokens, and tokens


class Written(NamedTuple):
    proposal: Proposal
    omits: str  # the evidence that its filter may go on leaving out
    is_blank: bool


class Author(NamedTuple):
    model: str
    store: Store
    prices: Prices

    def write(self, output: Output, ask: Options, kind: str, seconds: float) -> Written:
        proposal = self._accepted(
            output, ask, kind, prompt.build([pipeline.judge(output.data, ask)]), time.monotonic() + seconds
        )
        omits, is_blank = evidence.omissions(output, ask, kind, proposal), blank.is_blank(output, ask, proposal)
        if is_blank:
            proposal = blank.doubted(output, ask, proposal)
        return Written(evidence.with_strongest(output, kind, proposal, omits), omits, is_blank)

    def _accepted(self, output: Output, ask: Options, kind: str, request: str, deadline: float) -> Proposal:
        reply = self._complete([request], deadline)
        try:
            return _attempt(output, ask, kind, reply)
        except WriterFailed as failure:
            first = str(failure)
        if time.monotonic() >= deadline:
            raise WriterFailed(first)
        try:
            reply = self._complete([request, reply, prompt.repair(first)], deadline)
        except WriterFailed as failure:
            raise WriterFailed(f"{first}; then {failure}") from None
        return _attempt(output, ask, kind, reply)

    def _complete(self, turns: list[str], deadline: float) -> str:
        sent = estimate("".join(turns).encode())
        try:
            reply = providers.complete(self.model, turns, deadline)
        except providers.TimedOut:
            self._pay(sent, 0)
            raise
        text = reply.text.encode(errors="replace")
        self._pay(*reply.tokens or (sent, estimate(text)))
        if reply.fault or not text.strip():
            raise WriterFailed(reply.fault or "the model's reply was empty")
        return text.decode()

    def _pay(self, sent: int, received: int) -> None:
        cost = self.prices.cost(sent, received)
        ledger.record(self.store, ledger.Event("model", sent, received, writer=self.model, dollars=cost / 1e6))
        with suppress(StoreError):  # the filter is paid for either way
            Allowance(self.store).charge(cost)


def _attempt(output: Output, ask: Options, kind: str, reply: str) -> Proposal:
    """The proposal of a model's reply. Raises WriterFailed with the words that `prompt.repair` passes on."""
    proposal = program.write(output, ask._replace(program=reply))
    kept = len(proposal.rewritten or b"") + sum(end - start for start, end in proposal.spans)
    if kept > _MOST_KEPT * len(output.text):
        raise WriterFailed("the filter kept nearly everything")
    if not ask.goal and proposal.rewritten is None:
        baseline, size = Baseline.of(output, ask), tokens(output, proposal.spans)
        most = max(_MOST_TIMES * baseline.size(), _ALWAYS_ALLOWED, ask.budget or 0)
        if baseline.proposal.spans and size > most:
            trimmed = pins.held(pipeline.judge(output.data, ask._replace(budget=int(most))), proposal)
            assert isinstance(trimmed, Proposal)
            proposal = trimmed._replace(reason=f"the filter kept too much: {size:,} tokens were trimmed to {most:,}")
        proposal, _ = baseline.hold(proposal, kind)
    return proposal._replace(writer="model")
