"""The tables that `stats` and the report both show, with their figures written out."""

from collections.abc import Sequence

from extractor.reports import Json

Table = list[Sequence[str]]  # the first row has the title and the columns' headings

# The heading of each field of an account. `_cell` writes a field by its name.
_HEADINGS = {
    "outputs": "outputs",
    "reduced": "reduced",
    "tokens": "tokens",
    "received": "received",
    "first_saved": "saved",
    "expanded": "given back",
    "net_saved": "net",
    "replayed_saved": "in replays",
    "cuts": "cuts",
    "cuts_expanded": "cuts expanded",
    "reruns": "run again",
    "possible_reruns": "again, perhaps after an edit",
    "filter_gain": "beyond built-in",
    "model_dollars": "model cost",
    "net_dollars": "net",
}
_SIGNS = "cuts_expanded", "reruns", "possible_reruns"  # that a cut did harm
_SAVINGS = "first_saved", "expanded", "net_saved", "replayed_saved"
_PAYOFF = "cuts", "filter_gain", "cuts_expanded", "expanded", "model_dollars", "net_dollars"


def breakdown(summary: Json) -> list[Table]:
    """The tables that split the totals. Those with no rows are left out."""
    tools = summary["by_tool"]
    harmed = {name: account for name, account in tools.items() if any(account[sign] for sign in _SIGNS)}
    failures = [(reason, f"{count:,}") for reason, count in summary["model"]["failures"].items()]
    tables: list[Table] = [
        table("Tokens by tool", tools, "outputs", "received", *_SAVINGS),
        table("Tokens by writer", summary["by_writer"], "reduced", *_SAVINGS),
        table("Does each filter pay?", summary["by_filter"], *_PAYOFF),
        table("Do each tool's filters pay?", summary["filters_by_tool"], *_PAYOFF),
        table("Cuts that may have hurt", harmed, "cuts", *_SIGNS),
        table("Passed unchanged", summary["unchanged"], "outputs", "tokens"),
        table("Reduced, with a remark", summary["remarks"], "outputs", "tokens"),
        [("The model gave no filter", "times"), *failures],
    ]
    return [rows for rows in tables if len(rows) > 1]


def table(title: str, accounts: Json, *columns: str) -> Table:
    """A row for each account, with the named fields."""
    rows: Table = [[title, *map(_HEADINGS.__getitem__, columns)]]
    for name, account in accounts.items():
        rows.append([name, *(_cell(account, column) for column in columns)])
    return rows


def _cell(account: Json, column: str) -> str:
    value = account[column]
    if column.endswith("dollars"):
        return money(value)
    if column in _SIGNS and value:
        return f"{value:,} ({value / account['cuts']:.0%})"
    return f"{value:,}"


def price_note(summary: Json) -> str:
    """A sentence that says how the savings were priced."""
    model = f" for {summary['priced_as']}" if summary["priced_as"] else ""
    return f"Uncached input{model} is priced at ${summary['dollars']['price']:g} a million tokens (EXTRACTOR_PRICES)."


def share(part: float, whole: float) -> str:
    """A percentage. It is rounded down, so that nearly all never reads as all."""
    return f"{1000 * part // whole / 10:.1f}%" if whole else ""


def money(dollars: float) -> str:
    sign = "-" if dollars < 0 else ""
    decimals = 4 if 0 < abs(dollars) < 1 else 2
    return f"{sign}${abs(dollars):,.{decimals}f}"
