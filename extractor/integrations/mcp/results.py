"""Reduces a tool's result: its text, and its structured content as far as the output schema allows.

Many hosts show the model only one of the two, so each has to carry its own markers.
"""

import json
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from extractor.agents import calls
from extractor.agents.context import context_of
from extractor.core.limits import TRIGGER
from extractor.core.options import Options
from extractor.core.result import Result
from extractor.gateway.tool import sendable
from extractor.integrations.mcp.tools import Message, loaded
from extractor.markers import grammar
from extractor.reducer import Reducer
from extractor_verify.document import Document

Reduce = Callable[[str], Result[str]]
_MANY_BLOCKS = 20  # guess: so many text blocks are one list, which the Python SDK sends an item a block
_SHORT = 2 * TRIGGER  # guess, in characters: a string or an array that is left alone


def reduced(result: Message, params: Message, schema: Message | None, reducer: Reducer, route: str) -> Message:
    """The result of the call with these parameters, reduced. `schema` is the tool's output schema, if it has one."""
    arguments = params.get("arguments")
    call = calls.parse(params["name"], arguments)
    options = Options(call=call, route=route, context=context_of(call, arguments))
    reduce: Reduce = cache(lambda text: reducer.reduce_with(text, options))  # the two forms often hold the same text
    blocks = result.get("content", [])
    changes: Message = {}
    texts = [block["text"] for block in blocks if block.keys() == {"type", "text"}]
    if len(texts) == len(blocks) >= _MANY_BLOCKS:
        are_records = all(text.startswith("{") for text in texts)
        joined = f"[{','.join(texts)}]" if are_records else "\n".join(texts)
        texts = [joined]
        if reduce(joined).writer:
            changes["content"] = [{"type": "text", "text": _text(joined, reduce)}]
    elif blocks:
        changes["content"] = [_block(block, reduce) for block in blocks]
    if (value := result.get("structuredContent")) is not None:
        forms = (form for form in _forms(value, texts, reduce, route) if form != value and _is_valid(form, schema))
        changes["structuredContent"] = next(forms, value)
    return result | changes


def _block(block: Message, reduce: Reduce) -> Message:
    if block.get("type") == "resource":
        return block | {"resource": _block(block["resource"], reduce)}
    if isinstance(block.get("text"), str):
        return block | {"text": _text(block["text"], reduce)}
    return block


def _text(text: str, reduce: Reduce) -> str:
    return sendable(reduce(text).text) if reduce(text).writer else text


def _forms(value: Any, texts: list[str], reduce: Reduce, route: str) -> Iterator[Any]:
    """Shorter forms of the value, from the best to the one that a schema is most likely to allow."""
    if len(dumped := json.dumps(value, ensure_ascii=False)) <= _SHORT:
        return
    members = value.values() if isinstance(value, dict) else [value]
    if not any(isinstance(member, str) and 2 * len(member) > len(dumped) for member in members):
        dumped = next((text for text in texts if loaded(text) == value), dumped)  # so that they share a handle
        if (result := reduce(dumped)).writer:
            yield json.loads(result.text)
            document = Document(dumped.encode(errors="surrogatepass"))
            cuts: list[str] = []
            shorter = _fewer_items(value, document, document.root[0], result.spans, "", cuts)
            if cuts and isinstance(value, dict) and "extractor" not in value:
                yield {"extractor": grammar.cut_items(cuts, result.handle, route), **_strings(shorter, reduce)}
    yield _strings(value, reduce)


def _fewer_items(
    value: Any, document: Document, at: int, spans: list[tuple[int, int]], path: str, cuts: list[str]
) -> Any:
    """The value, less the items of its outermost long arrays that no span touches. `cuts` gains their counts."""
    if isinstance(value, dict):
        starts = {document.key(item.start, item.value): item.value for item in document.members(at)}
        return {key: _fewer_items(value[key], document, starts[key], spans, f"{path}.{key}", cuts) for key in value}
    if not isinstance(value, list) or document.members(at).end - at <= _SHORT:
        return value
    kept = []
    for one, item in zip(value, document.members(at), strict=True):
        following = bisect_right(spans, item.start, key=lambda span: span[1])
        if following < len(spans) and spans[following][0] < item.end:
            kept.append(one)
    kept = kept or value[:1]
    if len(kept) < len(value):
        cuts.append(f"{len(kept)}/{len(value)} items of {path[1:]}")
    return kept


def _strings(value: Any, reduce: Reduce) -> Any:
    if isinstance(value, dict):
        return {key: _strings(member, reduce) for key, member in value.items()}
    if isinstance(value, list):
        return [_strings(item, reduce) for item in value]
    return _text(value, reduce) if isinstance(value, str) and len(value) > _SHORT else value


def _is_valid(value: Any, schema: Message | None) -> bool:
    if not schema:
        return True
    from jsonschema import Draft202012Validator, validators  # type: ignore[import-untyped,unused-ignore]
    from referencing import Registry

    validator = validators.validator_for(schema, Draft202012Validator)
    # With a registry of its own, it never fetches a $ref.
    return bool(validator(schema, registry=Registry(), format_checker=validator.FORMAT_CHECKER).is_valid(value))
