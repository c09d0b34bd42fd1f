"""Puts the report together as one HTML file.

All outside text goes in as JSON, and the page's script shows it as text nodes. Should either slip, the page's
policy lets no other script run and nothing be fetched.
"""

import base64
import hashlib
import html
import json
import time
from collections.abc import Sequence
from itertools import starmap
from pathlib import Path
from string import Template
from typing import Any

from extractor.reports import Json, outputs, tables
from extractor.reports.savings import account_of, summarise
from extractor.reports.showings import Showing, showings_of
from extractor.store import Store, originals
from extractor.store.ledger import Event

_FILES = Path(__file__).with_name("web")
_SCRIPTS = "common.js", "overview.js", "lines.js", "search.js", "detail.js", "list.js"
_MOST_BARS = 60  # limit
_DAY = 86400
_STEPS = 60, 600, 3600, 6 * 3600, _DAY, 7 * _DAY, 30 * _DAY  # seconds in a bar


def render(store: Store, events: Sequence[Event], handle: str | None = None) -> bytes:
    """The page. With a handle, it holds nothing about any other output. Raises UnknownHandle."""
    showings = showings_of(events)
    cuts = [showing for showing in showings if showing.is_cut and showing.event.handle]
    if handle is not None:
        events = [event for event in events if handle and event.handle == handle]
        cuts = [cut for cut in cuts if cut.event.handle == handle]
        if not cuts:  # such as a run that has not ended
            originals.read(store, handle, "")
            cuts = [Showing(Event("reduced", handle=handle, time=time.time()))]
        showings = cuts
    summary = summarise(events)
    rows, details = outputs.described(store, cuts)
    overview = {
        "handle": handle,
        "summary": summary,
        "tables": tables.breakdown(summary),
        "priceNote": tables.price_note(summary),
        "timeline": _timeline(showings),
        "outputs": rows,
    }
    data = [_embedded("overview", overview)]
    # An element each, so that the browser parses only the one on show.
    data += starmap(_embedded, details.items())
    style = _file("report.css")
    script = "".join(map(_file, _SCRIPTS))
    policy = f"default-src 'none'; base-uri 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}"
    template = Template(_file("report.html"))
    page = template.substitute(policy=policy, style=style, data="\n".join(data), script=script)
    return page.encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape


def _timeline(showings: Sequence[Showing]) -> Json:
    """The accounts of even periods, which start on the local clock's minutes, hours or days."""
    times = [showing.event.time for showing in showings] or [time.time()]
    first, last = min(times), max(times)
    step = next((step for step in _STEPS if last - first < step * _MOST_BARS), _STEPS[-1])
    local_first = first + time.localtime(last).tm_gmtoff
    start = first - local_first % min(step, _DAY)
    periods: list[list[Showing]] = [[] for _ in range(int((last - start) // step) + 1)]
    for showing in showings:
        index = int((showing.event.time - start) // step)
        periods[index].append(showing)
    return {"start": start, "step": step, "periods": list(map(account_of, periods))}


def _embedded(name: str, value: Any) -> str:
    """A script element with the value as JSON. Without a `<`, nothing can end the element or open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    text = text.replace("<", "\\u003c")
    return f'<script type="application/json" id="{html.escape(name)}">{text}</script>'


def _allowed(source: str) -> str:
    """How a content security policy names this script or style."""
    digest = hashlib.sha256(source.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _file(name: str) -> str:
    return (_FILES / name).read_text("utf-8")
