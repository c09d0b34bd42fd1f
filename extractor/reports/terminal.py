"""The figures of `stats` and `stats --replay` as plain text."""

import time
from collections.abc import Callable

from extractor.reports import Json
from extractor.reports.tables import Table, breakdown, money, price_note, share, table

_MOST_ROWS = 12  # limit: of a table
_WIDEST = 70  # limit: characters of a name
_NOTHING = """Nothing is recorded yet. Each output that goes through extractor is recorded. To start:

  extractor run -- COMMAND    reduce the output of one command
  extractor setup AGENT       reduce the tool output of a coding agent
  extractor stats --replay    see what would have been saved in your past sessions

If you expected figures, check that EXTRACTOR_STORE is the same here as where extractor ran."""
_TERMS = """A cut is each time that a reduced output was handed out. A replay is the same result sent again.
Tokens are estimates, unless billed. `extractor report` shows what was kept and cut.
"""
_FORECAST_LIMITS = """Tokens are estimates. Each request is priced by its own model, or by EXTRACTOR_PRICES.
This can't tell what the agent would have expanded or run again."""
_PLACES = {
    "new_tool_output": "tool output, new",
    "resent_tool_output": "tool output, sent again",
    "history": "history: earlier words and tool calls",
    "tool_definitions": "tool definitions",
    "rest": "the rest: system prompt and new words",
    "unrecorded": "system prompt and tools that transcripts omit",
}


def savings(summary: Json) -> str:
    """What `stats` prints."""
    if summary["since"] is None:
        return _NOTHING
    dollars = summary["dollars"]
    received = summary["received"]
    since = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary["since"]))

    def row(label: str, name: str, sign: int = 1) -> list[str]:
        tokens = sign * summary[name]
        return [label, f"{tokens:,}", share(tokens, received), money(sign * dollars[name])]

    totals: Table = [
        ("Estimated", "tokens", "share", "dollars"),
        ("tool output received", f"{received:,}", "", ""),
        row("saved the first time, after markers", "first_saved"),
        row(f"given back by expansions ({summary['expansions']:,})", "expanded", -1),
        (f"model calls ({summary['model']['calls']:,})", "", "", money(-dollars["model"])),
        row("net", "net_saved"),
        (
            "saved again in replays, not in the net",
            f"{summary['replayed_saved']:,}",
            "",
            money(dollars["replayed_saved"]),
        ),
    ]
    footer = _TERMS + _printable(price_note(summary))
    heading = f"Outputs since {since}: {summary['outputs']:,}, of which {summary['reduced']:,} reduced"
    return _page(heading, [totals, _billed(summary["billed"]), *breakdown(summary)], footer)


def forecast(summary: Json) -> str:
    """What `stats --replay` prints."""
    sent = summary["input"]
    dollars = summary["dollars"]
    received = summary["received"]
    places: Table = [("Where the input goes", "tokens", "share")]
    for name, tokens in summary["tokens"].items():
        if tokens:
            places.append((_PLACES[name], f"{tokens:,}", share(tokens, sent["before"])))

    def row(label: str, before: float, after: float, written: Callable[[float], str] = "{:,}".format) -> list[str]:
        return [label, written(before), written(after), share(before - after, before)]

    saved: Table = [
        ("What would be saved", "before", "after", "saved"),
        row("tool output, counted once", received, received - summary["first_saved"]),
        row("all input", sent["before"], sent["after"]),
        row("cost of input, with caching", dollars["before"], dollars["after"], money),
    ]
    tables = [
        places,
        saved,
        table("Tokens by tool", summary["by_tool"], "outputs", "reduced", "received", "first_saved"),
        table("Would pass unchanged", summary["unchanged"], "outputs", "tokens"),
    ]
    heading = f"Requests replayed: {summary['requests']:,}"
    if summary["inferred_requests"]:
        heading += f", of which {summary['inferred_requests']:,} inferred from later ones"
    return _page(heading, tables, _FORECAST_LIMITS)


def _billed(billed: Json) -> Table:
    def row(label: str, name: str, dollars: str = "") -> list[str]:
        return [label, f"{billed[name]:,}", share(billed[name], billed["input"]), dollars]

    rows: Table = [(f"Billed through the proxy ({billed['requests']:,} requests)", "tokens", "share", "dollars")]
    if billed["requests"]:
        rows += [
            row("input", "input", money(billed["dollars"])),
            row("read from the cache (hit rate)", "read"),
            row("written to the cache", "written"),
            ("replies", f"{billed['reply']:,}", "", ""),
            row("input saved, less expansions", "saved", money(billed["saved_dollars"])),
            ("that saving, as a share of the input's cost", "", share(billed["saved_dollars"], billed["dollars"]), ""),
        ]
    if billed["without_usage"]:
        rows.append((f"responses that gave no usage ({billed['without_usage']:,})", "", "", ""))
    return rows


def _page(heading: str, tables: list[Table], footer: str) -> str:
    texts = [_aligned(rows) for rows in tables if len(rows) > 1]
    return "\n\n".join([heading, *texts, footer])


def _aligned(rows: Table) -> str:
    """The table as lines: names on the left, indented under the title, and figures on the right."""
    heading, *body = rows
    shown = [heading]
    for name, *figures in body[:_MOST_ROWS]:
        shown.append(["  " + _printable(name[:_WIDEST]), *figures])
    name_width, *widths = [max(map(len, column)) for column in zip(*shown, strict=True)]
    lines = []
    for name, *figures in shown:
        cells = [name.ljust(name_width), *map(str.rjust, figures, widths)]
        lines.append("  ".join(cells).rstrip())
    if len(body) > _MOST_ROWS:
        lines.append(f"  and {len(body) - _MOST_ROWS:,} more; --json has them all")
    return "\n".join(lines)


def _printable(text: str) -> str:
    """Names and reasons come from outside, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
