"""Twenty questions on outputs of over 1 MB, with computed answers. They were fixed before any reply existed.

An answer is a number, or the words that name each wanted record.
"""

import csv
import json
import re
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

Answer = float | list[str]


class Question(NamedTuple):
    fixture: str
    text: str
    answer: Callable[[str], Answer]


def _rows(text: str) -> list[dict[str, str]]:
    return list(csv.DictReader(text.splitlines()))


def _requests(text: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in text.splitlines()]


def _counted(pattern: str) -> Callable[[str], Answer]:
    return lambda text: len(re.findall(pattern, text, re.MULTILINE))


def _summed(pattern: str) -> Callable[[str], Answer]:
    return lambda text: sum(map(float, re.findall(pattern, text, re.MULTILINE)))


def _commonest(pattern: str) -> Callable[[str], Answer]:
    return lambda text: [Counter(re.findall(pattern, text, re.MULTILINE)).most_common(1)[0][0]]


def _largest(pattern: str, count: int) -> Callable[[str], Answer]:
    """The pattern's groups are a size and a name."""
    return lambda text: [
        name for _, name in sorted(re.findall(pattern, text, re.MULTILINE), key=lambda pair: -float(pair[0]))[:count]
    ]


QUESTIONS = [
    Question(
        "orders-csv",
        "What is the sum of the total column for orders to fr that were placed in March 2025?",
        lambda text: sum(float(r["total"]) for r in _rows(text) if r["country"] == "fr" and "2025-03" in r["placed"]),
    ),
    Question(
        "orders-csv",
        'How many orders are for the item "Tea, green" with a quantity of 5 or more?',
        lambda text: sum(r["item"] == "Tea, green" and int(r["quantity"]) >= 5 for r in _rows(text)),
    ),
    Question(
        "orders-csv",
        "Which three invoices for a Mug have the highest totals?",
        lambda text: [
            r["invoice"] for r in sorted(_rows(text), key=lambda r: -float(r["total"]) * (r["item"] == "Mug"))[:3]
        ],
    ),
    Question(
        "orders-csv",
        "Show the orders to se that were delivered on 2025-06-12.",
        lambda text: [r["invoice"] for r in _rows(text) if (r["country"], r["delivered"]) == ("se", "2025-06-12")],
    ),
    Question(
        "stock-json",
        "How many units are on hand in the Lyon warehouse in all?",
        lambda text: sum(item["on_hand"] for item in json.loads(text) if item["warehouse"] == "Lyon"),
    ),
    Question(
        "stock-json",
        "For how many items is on_hand less reserved below reorder_at?",
        lambda text: sum(item["on_hand"] - item["reserved"] < item["reorder_at"] for item in json.loads(text)),
    ),
    Question(
        "stock-json",
        "Which SKUs are on shelf 12-7 in Leipzig?",
        lambda text: [i["sku"] for i in json.loads(text) if (i["warehouse"], i["shelf"]) == ("Leipzig", "12-7")],
    ),
    Question(
        "nginx-lines",
        "How many bytes were sent in all in answer to POST requests?",
        lambda text: sum(request["bytes"] for request in _requests(text) if request["method"] == "POST"),
    ),
    Question(
        "nginx-lines",
        "How many different clients asked for a URI that starts with /api/products/4?",
        lambda text: len({r["client"] for r in _requests(text) if r["uri"].startswith("/api/products/4")}),
    ),
    Question(
        "nginx-lines",
        "What are the ids of the requests for /health from 203.0.113.24?",
        lambda text: [r["id"] for r in _requests(text) if (r["client"], r["uri"]) == ("203.0.113.24", "/health")],
    ),
    Question("nginx-access", "How many requests by curl were for a path under /api/?", _counted(r' /api/.*"curl/')),
    Question("nginx-access", "Which address sent the most POST requests?", _commonest(r'^(\S+) .*\] "POST ')),
    Question(
        "postgres-server",
        "How many milliseconds did the UPDATE statements take in all?",
        _summed(r"duration: ([\d.]+) ms  statement: UPDATE"),
    ),
    Question("postgres-server", "Which process id ran ROLLBACK most often?", _commonest(r"\[(\d+)\].* ROLLBACK;")),
    Question("git-log", "How many lines were added to tax/jobs.py in all?", _summed(r"^(\d+)\t\d+\ttax/jobs\.py$")),
    Question(
        "git-log",
        "How many commits did cart-team author in January 2025, by author date?",
        _counted(r"^Author: +cart-team .*\nAuthorDate: 2025-01"),
    ),
    Question(
        "find-sizes",
        "Which are the two largest files whose names end in .py?",
        _largest(r"^\S+ +(\d+) \S+ \S+ (.*\.py)$", 2),
    ),
    Question(
        "pytest-durations",
        "How many seconds did the teardowns of the tests for de take in all?",
        _summed(r"^([\d.]+)s teardown .*-de\]$"),
    ),
    Question(
        "strace", "How many calls of write returned more than 10,000?", _counted(r" write\(.*= (?!10000 )\d{5,} <")
    ),
    Question(
        "diff-versions",
        "How many packages whose names start with shop-http- changed their version?",
        _counted(r"^shop-http-.*\|"),
    ),
]
