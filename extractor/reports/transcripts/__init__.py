"""Rebuilds the requests behind an agent's own record of a session. Each agent's module has `folder` and `turns`."""

from datetime import datetime
from typing import Any, NamedTuple


class Turn(NamedTuple):
    reply_id: str  # the same in a resumed or forked transcript that repeats the turn
    body: dict[str, Any]
    time: float
    billed: int  # input tokens as the provider counted them, if the body lacks the tool definitions; else 0


def time_of(record: dict[str, Any]) -> float:
    """The time of a transcript's entry in seconds, or 0 if the entry has none."""
    try:
        return datetime.fromisoformat(str(record.get("timestamp"))).timestamp()
    except ValueError:
        return 0
