"""Reads the usage from a copy of a response, after each chunk has gone to the caller."""

import json
from collections.abc import Mapping
from contextlib import suppress

from extractor.agents.apis import usage
from extractor.agents.apis.conversation import Json, fields
from extractor.integrations.proxy.encodings import DAMAGED, decoder
from extractor.integrations.proxy.rewriter import Rewrite
from extractor.store.ledger import Event

LARGEST = 8 * 2**20  # limit: bytes of a JSON response, or of one event of a stream. Past it, no usage is read


class Meter:
    def __init__(self, headers: Mapping[str, str]) -> None:
        self._decode = decoder(headers.get("Content-Encoding", ""), LARGEST)
        self._held = bytearray()  # the whole of a JSON response; of a stream, the line that has not ended
        self._is_stream: bool | None = None
        self._fields: Json = {}
        self._model = ""  # Gemini names it in its response, and not in the request's body

    def feed(self, chunk: bytes) -> None:
        """Never raises: a response that can't be read has no usage."""
        if not self._decode:
            return
        try:
            data = self._decode(chunk)
        except DAMAGED:
            self._decode = None
            return
        self._held += data
        if self._is_stream is None and data.strip():  # not every server names the type of its stream
            self._is_stream = not data.lstrip().startswith((b"{", b"["))
        if len(self._held) >= LARGEST:
            self._decode = None
            self._held.clear()
            self._fields.clear()
        elif self._is_stream and b"\n" in data:
            *lines, self._held = self._held.split(b"\n")
            for line in lines:
                self._read(line)

    def event(self, rewrite: Rewrite) -> Event:
        """The bill for the ledger, as far as the response has come."""
        self._read(self._held)
        bill = usage.bill_of(self._fields)
        if not bill:
            return Event("billed")
        return Event(
            "billed",
            after=bill.reply,
            provider=bill.provider,
            model=rewrite.model or self._model,
            usage=bill.usage,
            long_lived=bill.long_lived,
            saved=(rewrite.first_saved, rewrite.replayed_saved),
            pruned=rewrite.pruned,
        )

    def _read(self, text: bytearray) -> None:
        if b'"usage' in text:
            with suppress(ValueError, RecursionError):
                value = json.loads(text.removeprefix(b"data:"))
                for event in value if isinstance(value, list) else [value]:  # Gemini can stream an array
                    self._fields |= usage.reported(event)
                    self._model = str(fields(event).get("modelVersion", self._model))
