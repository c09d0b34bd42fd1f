"""A model whose replies are files, so that a model's part can be scored without a key.

The reply to a prompt is FOLDER/KEY.reply, where KEY comes from a hash of the prompt. A prompt that has no reply is
saved as FOLDER/KEY.prompt.
"""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.bill import Body
from benchmarks.corpus import tokens
from benchmarks.loopback import prompt_of, serving


class ModelCall(NamedTuple):
    key: str
    is_answered: bool
    prompt_tokens: int = 0  # 0 if it was not answered, since a refused request is not billed
    reply_tokens: int = 0


@contextmanager
def recorded_model(folder: Path, patience: float = 0) -> Iterator[list[ModelCall]]:
    """Names this model in EXTRACTOR_MODEL, and yields a list that each call is added to.

    A call waits up to `patience` seconds for its reply to be written. After that it is refused.
    """
    calls: list[ModelCall] = []

    def answer(body: Body) -> str | None:
        prompt = prompt_of(body)
        key = hashlib.sha256(prompt.encode(errors="replace")).hexdigest()[:16]
        reply = _reply_to(prompt, folder / key, patience)
        calls.append(ModelCall(key, False) if reply is None else ModelCall(key, True, tokens(prompt), tokens(reply)))
        return reply

    folder.mkdir(parents=True, exist_ok=True)
    with serving(answer):
        os.environ["EXTRACTOR_MODEL"] = "anthropic:recorded"  # `serving` restores the environment
        yield calls


def write_whole(path: Path, text: str) -> None:
    """Writes a file so that a process which is waiting for it never reads a part of it."""
    partial = path.with_suffix(f".{os.getpid()}.partial")
    partial.write_bytes(text.encode(errors="replace"))
    partial.replace(path)


def _reply_to(prompt: str, stem: Path, patience: float) -> str | None:
    reply = stem.with_suffix(".reply")
    if not reply.exists():
        write_whole(stem.with_suffix(".prompt"), prompt)
    deadline = time.monotonic() + patience
    while not reply.exists():
        if time.monotonic() >= deadline:
            return None
        time.sleep(0.2)
    return reply.read_text(encoding="utf-8")
