"""One request to a model, through its provider's SDK, by a deadline."""

import os
import threading
import time
from concurrent.futures import Future
from typing import Any, NamedTuple

from extractor.core.proposal import WriterFailed
from extractor.errors import UsageError
from extractor.filters.spending import LONGEST_REPLY

_KEYS = {"anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "openai": ("OPENAI_API_KEY",)}
_REFUSED, _CUT_SHORT = "the model refused", "the model's reply was cut short"
_FAULTS = {
    "refusal": _REFUSED,
    "content_filter": _REFUSED,
    "max_tokens": _CUT_SHORT,
    "model_context_window_exceeded": _CUT_SHORT,
    "length": _CUT_SHORT,
}


class Reply(NamedTuple):
    text: str
    fault: str | None  # why the text can't be used; it is paid for all the same
    tokens: tuple[int, int] | None  # in and out, if the server counted them


class TimedOut(WriterFailed):
    """No reply came, but the request may still be charged for."""

    def __init__(self) -> None:
        super().__init__("the model timed out")


def check(model: str) -> None:
    provider, _, name = model.partition(":")
    if provider not in _KEYS or not name.strip():
        raise UsageError(f"a model is anthropic:NAME or openai:NAME, not {model!r}")
    if not any(os.environ.get(variable) for variable in _KEYS[provider]):
        hint = " (any value will do for a local server that needs no key)" if provider == "openai" else ""
        raise UsageError(f"the model {model} needs {_KEYS[provider][0]} to be set{hint}")


def complete(model: str, turns: list[str], deadline: float) -> Reply:
    """The answer to these turns, ours and the model's by turns. `deadline` is a time.monotonic()."""
    provider, _, name = model.partition(":")
    messages = [{"role": ("user", "assistant")[index % 2], "content": turn} for index, turn in enumerate(turns)]
    seconds = deadline - time.monotonic()
    reply: Future[Reply] = Future()

    def request() -> None:
        try:
            reply.set_result((_anthropic if provider == "anthropic" else _openai)(name, messages, seconds))
        except Exception as error:  # noqa: BLE001 (whatever a server sends, the result is a fallback with a reason)
            reply.set_exception(_failure(error))

    # The SDKs' timeouts are for each read, so they would wait for ever on a server that trickles.
    threading.Thread(target=request, name="extractor-model", daemon=True).start()
    try:
        return reply.result(seconds)
    except TimeoutError:
        raise TimedOut from None


def _anthropic(name: str, messages: Any, seconds: float) -> Reply:
    import anthropic

    with anthropic.Anthropic(timeout=seconds, max_retries=0) as client:
        message = client.messages.create(model=name, messages=messages, max_tokens=LONGEST_REPLY)
    text = "".join(block.text for block in message.content if block.type == "text")
    usage = message.usage
    return Reply(text, _FAULTS.get(message.stop_reason or ""), _counts(usage.input_tokens, usage.output_tokens))


def _openai(name: str, messages: Any, seconds: float) -> Reply:
    import openai

    with openai.OpenAI(timeout=seconds, max_retries=0) as client:
        answer = client.chat.completions.create(
            model=name, messages=messages, max_completion_tokens=LONGEST_REPLY, store=False
        )
    choice, usage = answer.choices[0], answer.usage
    fault = _REFUSED if choice.message.refusal else _FAULTS.get(choice.finish_reason)
    tokens = _counts(usage.prompt_tokens, usage.completion_tokens) if usage else None
    return Reply("".join(choice.message.content or ""), fault, tokens)


def _counts(sent: object, received: object) -> tuple[int, int] | None:
    """The SDKs don't check a reply against its types."""
    return (sent, received) if isinstance(sent, int) and isinstance(received, int) and sent > 0 <= received else None


def _failure(error: Exception) -> WriterFailed:
    """Both SDKs name their errors alike. A server's own message is left out, as it may quote the key."""
    kind, status = type(error).__name__, getattr(error, "status_code", None)
    if kind == "APITimeoutError":
        return TimedOut()
    if kind == "APIConnectionError":
        return WriterFailed("the model could not be reached")
    if status == 429:
        return WriterFailed("the model is rate limited (429)")
    if status:
        return WriterFailed(f"the model's server answered {status} ({kind})")
    return WriterFailed(f"the model's reply could not be read ({kind})")
