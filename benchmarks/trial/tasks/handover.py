"""Reassign the incidents of people who are away. Needs a join of three tools' results, two of them large."""

import json
from dataclasses import dataclass
from random import Random

from benchmarks.trial.task import Outcome, Record, Task, difference, find
from benchmarks.trial.tasks.made_up import digits, email, moment, people

TODAY = "2026-08-12"
ABSENCES = {3: ("08-10", "08-21"), 9: ("07-27", "08-07"), 14: ("08-03", "08-14"), 20: ("08-17", "08-28")}
SYMPTOMS = ["High latency", "Error rate over 2%", "Disk 85% full", "Queue is growing", "Certificate expires soon"]


def _reference(random: Random, kind: str, summary: str) -> Record:
    key = "P" + digits(random, 6).upper()
    return {
        "id": key,
        "type": f"{kind}_reference",
        "summary": summary,
        "self": f"https://api.example.com/{kind}s/{key}",
        "html_url": f"https://ops.example.com/{kind}s/{key}",
    }


def _user(random: Random, number: int, reference: Record) -> Record:
    time_off = []
    if number in ABSENCES:
        first, last = ABSENCES[number]
        time_off.append({"first_day": f"2026-{first}", "last_day": f"2026-{last}"})
    return reference | {
        "type": "user",
        "name": reference["summary"],
        "email": email(reference["summary"]),
        "time_zone": "Europe/London",
        "avatar_url": f"https://cdn.example.com/avatars/{digits(random, 32)}.png",
        "role": "user",
        "description": None,
        "time_off": time_off,
        "contact_methods": [_reference(random, "contact_method", "Mobile")],
    }


def _incident(random: Random, number: int, assignee: Record) -> Record:
    service = random.choice(SERVICES)
    title = f"{random.choice(SYMPTOMS)} on {service['summary']}"
    created = moment(random, f"2026-08-{1 + number // 4:02}")
    return _reference(random, "incident", f"[#{2200 + number}] {title}") | {
        "type": "incident",
        "incident_number": 2200 + number,
        "title": title,
        "created_at": created,
        "status": random.choice(["triggered", "acknowledged"]),
        "incident_key": digits(random, 32),
        "service": service,
        "assignments": [{"at": created, "assignee": assignee}],
        "alert_counts": {"all": 1, "triggered": 1, "resolved": 0},
        "is_mergeable": True,
        "pending_actions": [],
        "priority": None,
        "urgency": random.choice(["low", "low", "high"]),
    }


_random = Random("handover")
SERVICES = [_reference(_random, "service", name) for name in ("checkout", "search", "mailer", "ledger")]
_STAFF = [_reference(_random, "user", name) for name in people(_random, 26)]
USERS = [_user(_random, number, reference) for number, reference in enumerate(_STAFF)]
ON_CALL = [{"service": service, "user": user} for service, user in zip(SERVICES, _STAFF[4:8], strict=True)]
_assignees = _random.sample([*_STAFF, *_STAFF[2:4], *_STAFF[9:15], _STAFF[3]], 35)
INCIDENTS = [_incident(_random, number, assignee) for number, assignee in enumerate(_assignees)]


@dataclass
class Assignment:
    incident_id: str
    user_id: str


def list_incidents() -> str:
    """List the open incidents."""
    return json.dumps({"incidents": INCIDENTS, "more": False}, indent=2)


def list_users() -> str:
    """List the people in the account, with their booked time off."""
    return json.dumps({"users": USERS, "more": False}, indent=2)


def list_oncalls() -> str:
    """List who is on call now for each service."""
    return json.dumps({"oncalls": ON_CALL}, indent=2)


def reassign_incidents(assignments: list[Assignment]) -> Record:
    """Assign incidents to other people, who are paged."""
    for assignment in assignments:
        find(INCIDENTS, "id", assignment.incident_id)
        find(USERS, "id", assignment.user_id)
    return {"reassigned": len(assignments)}


def check(outcome: Outcome) -> str:
    away = [user["id"] for user in USERS for off in user["time_off"] if off["first_day"] <= TODAY <= off["last_day"]]
    wanted = [
        (incident["id"], find(ON_CALL, "service", incident["service"])["user"]["id"])
        for incident in INCIDENTS
        if incident["assignments"][0]["assignee"]["id"] in away
    ]
    done = {one["incident_id"]: one["user_id"] for one in outcome.items(reassign_incidents, "assignments")}
    return difference(list(done.items()), wanted)


TASK = Task(
    "It is 12 August 2026, and some open incidents are sitting with people who are on holiday today. Give each of "
    "those to whoever is on call for its service.",
    [list_incidents, list_users, list_oncalls, reassign_incidents],
    check,
)
