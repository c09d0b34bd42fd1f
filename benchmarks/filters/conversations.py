"""The recorded conversations with a model set: the calls that the gateway makes, and whether they pay."""

from pathlib import Path

from benchmarks.corpus import Case, print_header, print_row, read_cases, scratch_store
from benchmarks.filters.model import Model, paid_calls
from benchmarks.replay import Body, replay_all, summarise
from extractor import Reducer
from extractor.prices import model_prices, pricing


def conversations(model: Model, data: Path) -> None:
    cases = read_cases(data, "conversations")
    names = list(dict.fromkeys(case["set"] for case in cases))
    columns = [_figures(model, [case for case in cases if case["set"] == name]) for name in names]
    rates = "dollars a million tokens: prompt {}, reply {}, agent's input {}".format(*model_prices(), pricing().input)
    print_header(f"Conversations, one store for each set ({rates})", "", *names)
    for figure in columns[0]:
        print_row(figure, *(column[figure] for column in columns))


def _figures(model: Model, cases: list[Case]) -> dict[str, object]:
    def reduce(body: Body) -> Body:
        reduced = reducer.reduce_request(body)
        reducer.filters("").wait()  # a replay has no pauses in which a filter could be learned
        return reduced

    model.case, before = "", len(model.unanswered)
    with scratch_store() as store:
        (builtin,) = replay_all(cases, Reducer(store, "").reduce_request).values()
    with scratch_store() as store:
        reducer = Reducer(store, model.name)
        (ours,) = replay_all(cases, reduce).values()
        calls = paid_calls(reducer)
    unanswered, spent = len(model.unanswered) - before, sum(call.dollars for call in calls)
    bills = ours["bill_raw"], *(totals["bill_sent"] + totals["bill_misses"] for totals in (builtin, ours))
    raw_bill, builtin_bill, our_bill = (bill * pricing().input / 1e6 for bill in bills)
    return {
        "Model calls, repairs included": len(calls) + unanswered,
        "Of those, with no recorded reply, and not priced": unanswered,
        "Input bill, unreduced": f"${raw_bill:.3f}",
        "Model cost": f"${spent:.3f}",
        "net_saved, no model": f"{1 - builtin_bill / raw_bill:.3f}",
        "net_saved, model set, its cost included": f"{1 - (our_bill + spent) / raw_bill:.3f}",
        **{
            f"{figure} (no model)": f"{summarise(ours)[figure]} ({summarise(builtin)[figure]})"
            for figure in ("output_saved", "needed_kept", "verdicts_kept", "rewrites")
        },
    }
