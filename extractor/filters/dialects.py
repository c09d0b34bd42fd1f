"""How to ask a model for a short text in each provider's API, and how to read its reply."""

from collections.abc import Callable
from typing import Any, NamedTuple

Json = dict[str, Any]

LONGEST_REPLY = 4096  # limit: tokens, any thinking included
_REFUSED, _CUT_SHORT = "the model refused", "the model's reply was cut short"
_FAULTS = {
    "refusal": _REFUSED,
    "content_filter": _REFUSED,
    "length": _CUT_SHORT,
    "max_tokens": _CUT_SHORT,
    "max_output_tokens": _CUT_SHORT,
    "model_context_window_exceeded": _CUT_SHORT,
}
_EFFORTS = "none", "minimal", "low"


class Reply(NamedTuple):
    text: str = ""
    fault: str = ""  # why the text can't be used
    tokens: tuple[int, int] | None = None  # of the prompt and the reply, if the server counted them
    status: int = 0  # the HTTP status of a request that was turned down, and so costs nothing
    may_pass: bool = False  # the fault is the server's or the network's
    retry_after: float = 0
    complaint: str = ""  # the server's own message. It may quote the key, so it is never shown or stored
    model: str = ""  # the one that answered, if an agent chose it


class Dialect(NamedTuple):
    field: str  # the one that holds the messages
    # Servers and models differ in the parameters that they accept, and only trying tells.
    # So each setting is a list of ways to say it, best first.
    settings: list[list[Json]]
    read: Callable[[Json], Reply]

    def request(self, model: str, turns: list[str], ways: list[int]) -> Json:
        """The body of a request. Every second turn is the model's. `ways` picks one way for each setting."""
        roles = "user", "assistant"
        messages = [{"role": roles[index % 2], "content": turn} for index, turn in enumerate(turns)]
        body: Json = {"model": model, self.field: messages}
        for setting, way in zip(self.settings, ways, strict=True):
            body |= setting[way]
        return body

    def next_ways(self, ways: list[int], complaint: str) -> list[int] | None:
        """The ways to try after a server has rejected these, or None if no other is left.

        The settings that the server's complaint names change. If it names none, the first one that can change does.
        """
        changeable = [index for index, way in enumerate(ways) if way + 1 < len(self.settings[index])]
        if not changeable:
            return None
        named = []
        for index in changeable:
            if any(name in complaint for name in self.settings[index][ways[index]]):
                named.append(index)
        changed = named or changeable[:1]
        return [way + (index in changed) for index, way in enumerate(ways)]


def _read_message(message: Json) -> Reply:
    fault = _FAULTS.get(message.get("stop_reason", ""), "")
    return Reply(_text(message["content"]), fault, _tokens(message, "input_tokens", "output_tokens"))


def _read_chat(completion: Json) -> Reply:
    choice = completion["choices"][0]
    message = choice["message"]
    ending = "refusal" if message.get("refusal") else choice.get("finish_reason")
    tokens = _tokens(completion, "prompt_tokens", "completion_tokens")
    return Reply(_text(message.get("content")), _FAULTS.get(ending, ""), tokens)


def _read_response(response: Json) -> Reply:
    texts = [_text(item["content"]) for item in response["output"] if item["type"] == "message"]
    details = response.get("incomplete_details") or {}
    fault = _FAULTS.get(details.get("reason", ""), "")
    return Reply("".join(texts), fault, _tokens(response, "input_tokens", "output_tokens"))


def _text(content: str | list[Json] | None) -> str:
    if isinstance(content, str):
        return content
    return "".join(part["text"] for part in content or [] if part["type"] in ("text", "output_text"))


def _tokens(reply: Json, prompt_field: str, reply_field: str) -> tuple[int, int] | None:
    usage = reply.get("usage") or {}
    read, written = usage.get(prompt_field), usage.get(reply_field)
    if isinstance(read, int) and isinstance(written, int) and read > 0 and written >= 0:
        return read, written
    return None


MESSAGES = Dialect(
    "messages",
    [
        [{"thinking": {"type": "disabled"}}, {"output_config": {"effort": "low"}}, {}],
        [{"max_tokens": LONGEST_REPLY}],
    ],
    _read_message,
)
CHAT = Dialect(
    "messages",
    [
        [*({"reasoning_effort": effort} for effort in _EFFORTS), {}],
        [{"store": False}, {}],  # Gemini and Mistral reject it
        [{"max_tokens": LONGEST_REPLY}, {"max_completion_tokens": LONGEST_REPLY}],  # Ollama reads only the first
    ],
    _read_chat,
)
RESPONSES = Dialect(
    "input",
    [
        [*({"reasoning": {"effort": effort}} for effort in _EFFORTS), {}],
        [{"store": False, "max_output_tokens": LONGEST_REPLY}],
    ],
    _read_response,
)
