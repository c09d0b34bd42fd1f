"""What one process remembers between requests, within a bound."""

import threading
from collections import OrderedDict
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Memory(Generic[Value]):
    """The least recently used values go first. Safe to share between threads."""

    def __init__(self, cap: int) -> None:
        self._cap = self._room = cap
        self._items: OrderedDict[str, tuple[Value, int]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> Value | None:
        with self._lock:
            if item := self._items.get(key):
                self._items.move_to_end(key)
        return item[0] if item else None

    def put(self, key: str, value: Value, size: int) -> None:
        if size > self._cap:
            return
        with self._lock:
            _, old_size = self._items.pop(key, (value, 0))
            self._room += old_size - size
            self._items[key] = value, size
            while self._room < 0:
                _, (_, freed) = self._items.popitem(last=False)
                self._room += freed
