"""The recorded conversations with a model set: the calls that the gateway makes, and whether they pay."""

from hashlib import sha256
from pathlib import Path

from benchmarks.corpus import Case, print_header, print_row, read_cases, scratch_store, tokens
from benchmarks.filters.model import Model, paid_calls
from benchmarks.replay import Body, replay_all, summarise
from extractor import Reducer
from extractor.core.limits import TRIGGER
from extractor.filters.spending import Prices


def conversations(model: Model, data: Path) -> None:
    cases, prices = read_cases(data, "conversations"), Prices.configured()
    names = list(dict.fromkeys(case["set"] for case in cases))
    columns = [_figures(model, [case for case in cases if case["set"] == name], prices) for name in names]
    rates = f"dollars a million tokens: prompt {prices.prompt}, reply {prices.reply}, agent's input {prices.agent}"
    print_header(f"Conversations, one store for each set ({rates})", "", *names)
    for figure in columns[0]:
        print_row(figure, *(column[figure] for column in columns))


def _figures(model: Model, cases: list[Case], prices: Prices) -> dict[str, object]:
    def reduce(body: Body) -> Body:
        model.case = "conversation-" + sha256(ascii(body["messages"][-1]).encode()).hexdigest()[:10]
        reduced = reducer.reduce_request(body)
        reducer.models("").wait()  # a replay has no pauses in which a filter could be learned
        return reduced

    before = len(model.unanswered)
    with scratch_store() as store:
        (builtin,) = replay_all(cases, Reducer(store).reduce_request).values()
    with scratch_store() as store:
        reducer = Reducer(store, model.name)
        (ours,) = replay_all(cases, reduce).values()
        calls = paid_calls(reducer)
    outputs = [message["content"] for case in cases for message in case["messages"] if message["role"] == "tool"]
    unanswered, spent = len(model.unanswered) - before, sum(call.dollars for call in calls)
    bills = ours["bill_raw"], builtin["bill_sent"], ours["bill_sent"]
    raw_bill, builtin_bill, our_bill = (bill * prices.agent / 1e6 for bill in bills)
    return {
        "Outputs over the trigger": sum(tokens(output) > TRIGGER for output in outputs),
        "Model calls, repairs included": len(calls) + unanswered,
        "Of those, with no recorded reply": unanswered,
        "Input bill, unreduced": f"${raw_bill:.3f}",
        "Input bill, built-in writer": f"${builtin_bill:.3f}",
        "Input bill, model set": f"${our_bill:.3f}",
        "Model cost": f"${spent:.3f}",
        "Net saving": f"${raw_bill - our_bill - spent:.3f}",
        "Net saving over the built-in writer": f"${builtin_bill - our_bill - spent:.3f}",
        **{
            f"{figure} (built-in)": f"{summarise(ours)[figure]} ({summarise(builtin)[figure]})"
            for figure in ("output_saved", "needed_kept", "verdicts_kept", "rewrites")
        },
    }
