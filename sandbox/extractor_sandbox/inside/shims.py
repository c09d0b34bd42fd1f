# mypy: ignore-errors
"""Runs inside Monty, first: the parts of ordinary Python that filters use and Monty lacks. See dialect.py."""

import datetime as _datetime
import itertools as _itertools
import json  # noqa: F401 (for the program)

_SETTLED = list, tuple, str, dict, set, int, range  # reading one takes nothing from it
# Monty's own functions, under names that neither a program nor this file replaces.
_iter = iter
_map = map
_zip = zip
_reversed = reversed
_flat = _itertools.chain.from_iterable


def zip(*sources, strict=False):
    """Monty's own `zip`, `enumerate` and `reversed` copy their source, and so miss what a loop does to it."""
    if strict:
        return iter(_zip(*sources, strict=True))
    return _map(lambda *items: items, *sources or [[]])


def enumerate(iterable, start=0):
    return _map(lambda index, item: (index, item), _itertools.count(start), iterable)


def reversed(items):
    if isinstance(items, list):
        return _map(lambda at: items[at], range(len(items))[::-1])
    return iter(_reversed(items))


class _Namespace:
    def __init__(self, members):
        for name, value in members.items():
            setattr(self, name, value)


def _exit():
    raise SystemExit


def _date_fromisoformat(text):
    return _datetime.datetime.fromisoformat(text).date()


def _bound(owner, name, method):
    if isinstance(owner, (str, list, dict, set)) or not hasattr(owner, name):
        return lambda *rest, **named: method(owner, *rest, **named)
    return getattr(owner, name)


def _method_splitlines(text, keepends=False):
    """Only LF ends a line of an output; Python would also split at a form feed or U+2028."""
    lines = text.split("\n")
    last = lines.pop()
    if keepends:
        lines = [line + "\n" for line in lines]
    if last:
        lines.append(last)
    return lines


def _method_union(first, *others):
    return first | {item for other in others for item in other}


def _method_update(container, *others, **named):
    for other in [*others, named]:
        container.update(other)


def _maketrans(old, new="", deleted=""):
    table = old if isinstance(old, dict) else dict(zip(old, new, strict=True)) | dict.fromkeys(deleted)
    return {ord(key) if isinstance(key, str) else key: value for key, value in table.items()}


def _method_translate(text, table):
    values = [table.get(ord(character), character) for character in text]
    return "".join([chr(value) if isinstance(value, int) else value or "" for value in values])


def _itemgetter(*keys):
    return lambda item: item[keys[0]] if len(keys) == 1 else tuple([item[key] for key in keys])


def _rise(heap, at, top=0):
    while at > top and heap[at] < heap[(at - 1) // 2]:
        parent = (at - 1) // 2
        heap[at], heap[parent] = heap[parent], heap[at]
        at = parent


def _sink(heap, top):
    """Down to a leaf and then up again, so that items lie as in Python, which a program can see."""
    at = top
    while 2 * at + 1 < len(heap):
        left = 2 * at + 1
        right = left + 1
        child = right if right < len(heap) and not heap[left] < heap[right] else left
        heap[at], heap[child] = heap[child], heap[at]
        at = child
    _rise(heap, at, top)


def _heapify(heap):
    for top in range(len(heap) // 2)[::-1]:
        _sink(heap, top)


def _heappush(heap, item):
    heap.append(item)
    _rise(heap, len(heap) - 1)


def _heapreplace(heap, item):
    least = heap[0]
    heap[0] = item
    _sink(heap, 0)
    return least


_LOWER = "abcdefghijklmnopqrstuvwxyz"
_modules = {
    "heapq": _Namespace(
        {
            "nlargest": lambda count, items, key=None: sorted(items, key=key, reverse=True)[: max(0, count)],
            "nsmallest": lambda count, items, key=None: sorted(items, key=key)[: max(0, count)],
            "heapify": _heapify,
            "heappush": _heappush,
            "heappop": lambda heap: _heapreplace(heap, heap.pop()) if len(heap) > 1 else heap.pop(),
            "heappushpop": lambda heap, item: _heapreplace(heap, item) if heap and heap[0] < item else item,
            "heapreplace": _heapreplace,
        }
    ),
    "io": _Namespace({"StringIO": lambda text: iter(_method_splitlines(text, True))}),
    "operator": _Namespace({"itemgetter": _itemgetter}),
    "string": _Namespace(
        {
            "digits": "0123456789",
            "hexdigits": "0123456789abcdefABCDEF",
            "ascii_lowercase": _LOWER,
            "ascii_uppercase": _LOWER.upper(),
            "ascii_letters": _LOWER + _LOWER.upper(),
            "punctuation": "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~",
            "whitespace": " \t\n\r\x0b\x0c",
        }
    ),
}
