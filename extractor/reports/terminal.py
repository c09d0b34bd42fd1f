"""The figures of `stats` and `stats --replay` as plain text."""

import time
from collections.abc import Sequence

from extractor.reports import Json

Row = Sequence[str | int]

_ROWS, _WIDEST = 12, 70  # limits: rows of a table, and characters of a name
_COLUMNS = {
    "outputs": "outputs",
    "reduced": "reduced",
    "received": "received",
    "first_saved": "first time",
    "expanded": "expanded",
    "net_saved": "net",
    "replayed_saved": "replayed",
}
_HARM = {"cuts_expanded": "expanded", "reruns": "run again", "possible_reruns": "again, perhaps after an edit"}
_PLACES = {
    "new_tool_output": "tool output, new",
    "resent_tool_output": "tool output, sent again",
    "history": "history: earlier words and tool calls",
    "tool_definitions": "tool definitions",
    "rest": "the rest: system prompt and new words",
    "unrecorded": "system prompt and tools that transcripts omit",
}


def savings(summary: Json) -> str:
    if summary["since"] is None:
        return "Nothing is recorded yet. `extractor stats --replay` shows what would be saved."
    dollars, model, received = summary["dollars"], summary["model"], summary["received"]
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary["since"]))

    def row(label: str, name: str, sign: int = 1) -> Row:
        return label, sign * summary[name], _share(sign * summary[name], received), _money(sign * dollars[name])

    totals: list[Row] = [
        ("Estimated", "tokens", "share", "dollars"),
        ("tool output received", received, "", ""),
        row("saved the first time, after markers", "first_saved"),
        row(f"expansions ({summary['expansions']:,})", "expanded", -1),
        (f"model calls ({model['calls']:,})", "", "", _money(-model["dollars"])),
        row("net", "net_saved"),
        ("apart: saved again in replays", summary["replayed_saved"], "", _money(dollars["replayed_saved"])),
    ]
    return _joined(
        f"Outputs since {since}: {summary['outputs']:,}, of which {summary['reduced']:,} reduced",
        _table(totals),
        _billed(summary["billed"]),
        _harm(summary["by_tool"]),
        _accounts("By tool", summary["by_tool"], list(_COLUMNS)),
        _accounts("By writer", summary["by_writer"], list(_COLUMNS)[1:]),
        _reasons("Passed unchanged", summary["unchanged"]),
        _reasons("Reduced, with a remark", summary["remarks"]),
        _table([("Filters not learned", "times"), *model["failures"].items()]),
        _pricing(dollars["price"]),
    )


def forecast(summary: Json) -> str:
    total, received, dollars = summary["input"], summary["received"], summary["dollars"]
    places = [(_PLACES[name], size, _share(size, total["before"])) for name, size in summary["tokens"].items()]
    cost, lower = dollars["before"], dollars["after"]

    def row(label: str, before: int, after: int) -> Row:
        return label, before, after, _share(before - after, before)

    saved: list[Row] = [
        ("What would be saved", "before", "after", "saved"),
        row("tool output, counted once", received, received - summary["first_saved"]),
        row("all input", total["before"], total["after"]),
        ("cost of input, with caching", _money(cost), _money(lower), _share(cost - lower, cost)),
    ]
    tools = {name: account for name, account in summary["by_tool"].items() if account["outputs"]}
    return _joined(
        f"Requests replayed: {summary['requests']:,}"
        + f", of which {summary['inferred_requests']:,} inferred from later ones" * bool(summary["inferred_requests"]),
        _table([("Where the input goes", "tokens", "share"), *places[: None if places[-1][1] else -1]]),
        _table(saved),
        _accounts("By tool", tools, list(_COLUMNS)[:4]),
        _reasons("Would pass unchanged", summary["unchanged"]),
        _pricing(dollars["price"]) + "\nA replay can't tell what the agent would have expanded or run again.",
    )


def _billed(billed: Json) -> str:
    total, dollars, saved, spared = (billed[name] for name in ("input", "dollars", "saved", "saved_dollars"))
    rows: list[Row] = [
        (f"Billed for {billed['requests']:,} requests through the proxy", "tokens", "share", "dollars", "share"),
        ("input", total, "", _money(dollars), ""),
        ("read from the cache (hit rate)", billed["read"], _share(billed["read"], total), "", ""),
        ("written to the cache", billed["written"], _share(billed["written"], total), "", ""),
        ("replies", billed["reply"], "", "", ""),
        ("input saved, less expansions", saved, _share(saved, total), _money(spared), _share(spared, dollars)),
    ]
    missing = f"Responses that gave no usage: {billed['without_usage']:,}" * bool(billed["without_usage"])
    return "\n".join(filter(None, [_table(rows) * bool(billed["requests"]), missing]))


def _harm(tools: Json) -> str:
    """The tools whose cuts were most often followed by something come first."""
    rows: list[Row] = [("What followed a cut", "cuts", *_HARM.values())]
    for name, account in sorted(tools.items(), key=lambda item: -sum(map(item[1].get, _HARM))):
        if cuts := account["cuts"]:
            rows.append((name, cuts, *(f"{account[sign]:,} ({account[sign] / cuts:.0%})" for sign in _HARM)))
    return _table(rows)


def _accounts(title: str, accounts: Json, columns: list[str]) -> str:
    rows = [(name, *(account[column] for column in columns)) for name, account in accounts.items()]
    return _table([(title, *(_COLUMNS[column] for column in columns)), *rows])


def _reasons(title: str, reasons: Json) -> str:
    return _table([(title, "outputs", "tokens"), *((name, *sizes.values()) for name, sizes in reasons.items())])


def _pricing(price: float) -> str:
    return f"Tokens are estimates, unless billed. Uncached input is priced at ${price:g} a million (EXTRACTOR_PRICES)."


def _table(rows: Sequence[Row]) -> str:
    """The first row is the heading; with no other, there is no table."""
    cells = [[f"{cell:,}" if isinstance(cell, int) else _printable(cell) for cell in row] for row in rows[: _ROWS + 1]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines: list[str] = []
    for label, *figures in cells:
        aligned = [figure.rjust(width) for figure, width in zip(figures, widths[1:], strict=True)]
        lines.append("  ".join([("  " * bool(lines) + label).ljust(widths[0] + 2), *aligned]).rstrip())
    if len(rows) > len(cells):
        lines.append(f"  and {len(rows) - len(cells):,} more; --json has them all")
    return "\n".join(lines) if len(rows) > 1 else ""


def _printable(text: str) -> str:
    """Names and reasons come from outside, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text[:_WIDEST])


def _share(part: float, whole: float) -> str:
    """Rounded down, so that nearly all never reads as all."""
    return f"{1000 * part // whole / 10:.1f}%" if whole else ""


def _money(dollars: float) -> str:
    return f"{'-' * (dollars < 0)}${abs(dollars):,.{4 if 0 < abs(dollars) < 1 else 2}f}"


def _joined(first: str, *sections: str) -> str:
    return "\n\n".join([first, *filter(None, sections)])
