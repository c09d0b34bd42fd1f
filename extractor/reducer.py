"""The public calls. They put the store around `pipeline.reduce`, so that an output gets one result and is not lost."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar

from extractor.agents import calls
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.core.options import SHELL_ROUTE, Options
from extractor.core.result import Result, pack, unchanged, unpack
from extractor.core.tokens import estimate
from extractor.errors import StoreError, UsageError
from extractor.filters import CHANGED, SERVED
from extractor.store import NoStore, Place, ledger, open_store, originals
from extractor.trigger import why_small_enough, why_untouchable
from extractor.version import __version__

if TYPE_CHECKING:
    from extractor.excerpt import Lines
    from extractor.filters.entry import Entry
    from extractor.filters.model import Model
    from extractor.filters.writer import Filters
    from extractor.gateway.gateway import Gateway

P = ParamSpec("P")
R = TypeVar("R")


def _in_thread(
    method: Callable[Concatenate[Reducer, P], R],
) -> Callable[Concatenate[Reducer, P], Coroutine[Any, Any, R]]:
    @wraps(method)
    async def call(self: Reducer, /, *arguments: P.args, **named: P.kwargs) -> R:
        from extractor.filters.threads import in_thread

        return await in_thread(method, self, *arguments, **named)

    return call


class Reducer:
    """Reduces outputs with one store, one namespace and at most one model. Safe to share between threads.

    `store` is a folder, a redis:// URL, or False for none. `model` is PROVIDER:NAME, or "" for none. `programs`
    is a folder of filters. `spend_cap` is in dollars a day. Each defaults to its EXTRACTOR_ variable.
    With `client`, the application's own Anthropic or OpenAI client, `model` is the model's bare name.
    """

    def __init__(
        self,
        store: Place = None,
        model: str | None = None,
        namespace: str = "",
        programs: str | os.PathLike[str] | None = None,
        spend_cap: float | None = None,
        client: Any = None,
    ) -> None:
        if not isinstance(namespace, str):  # a user's id of 0 or None would be the owner, who expands all
            raise UsageError(f"the namespace must be text, not {namespace!r}")
        self.store = open_store(store)
        self.namespace = namespace
        self.spend_cap = _default_spend_cap() if spend_cap is None else spend_cap
        self._model = self._named_model(model, client)
        self.model = self._model.name if self._model else None
        self.programs = os.fspath(os.environ.get("EXTRACTOR_PROGRAMS", "") if programs is None else programs)
        self._team: list[Entry] = []
        if self.programs:  # a bad folder is an error now, and not a fallback later
            from extractor.filters.entry import read_folder

            self._team = read_folder(self.programs)

    def _named_model(self, name: str | None, client: Any) -> Model | None:
        if name is None and client is None:
            name = os.environ.get("EXTRACTOR_MODEL")
        if not name and client is None:
            return None
        from extractor.filters.model import model_of

        return model_of(name or "", self.store, self.spend_cap, client)

    def reduce(
        self,
        output: str | bytes,
        goal: str | None = None,
        command: str | None = None,
        budget: int | None = None,
        *,
        keep: str | Sequence[str] = (),
        program: str | None = None,
        markers: bool = True,
        rewrite: bool = False,
        route: str = SHELL_ROUTE,
    ) -> Result[Any]:
        """Keep the evidence in `output`. The result's text has the same type as the output."""
        pins = (keep,) if isinstance(keep, str) else tuple(keep or ())
        if not isinstance(command or "", str):
            raise UsageError("command must be text")
        call = calls.parse_command(command or "")
        return self.reduce_with(output, Options(goal or "", call, budget, pins, program, markers, rewrite, route))

    def reduce_with(self, output: str | bytes, options: Options) -> Result[Any]:
        """The same as `reduce`, for a caller that has parsed the call itself."""
        options.validate(self.model)
        as_text = isinstance(output, str)
        result: Result[Any] = self._result(_encoded(output), options, as_text)
        return result._replace(text=_decoded(result.text)) if as_text else result

    def preview(
        self, data: bytes, options: Options, handle: str | None = None, asks_model: bool = False
    ) -> Result[bytes]:
        """A result that is neither stored nor counted. A caller that gives a handle has stored the original itself."""
        if os.environ.get("EXTRACTOR_OFF") == "1" or why_small_enough(data, options):
            return unchanged(data, "", estimate(data))
        from extractor import pipeline
        from extractor.filters.writer import FilterWriter

        writer = FilterWriter(self.filters(self.namespace), self._model if asks_model else None)
        return pipeline.reduce(data, options, handle, writer)

    def _result(self, data: bytes, options: Options, as_text: bool) -> Result[bytes]:
        if os.environ.get("EXTRACTOR_OFF") == "1":
            return unchanged(data, "EXTRACTOR_OFF is set")
        if reason := why_untouchable(data, options) or why_small_enough(data, options):
            result = unchanged(data, reason, estimate(data))
            ledger.record(self.store, ledger.event_of(result, options.call, ""))
            return result
        try:
            return self._stored_result(data, options, as_text)
        except StoreError as error:  # nothing is cut that can't be expanded
            return unchanged(data, str(error))

    def _stored_result(self, data: bytes, options: Options, as_text: bool) -> Result[bytes]:
        """The stored result, or else a new one. If callers race, all get the result that was stored first."""
        handle = originals.handle_of(data)
        key = self._key(handle, options)
        stored = self.store.get(key)
        if stored is None:
            result, is_final = self._new_result(data, options, handle)
            if not is_final:
                key += f":{os.urandom(4).hex()}"  # kept for the report, and never looked up
            beside = [ledger.entry(ledger.event_of(result, options.call, key))]
            if result.handle:
                beside += originals.entries(self.store, data, self.namespace, handle, as_text)
            packed = pack(result)
            stored = self.store.add(key, packed, beside=beside)
            if stored is packed:
                return result
        result = unpack(stored, data)
        if result.handle:  # the original may have been evicted
            originals.keep(self.store, data, self.namespace, handle, as_text)
        ledger.record(self.store, ledger.event_of(result, options.call, key))
        return result

    def _key(self, handle: str, options: Options) -> str:
        """The store's key for a result. It covers the output and all else that the result depends on."""
        team = self.filters(self.namespace).edition if self._team else ""
        changed = repr(self.store.get(CHANGED))
        settings = json.dumps([__version__, options, self.model, self.namespace, [team, changed]])
        return f"result:{handle}:{originals.handle_of(settings.encode())}"

    def _new_result(self, data: bytes, options: Options, handle: str) -> tuple[Result[bytes], bool]:
        """The result, and whether it is final. A result is not final if an outage affected it."""
        if "extractor.pipeline" not in sys.modules:  # the slow imports are still to come
            from extractor.filters import shipped

            shipped.prepare(data, options, self.store)
        from extractor import pipeline
        from extractor.filters.writer import FilterWriter

        writer = FilterWriter(self.filters(self.namespace), self._model, occasion=options.context.said)
        shown_handle = None if isinstance(self.store, NoStore) else handle
        result = pipeline.reduce(data, options, shown_handle, writer, writer.count)
        return result, writer.is_final

    def expand(
        self,
        handle: str,
        lines: Lines = None,
        grep: str | None = None,
        *,
        context: int | None = None,
        goal: str | None = None,
        filter: str | None = None,
        rewrite: bool = False,
        budget: int | None = None,
    ) -> Any:
        """The original, or the part of it that is asked for.

        It is a str if any call to `reduce` passed this output as a str. Otherwise it is bytes.
        """
        from extractor.excerpt import Question, excerpt

        data, as_text = originals.read(self.store, str(handle), self.namespace)
        if part := excerpt(data, Question(lines, grep, context, goal, filter, rewrite, budget)):
            ledger.record(self.store, ledger.Event("expanded", after=estimate(part), handle=handle))
        self._drop_filter_of(str(handle))
        return _decoded(part) if as_text else part

    def _drop_filter_of(self, handle: str) -> None:
        """A model's filter that cut too much of this output is not used for the next page."""
        with suppress(StoreError):
            if series := self.store.get(SERVED + handle):
                self.store.delete(series.decode())
                self.store.delete(SERVED + handle)

    def reduce_request(
        self,
        body: dict[str, Any],
        history: str = "keep",
        *,
        context_limit: int | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        budget: int | None = None,
        min_output: int | None = None,
        min_request: int = 0,
        shell_route: bool | None = None,
        cache: bool = False,
        repeats: str = "results",
        model_wait: float | None = None,
    ) -> dict[str, Any]:
        """A provider request with its tool results reduced. The argument is not changed."""
        from extractor.gateway import Policy

        policy = Policy(
            history=history,
            context_limit=context_limit,
            include=include,
            exclude=exclude,
            budget=budget,
            min_output=min_output,
            min_request=min_request,
            shell_route=shell_route,
            cache=cache,
            repeats=repeats,
            model_wait=model_wait,
        )
        policy.check(self.model)
        return self.gateway.reduce(body, policy).body

    areduce = _in_thread(reduce)
    aexpand = _in_thread(expand)
    areduce_request = _in_thread(reduce_request)

    @cached_property
    def gateway(self) -> Gateway:
        from extractor.gateway.gateway import Gateway

        return Gateway(self)

    def filters(self, namespace: str) -> Filters:
        """The filters that serve a namespace, with the model that writes more."""
        from extractor.filters.writer import Filters

        return Filters(self.store, namespace, self.namespace, self._team, self._model)


def _default_spend_cap() -> float:
    setting = os.environ.get("EXTRACTOR_SPEND_CAP") or "1"
    try:
        return float(setting)
    except ValueError:
        raise UsageError(f"EXTRACTOR_SPEND_CAP is a number of dollars a day, not {setting!r}") from None


def _encoded(output: str | bytes) -> bytes:
    if not isinstance(output, str | bytes):
        raise UsageError(f"the output must be str or bytes, not {type(output).__name__}")
    if len(output) <= LARGEST_OUTPUT:  # or it is not worth encoding
        data = output.encode(errors="surrogatepass") if isinstance(output, str) else output
        if len(data) <= LARGEST_OUTPUT:
            return data
    raise UsageError(TOO_LARGE)


def _decoded(data: bytes) -> str:
    try:
        return data.decode(errors="surrogatepass")
    except UnicodeDecodeError:  # a lone surrogate was cut in two
        return data.decode(errors="replace")
