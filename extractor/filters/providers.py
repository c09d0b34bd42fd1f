"""One request to a model, through its provider's SDK, by a deadline."""

import os
import threading
import time
from concurrent.futures import Future, wait
from typing import Any, NamedTuple

from extractor.errors import UsageError

LONGEST_REPLY = 4096  # limit: tokens, any thinking included
BAD_REQUEST = 400, 422
# Ways to ask for little or no thinking. Which of them a model accepts is known only by trying.
_ANTHROPIC_VARIANTS: list[dict[str, Any]] = [
    {"thinking": {"type": "disabled"}},
    {"output_config": {"effort": "low"}},
    {},
]
_OPENAI_VARIANTS: list[dict[str, Any]] = [
    {"reasoning_effort": "none", "max_tokens": LONGEST_REPLY},  # the only limit that Ollama reads
    {"reasoning_effort": "low", "max_completion_tokens": LONGEST_REPLY},
    {"max_completion_tokens": LONGEST_REPLY},
]
VARIANTS = len(_OPENAI_VARIANTS)
_KEYS = {"anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"), "openai": ("OPENAI_API_KEY",)}
_FAULTS = dict.fromkeys(["refusal", "content_filter"], "the model refused") | dict.fromkeys(
    ["max_tokens", "model_context_window_exceeded", "length"], "the model's reply was cut short"
)
_NO_ANSWER = 599  # the status that stands for a server which could not be reached


class Reply(NamedTuple):
    text: str = ""
    fault: str = ""  # why the text can't be used
    tokens: tuple[int, int] | None = None  # in and out, if the server counted them
    status: int = 0  # of a request that was turned down, and so costs nothing
    may_pass: bool = False  # the fault is the server's or the network's
    retry_after: float = 0
    is_too_long: bool = False


_TIMED_OUT = Reply(fault="the model timed out", may_pass=True)


def check(model: str) -> None:
    provider, _, name = model.partition(":")
    if provider not in _KEYS or not name.strip():
        raise UsageError(f"a model is anthropic:NAME or openai:NAME, not {model!r}")
    if not any(os.environ.get(variable) for variable in _KEYS[provider]):
        hint = " (any value will do for a local server that needs no key)" if provider == "openai" else ""
        raise UsageError(f"the model {model} needs {_KEYS[provider][0]} to be set{hint}")


def complete(model: str, turns: list[str], variant: int, deadline: float) -> Reply:
    """The answer to these turns, of which every other is the model's. `deadline` is a time.monotonic()."""
    provider, _, name = model.partition(":")
    messages = [{"role": ("user", "assistant")[index % 2], "content": turn} for index, turn in enumerate(turns)]
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        return _TIMED_OUT._replace(status=_NO_ANSWER)
    reply: Future[Reply] = Future()

    def request() -> None:
        try:
            reply.set_result((_anthropic if provider == "anthropic" else _openai)(name, messages, variant, seconds))
        except Exception as error:  # noqa: BLE001 (whatever a server sends, the result is a fallback with a reason)
            reply.set_result(_failure(error))

    # The SDKs' timeouts are for each read, so they would wait for ever on a server that trickles.
    threading.Thread(target=request, name="extractor-model", daemon=True).start()
    return reply.result() if wait([reply], seconds).done else _TIMED_OUT


def _anthropic(name: str, messages: Any, variant: int, seconds: float) -> Reply:
    import anthropic

    with anthropic.Anthropic(timeout=seconds, max_retries=0) as client:
        settings = _ANTHROPIC_VARIANTS[variant]
        message = client.messages.create(model=name, messages=messages, max_tokens=LONGEST_REPLY, **settings)
    text, usage = "".join(block.text for block in message.content if block.type == "text"), message.usage
    return Reply(text, _FAULTS.get(message.stop_reason or "", ""), _counts(usage.input_tokens, usage.output_tokens))


def _openai(name: str, messages: Any, variant: int, seconds: float) -> Reply:
    import openai

    with openai.OpenAI(timeout=seconds, max_retries=0) as client:
        answer = client.chat.completions.create(model=name, messages=messages, store=False, **_OPENAI_VARIANTS[variant])
    choice, usage = answer.choices[0], answer.usage
    fault = _FAULTS.get("refusal" if choice.message.refusal else choice.finish_reason, "")
    tokens = _counts(usage.prompt_tokens, usage.completion_tokens) if usage else None
    return Reply("".join(choice.message.content or ""), fault, tokens)


def _counts(sent: object, received: object) -> tuple[int, int] | None:
    """The SDKs don't check a reply against its types."""
    return (sent, received) if isinstance(sent, int) and isinstance(received, int) and sent > 0 <= received else None


def _failure(error: Any) -> Reply:
    """Both SDKs name their errors alike. A server's own message is left out, as it may quote the key."""
    kind, status = type(error).__name__, getattr(error, "status_code", 0)
    if kind == "APITimeoutError":
        return _TIMED_OUT
    if kind == "APIConnectionError":
        return Reply(fault="the model could not be reached", status=_NO_ANSWER, may_pass=True)
    if not status:
        return Reply(fault=f"the model's reply could not be read ({kind})", may_pass=True)
    pause = error.response.headers.get("retry-after", "")
    return Reply(
        fault="the model is rate limited (429)" if status == 429 else f"the model's server answered {status} ({kind})",
        status=status,
        may_pass=status in (408, 409, 429) or status >= 500,  # those that the SDKs would retry
        retry_after=int(pause) if pause.isdecimal() else 0,
        is_too_long=status == 413 or (status == 400 and any(word in str(error) for word in ("context", "too long"))),
    )
