"""Rough sizes of a request's parts in tokens, for the trigger on request size and for pricing a prune."""

from itertools import accumulate
from typing import Any

from extractor.agents.apis.conversation import Conversation, Text

_CHARACTERS = 3.7  # in a token of an agent's words and code
_MEDIUM = 5000  # characters that an image or a document counts as, whatever its size in base64
_OPAQUE = frozenset(("data", "signature", "encrypted_content", "url", "image_url", "file_data"))


class Sizes:
    def __init__(self, body: dict[str, Any], conversation: Conversation) -> None:
        fixed = _length([body.get("system"), body.get("instructions"), body.get("tools")])
        self._through = list(accumulate(map(_length, body[conversation.api.FIELD]), initial=fixed))
        own = [0] * len(self._through)
        for result in conversation.results:
            own[result.message + 1] += _length(result.text)
        self._others = [through - results for through, results in zip(self._through, accumulate(own), strict=True)]

    def received(self, result: Text) -> float:
        """The request as it was when this result was new, before any cut."""
        return self._through[result.message + 1] / _CHARACTERS

    def besides_results(self, through: int = -2) -> float:
        """All but the tool results, up to and including a message. The default is the last."""
        return self._others[through + 1] / _CHARACTERS


def _length(value: Any) -> int:
    total, waiting = 0, [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            total += len(value) if value.isascii() else len(value.encode(errors="replace"))
        elif isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            for key, inner in value.items():
                waiting.append(inner[:_MEDIUM] if key in _OPAQUE and isinstance(inner, str) else inner)
    return total
