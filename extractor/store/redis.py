"""The shared store, on Redis or Valkey. redis.lua runs in the server, and decides what is evicted."""

import os
import re
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from extractor.errors import StoreError, UsageError
from extractor.store.entry import FORMAT, RECENT_SHARE, Entry, sealed, unsealed

_PREFIX = f"extractor:{FORMAT}:"
_LISTS = [f"extractor:{FORMAT}-order:{name}" for name in ("ordinary", "statistics", "lasting")]
_ORDINARY, _LASTING = b"o", b"l"  # the first byte of an entry
_BATCH = 1000  # guess: keys in one command


class RedisStore:
    def __init__(self, url: str) -> None:
        try:
            # Options in the URL's query, such as socket_timeout, win over these.
            self._client: Any = redis.Redis.from_url(
                url, socket_connect_timeout=0.5, socket_timeout=2, retry=Retry(NoBackoff(), 0)
            )
            self._client.connection_pool.make_connection()  # connects to nothing, but refuses an unknown option
        except (ValueError, TypeError, redis.RedisError):  # their messages may quote the password
            raise UsageError("a Redis store is named redis://[USER:PASSWORD@]HOST[:PORT][/DB][?OPTIONS]") from None
        parts = urlsplit(url)
        self.location = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        with open(os.path.join(os.path.dirname(__file__), "redis.lua"), encoding="utf-8") as script:
            self._script = self._client.register_script(script.read())
        self._watcher = threading.Thread()  # alive for as long as the server is down

    def get(self, key: str) -> bytes | None:
        with self._reach():
            return _value(self._script([*_LISTS, _PREFIX + key], ["get"]))

    def add(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> bytes:
        if (winner := self.get(key)) is not None:
            return winner
        found = b""
        while (other := self._write([Entry(key, value, lasting), *beside], "swap", found)) is not None:
            winner = _value(other)
            if winner is not None:
                return winner
            found = other  # it is damaged, so replace it
        return value

    def put(self, key: str, value: bytes, lasting: bool = False, beside: Sequence[Entry] = ()) -> None:
        self._write([Entry(key, value, lasting), *beside], "put")

    def note(self, entry: Entry) -> None:
        self.put(*entry)

    def delete(self, key: str) -> None:
        with self._reach():
            self._client.unlink(_PREFIX + key)

    def keys(self, prefix: str) -> list[str]:
        with self._reach():
            return sorted({name.decode().removeprefix(_PREFIX) for names in self._scan(prefix) for name in names})

    def values(self, prefix: str) -> Iterator[bytes]:
        names = [_PREFIX + key for key in self.keys(prefix)]
        for start in range(0, len(names), _BATCH):
            with self._reach():
                entries = self._client.mget(names[start : start + _BATCH])
            yield from (value for entry in entries if (value := _value(entry or b"")) is not None)

    def count(self, key: str, amount: int) -> int:
        found: bytes | None = b""
        while found is not None:
            total = int(_value(found) or 0) + amount
            found = self._write([Entry(key, b"%d" % total, lasting=True)], "swap", found)
        return total

    def clear(self, everything: bool = False) -> None:
        with self._reach():
            for names in self._scan(""):
                kinds = zip(names, self._each("GETRANGE", names, 0, 0), strict=True)
                self._each("UNLINK", [name for name, kind in kinds if everything or kind != _LASTING])
            self._client.unlink(*(_LISTS if everything else _LISTS[:1]))

    def info(self) -> dict[str, str | int]:
        with self._reach():
            sizes = [size for names in self._scan("") for size in self._each("STRLEN", names)]
            cap = self._client.info("memory").get("maxmemory", 0)
        return {"location": self.location, "format": FORMAT, "entries": len(sizes), "bytes": sum(sizes), "cap": cap}

    def _write(self, entries: list[Entry], action: str, expected: bytes = b"") -> bytes | None:
        """None once all are written. A swap that does not find `expected` under the first key returns what it found."""
        stored = [(_LASTING if entry.lasting else _ORDINARY) + sealed(entry.value) for entry in entries]
        with self._reach():
            # A call of its own, as a full server evicts as soon as it has received the entries.
            self._script(_LISTS, ["room", sum(map(len, stored)), RECENT_SHARE])
            names = [_PREFIX + entry.key for entry in entries]
            found: bytes | None = self._script([*_LISTS, *names], [action, expected, *stored])
        return found

    def _scan(self, prefix: str) -> Iterator[list[bytes]]:
        pattern, cursor = re.sub(r"[][*?\\]", r"\\\g<0>", _PREFIX + prefix) + "*", None
        while cursor != 0:
            cursor, names = self._client.scan(cursor or 0, pattern, _BATCH)
            yield names

    def _each(self, command: str, names: list[bytes], *arguments: int) -> list[Any]:
        pipeline = self._client.pipeline(transaction=False)
        for name in names:
            pipeline.execute_command(command, name, *arguments)
        return list(pipeline.execute())

    @contextmanager
    def _reach(self) -> Iterator[None]:
        """One call waits for a server that is down. The others fail at once, until a thread sees it come back."""
        if self._watcher.is_alive():
            raise StoreError(f"the store at {self.location} is down")
        try:
            yield
        except redis.AuthenticationError as error:
            raise StoreError(f"the store at {self.location} refused the user name or password") from error
        except (redis.ConnectionError, redis.TimeoutError) as error:
            if not self._watcher.is_alive():
                self._watcher = watcher = threading.Thread(target=_watch, args=[weakref.ref(self._client)], daemon=True)
                watcher.start()
            raise StoreError(f"the store at {self.location} is down: {error}") from error
        except redis.RedisError as error:
            raise StoreError(f"the store at {self.location} can't be used: {error}") from error


def _watch(client: "weakref.ref[Any]") -> None:
    """Returns when the server answers, or when nobody has a use for it any more."""
    while _is_down(client()):
        time.sleep(0.2)


def _is_down(client: Any) -> bool:
    try:
        return bool(client) and not client.ping()
    except redis.RedisError as error:
        return isinstance(error, redis.ConnectionError | redis.TimeoutError)


def _value(entry: bytes) -> bytes | None:
    return unsealed(entry[1:])
