"""Invoice each client for a week's hours. Needs a total over every record of one long line of JSON."""

from collections import Counter
from dataclasses import dataclass
from random import Random

from benchmarks.trial.task import Outcome, Record, Task, difference, find
from benchmarks.trial.tasks.made_up import moment, people

CLIENTS: list[Record] = [
    {"id": 7100 + number * 13, "name": name, "currency": "EUR", "hourly_rate": rate}
    for number, (name, rate) in enumerate(
        [("Alder Foods", 90), ("Brook Cycles", 110), ("Cove Dental", 80), ("Dune Books", 100), ("Elm Hotels", 120)]
    )
]
NOTES = ["Checkout redesign", "Call about the launch", "Fixes after review", "Photo editing", "Copy for the newsletter"]


def _entry(random: Random, number: int, person: str) -> Record:
    client = random.choice(CLIENTS)
    day = f"2026-05-{11 + number // 10}"
    hours = random.choice([0.5, 1.0, 1.5, 2.0, 3.0, 4.0])
    return {
        "id": 2_660_100 + number * 31,
        "spent_date": day,
        "hours": hours,
        "rounded_hours": hours,
        "notes": random.choice(NOTES),
        "is_locked": False,
        "locked_reason": None,
        "is_billed": False,
        "timer_started_at": None,
        "is_running": False,
        "billable": random.random() > 0.2,
        "budgeted": False,
        "created_at": moment(random, day),
        "updated_at": moment(random, "2026-05-16"),
        "user": {"name": person},
        "client": {"id": client["id"], "name": client["name"], "currency": "EUR"},
        "project": {"id": client["id"] * 3, "name": "Website", "code": None},
        "task_assignment": {"id": random.randint(10**7, 10**8), "is_active": True, "budget": None},
        "invoice": None,
        "external_reference": None,
    }


_random = Random("invoices")
_staff = people(_random, 4)
ENTRIES = [_entry(_random, number, _random.choice(_staff)) for number in range(48)]


@dataclass
class Invoice:
    client_id: int
    hours: float
    hourly_rate: float


def list_time_entries(first_day: str, last_day: str) -> Record:
    """List the time entries between two days, both included. Days are written YYYY-MM-DD."""
    entries = [entry for entry in ENTRIES if first_day <= entry["spent_date"] <= last_day]
    return {"time_entries": entries, "total_entries": len(entries), "next_page": None}


def list_clients() -> Record:
    """List the clients, with their agreed rates."""
    return {"clients": CLIENTS}


def create_invoices(invoices: list[Invoice]) -> Record:
    """Create invoices and send them to the clients."""
    for invoice in invoices:
        find(CLIENTS, "id", invoice.client_id)
    return {"sent": len(invoices)}


def check(outcome: Outcome) -> str:
    hours: Counter[int] = Counter()
    for entry in ENTRIES:
        if entry["billable"]:
            hours[entry["client"]["id"]] += entry["hours"]
    sent = [(one["client_id"], one["hours"], one["hourly_rate"]) for one in outcome.items(create_invoices, "invoices")]
    return difference(sent, [(client["id"], hours[client["id"]], client["hourly_rate"]) for client in CLIENTS])


TASK = Task(
    "Bill our clients for the week of 11 to 15 May 2026, one invoice each. Leave out time that we can't charge for.",
    [list_time_entries, list_clients, create_invoices],
    check,
)
