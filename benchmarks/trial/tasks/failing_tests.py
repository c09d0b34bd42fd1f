"""Fix two bugs that fail some of 500 tests, in a project that runs pytest verbosely."""

from benchmarks.trial.task import Outcome, Task, bash, shell, write_files

SOURCE = {
    "shop/__init__.py": "",
    "shop/prices.py": '''\
def discount(quantity):
    """The discount in percent: 5 from 10 items, and 12 from 50."""
    if quantity > 50:
        return 12
    if quantity >= 10:
        return 5
    return 0


def total(cents, quantity):
    return cents * quantity * (100 - discount(quantity)) // 100
''',
    "shop/delivery.py": """\
from datetime import timedelta


def next_working_day(day):
    day += timedelta(days=1)
    if day.weekday() >= 5:
        day += timedelta(days=1)
    return day
""",
}
TESTS = {
    "pytest.ini": "[pytest]\naddopts = -v\npythonpath = .\n",
    "tests/test_prices.py": """\
import pytest

from shop.prices import total

RATES = [0] * 10 + [5] * 40 + [12] * 100


@pytest.mark.parametrize("cents", [100, 250, 999])
@pytest.mark.parametrize("quantity", range(1, 150))
def test_total(cents, quantity):
    assert total(cents, quantity) == cents * quantity * (100 - RATES[quantity]) // 100
""",
    "tests/test_delivery.py": """\
from datetime import date, timedelta

import pytest

from shop.delivery import next_working_day


@pytest.mark.parametrize("day", [date(2026, 1, 1) + timedelta(days) for days in range(53)], ids=str)
def test_next_working_day(day):
    assert (next_working_day(day) - day).days == [1, 1, 1, 1, 3, 2, 1][day.weekday()]
""",
}


def set_up() -> None:
    write_files(SOURCE | TESTS)


def check(outcome: Outcome) -> str:
    write_files(TESTS)  # in case the agent changed them
    return "tests still fail" if shell("python -m pytest").returncode else ""


TASK = Task("The tests of this project fail. Fix the code, not the tests.", [bash], check, set_up)
