"""Puts the report together as one HTML file.

All outside text goes in as JSON, and the page's script shows it as text nodes. Should either slip, the page's
policy lets no other script run and nothing be fetched.
"""

import base64
import hashlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from string import Template
from typing import Any

from extractor.reports import Json, outputs
from extractor.reports.cuts import Cut, Cuts
from extractor.reports.savings import Account, summarise
from extractor.store import Store, originals
from extractor.store.ledger import Event

_FILES = Path(__file__).with_name("web")
_MOST_BARS = 60  # limit
_STEPS = 60, 600, 3600, 6 * 3600, 86400, 7 * 86400  # seconds in a bar


def render(store: Store, events: Sequence[Event], handle: str | None = None) -> bytes:
    """With a handle, the page holds nothing about any other output. Raises UnknownHandle."""
    cuts: list[Cut] = Cuts(events)
    if handle is not None:
        events = [event for event in events if handle and event.handle == handle]
        if not any(event.key for event in events):
            originals.read(store, handle, "")
            keys = store.keys(f"result:{handle}:")
            cuts = [Cut(Event("reduced", handle=handle, key=key, time=time.time())) for key in keys]
        cuts = [cut for cut in cuts if cut.event.handle == handle]
    described = list(outputs.described(store, cuts))
    overview = {
        "handle": handle,
        "summary": summarise(events),
        "timeline": _timeline(events),
        "outputs": [entry for entry, _ in described],
    }
    # An element for each output, so that the browser parses only the one on show.
    data = [_embedded("overview", overview), *(_embedded(f"detail-{at}", d) for at, (_, d) in enumerate(described))]
    style, script = _file("report.css"), "".join(_file(f"{name}.js") for name in ("overview", "search", "output"))
    policy = f"default-src 'none'; base-uri 'none'; style-src {_allowed(style)}; script-src {_allowed(script)}"
    page = Template(_file("report.html")).substitute(policy=policy, style=style, data="\n".join(data), script=script)
    return page.encode(errors="backslashreplace")  # a lone surrogate becomes its JSON escape


def _timeline(events: Sequence[Event]) -> Json:
    """Even periods that start on the local clock's minutes, hours or days."""
    times = [event.time for event in events] or [time.time()]
    first, last = min(times), max(times)
    weeks = int((last - first) // (_MOST_BARS * _STEPS[-1])) + 1
    step = next((step for step in _STEPS if last - first < step * _MOST_BARS), weeks * _STEPS[-1])
    start = first - (first + time.localtime(last).tm_gmtoff) % min(step, 86400)
    periods = [Account() for _ in range(int((last - start) // step) + 1)]
    for event in events:
        periods[int((event.time - start) // step)].add(event)
    return {"start": start, "step": step, "periods": [period.fields() for period in periods]}


def _embedded(name: str, value: Any) -> str:
    """Without a `<`, nothing can end the element or open a comment in it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" id="{name}">{text}</script>'


def _allowed(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def _file(name: str) -> str:
    return (_FILES / name).read_text("utf-8")
