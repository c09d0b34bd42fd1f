"""Stands between a host and a stdio server. Only tool lists and tool results change; all else goes on as it came."""

import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE, Popen
from typing import IO, Any

from extractor.errors import UsageError
from extractor.integrations.child import environment, located, status_of, with_signals
from extractor.integrations.mcp import results
from extractor.integrations.mcp.tools import Message, Tools, loaded
from extractor.integrations.proxy.splice import spliced
from extractor.reducer import Reducer
from extractor.store import ledger

_QUICK = 1000  # guess, in bytes: a shorter result has nothing to cut, so it need not make way for other messages
_PATIENCE = 5  # limit: seconds for a page of tools that we ask for ourselves
_MOST_PAGES = 100  # limit
_MOST_THREADS = 256  # limit: so many that results which wait for a model hold up no others
_UNKNOWN: Message = {"outputSchema": {"not": {}}}  # which allows no change


def relay(command: list[str], reducer: Reducer, lazy_schemas: bool, has_expand: bool = True) -> int:
    """Runs the server until it ends, and returns its status."""
    try:
        child = with_signals(lambda: Popen(located(command), stdin=PIPE, stdout=PIPE, env=environment()))
    except OSError as error:
        raise UsageError(f"can't run {command[0]}: {error.strerror}") from None
    assert child.stdin and child.stdout
    with ThreadPoolExecutor(_MOST_THREADS) as threads:
        session = _Session(child.stdin, Tools(reducer, lazy_schemas, has_expand), reducer, threads)
        threading.Thread(target=session.from_host, daemon=True).start()
        for line in child.stdout:
            session.from_server(line)
    return status_of(child.wait())


class _Session:
    def __init__(self, server: IO[bytes], tools: Tools, reducer: Reducer, threads: ThreadPoolExecutor) -> None:
        self._tools = tools
        self._reducer = reducer
        self._threads = threads
        self._pending: dict[str, tuple[str, Message]] = {}  # by id, the method and parameters of the host's requests
        self._tasks: dict[str, Message] = {}  # by task id, the call whose result the host will fetch later
        self._own: dict[str, Future[Message]] = {}  # by id, the answers to our own requests
        self._server = server
        self._host = open(1, "wb", closefd=False)  # noqa: SIM115

    def from_host(self) -> None:
        # These errors mean that the server has ended.
        with suppress(OSError, RuntimeError), self._server, open(0, "rb", closefd=False) as host:
            for line in host:
                message = _object(loaded(line))
                method, params = message.get("method"), _object(message.get("params"))
                if method == "tools/call" and "id" in message and self._tools.is_ours(params):
                    self._threads.submit(self._answer, message["id"], params)
                    continue
                if method in ("tools/list", "tools/call") and "id" in message:
                    self._pending[repr(message["id"])] = method, params
                elif method in ("tasks/result", "tasks/get") and (call := self._tasks.get(repr(params.get("taskId")))):
                    self._pending[repr(message.get("id"))] = method, call
                _write(self._server, line)

    def from_server(self, line: bytes) -> None:
        message = _object(loaded(line))
        if message.get("method") == "notifications/tools/list_changed" and self._tools.is_frozen:
            return
        # The server's own requests have a method, and ids that may equal the host's.
        identity = "" if "method" in message else repr(message.get("id"))
        method, params = self._pending.pop(identity, ("", {}))
        result = _object(message.get("result"))
        if own := self._own.pop(identity, None):
            own.set_result(result)
        elif not method or not result:
            _write(self._host, line)
        elif method == "tools/list":
            self._revise(line, message, lambda: self._tools.listed(params, result))
        elif "task" in result or result.get("resultType") == "task":
            task = _object(result.get("task", result))  # from 2026-07-28 on, its fields are the result's own
            self._tasks[repr(task.get("taskId"))] = params
            _write(self._host, line)
        elif len(line) < _QUICK:
            self._revise(line, message, lambda: self._called(method, params, result, may_wait=False))
        else:
            self._threads.submit(
                self._revise, line, message, lambda: self._called(method, params, result, may_wait=True)
            )

    def _called(self, method: str, params: Message, result: Message, may_wait: bool) -> Message:
        """The reduced result of a call. `may_wait` allows us to ask the server for the tool's schema first."""
        if method == "tasks/get":  # the task's state, which holds the result once there is one
            if not _object(result.get("result")):
                return result
            return result | {"result": self._called("tools/call", params, result["result"], may_wait)}
        if may_wait and "structuredContent" in result and params["name"] not in self._tools.known:
            with suppress(TimeoutError):
                self._learn_tools(params)
        schema = self._tools.known.get(params["name"], _UNKNOWN).get("outputSchema")
        reduced = results.reduced(result, params, schema, self._reducer, self._tools.route)
        return self._tools.explained(params["name"], reduced)

    def _learn_tools(self, call: Message) -> None:
        """Ask for the tools' schemas. A host may call a tool before it lists any, and validate the result later."""
        meta = {key: value for key, value in _object(call.get("_meta")).items() if key != "progressToken"}
        params: Message = {"_meta": meta}  # it names the protocol's version
        for _ in range(_MOST_PAGES):
            identity = f"extractor-{os.urandom(8).hex()}"
            answer = self._own[repr(identity)] = Future[Message]()
            _write(self._server, _line({"id": identity, "method": "tools/list", "params": params}))
            page = answer.result(_PATIENCE)
            self._tools.known |= {tool["name"]: tool for tool in page.get("tools", ())}
            if page.get("nextCursor") in (None, params.get("cursor")):
                return
            params["cursor"] = page["nextCursor"]

    def _revise(self, line: bytes, message: Message, revised: Callable[[], Message]) -> None:
        try:
            line = spliced(line.decode(), message, message | {"result": revised()}).encode()
        except Exception as error:  # noqa: BLE001 - the host must get its answer, whatever shape the server gave it
            ledger.record(self._reducer.store, ledger.Event("unchanged", reason=f"MCP: {type(error).__name__}"))
        _write(self._host, line)

    def _answer(self, identity: Any, params: Message) -> None:
        try:
            answer = {"result": self._tools.answer(params)}
        except Exception as error:  # noqa: BLE001 - or the host would wait for ever
            answer = {"error": {"code": -32603, "message": f"extractor failed: {type(error).__name__}"}}
        _write(self._host, _line({"id": identity, **answer}))


def _write(stream: IO[bytes], line: bytes) -> None:
    """One write to a buffered file, which no other thread's can split."""
    with suppress(OSError, ValueError):  # that side has gone, and the server's end will be ours
        stream.write(line)
        stream.flush()


def _line(message: Message) -> bytes:
    return json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n"


def _object(value: Any) -> Message:
    return value if isinstance(value, dict) else {}
