"""A Codex transcript lists the items of a Responses conversation in order. A compaction replaces those so far."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from extractor.agents.apis import blocks, formats, usage
from extractor.agents.apis.conversation import Json, fields, listed
from extractor.reports.transcripts import Turn, time_of

_UNSEEN = "id", "status", "internal_chat_message_metadata_passthrough"  # sent, but not to the model


def folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "sessions")


def turns(records: Sequence[Json]) -> Iterator[Turn]:
    """One for each reply from the model."""
    payloads = [fields(record.get("payload")) for record in records]
    counts = (fields(payload.get("info")).get("last_token_usage") for payload in payloads)
    first_count = next(filter(None, counts), None)
    bill = usage.bill_of(fields(first_count))
    billed = sum(bill.usage) if bill else 0
    settings: Json = {}
    items: list[Json] = []
    for record, payload in zip(records, payloads, strict=True):
        match record.get("type"):
            case "session_meta":
                settings["instructions"] = fields(payload.get("base_instructions")).get("text")
            case "turn_context":
                settings["model"] = payload.get("model")
            case "compacted":
                items = [_seen(fields(item)) for item in listed(payload.get("replacement_history"))]
            case "response_item":
                if payload.get("type") == "additional_tools":  # then the instructions are an item too
                    settings["instructions"] = None
                    billed = 0
                if items and _is_reply(payload) and not _is_reply(items[-1]):
                    reply_id = str(hash(tuple(blocks.texts([items[-1], payload]))))
                    yield Turn(reply_id, settings | {"input": items}, time_of(record), billed)
                items = [*items, _seen(payload)]


def _is_reply(item: Json) -> bool:
    return formats.read({"input": [item]}).last_reply == 0


def _seen(item: Json) -> Json:
    """The item with only the fields that the model sees."""
    return {name: value for name, value in item.items() if name not in _UNSEEN}
