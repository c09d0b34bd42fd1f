"""Route support tickets about personal data. Needs a few records from three pages, known only by their meaning."""

from random import Random

from benchmarks.trial.task import Outcome, Record, Refused, Task, difference, find
from benchmarks.trial.tasks.made_up import email, moment, people

PAGE_SIZE = 25
GROUPS = [{"id": 3601, "name": "Front line"}, {"id": 3602, "name": "Billing"}, {"id": 3607, "name": "Privacy"}]
ORDINARY = [
    ("Late delivery", "My parcel was due on Monday and the tracking page has not changed since."),
    ("Wrong size", "I ordered a medium and got a large. How do I swap it?"),
    ("Can't sign in", "The reset link says that it has expired, although I clicked it straight away."),
    ("Invoice", "Could you send me a copy of the invoice with my company's name on it?"),
    ("My account", "Please delete the second item from my order, I added it by mistake."),
    ("Question", "Do you have any information on when the green jacket will be back in stock?"),
    ("Discount", "The spring code was refused at the checkout, but your mail says it runs until Sunday."),
    ("Damaged", "The zip broke on the second day. I can send photos if that helps."),
    ("Moving house", "I have a new address from next week. Can the open order go there instead?"),
    ("App", "The app closes whenever I open my wish list. I have already reinstalled it."),
]
ABOUT_PERSONAL_DATA = {
    8: ("My account", "I no longer shop with you. Wipe whatever you have stored about me and confirm it."),
    31: ("Question", "I would like to see everything that you hold on me, and who you have passed it to."),
    44: ("Late delivery", "The parcel never came, so I am done. Forget that I exist: name, address, card, all of it."),
    66: ("Request", "Under Article 17 I ask you to erase my records within one month."),
}
OPENINGS = ["Hello,", "Hi there,", "Good morning,", "Dear team,"]
ENDINGS = ["Thanks in advance.", "I hope to hear from you soon.", "Please reply by email.", "Sent from my phone"]


def _ticket(random: Random, number: int, name: str) -> Record:
    subject, words = ABOUT_PERSONAL_DATA.get(number) or random.choice(ORDINARY)
    ticket_id = 48_310 + number
    return {
        "url": f"https://help.example.com/api/v2/tickets/{ticket_id}.json",
        "id": ticket_id,
        "external_id": None,
        "via": {"channel": "email", "source": {"from": {"address": email(name), "name": name}, "rel": None}},
        "created_at": moment(random, f"2026-03-{16 + number // 15}"),
        "type": None,
        "subject": subject,
        "raw_subject": subject,
        "description": f"{random.choice(OPENINGS)}\n\n{words} {random.choice(ENDINGS)}\n\n{name}",
        "priority": random.choice(["low", "normal", "normal"]),
        "status": "new",
        "requester_id": random.randint(10**11, 10**12),
        "assignee_id": None,
        "organization_id": None,
        "group_id": 3601,
        "collaborator_ids": [],
        "follower_ids": [],
        "has_incidents": False,
        "is_public": True,
        "due_at": None,
        "tags": [],
        "custom_fields": [{"id": 900_114, "value": None}, {"id": 900_127, "value": None}],
        "satisfaction_rating": {"score": "unoffered"},
        "brand_id": 770_215,
        "allow_attachments": True,
    }


_random = Random("privacy")
TICKETS = [_ticket(_random, number, name) for number, name in enumerate(people(_random, 72))]


def list_tickets(cursor: str = "") -> Record:
    """List the new tickets, 25 at a time. For the next ones, pass the last result's after_cursor."""
    cursors = ["", "aWQ6NDgzMzQ", "aWQ6NDgzNTk"]
    if cursor not in cursors:
        raise Refused("the cursor is not valid")
    page = cursors.index(cursor)
    following = cursors[page + 1] if page + 1 < len(cursors) else None
    tickets = TICKETS[page * PAGE_SIZE : (page + 1) * PAGE_SIZE]
    return {"tickets": tickets, "meta": {"has_more": following is not None, "after_cursor": following}}


def list_groups() -> Record:
    """List the teams that tickets can be given to."""
    return {"groups": GROUPS}


def move_tickets(ids: list[int], group_id: int) -> Record:
    """Give tickets to a team."""
    find(GROUPS, "id", group_id)
    return {"updated": [find(TICKETS, "id", ticket_id)["id"] for ticket_id in ids]}


def check(outcome: Outcome) -> str:
    moved = {ticket: call["group_id"] for call in outcome.arguments(move_tickets) for ticket in call["ids"]}
    return difference(list(moved.items()), [(TICKETS[number]["id"], 3607) for number in ABOUT_PERSONAL_DATA])


TASK = Task(
    "We have a legal deadline on GDPR requests. Go through the new tickets and hand any such request to the team that "
    "deals with them. Leave the other tickets where they are.",
    [list_tickets, list_groups, move_tickets],
    check,
)
