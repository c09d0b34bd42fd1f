"""Review an expense report against a policy. Needs a few sentences of a long HTML page inside JSON."""

from random import Random

from benchmarks.trial.task import Outcome, Record, Task, difference, find

RULES = {
    "Hotels": "A room may cost up to 140 euros a night, or 190 in Paris, London and Zurich.",
    "Rail": "First class is paid for only when the journey takes more than four hours.",
    "Meals": "Dinner is covered up to 45 euros a head.",
    "Taxis": "A cab is paid for only between 22:00 and 06:00, or when carrying equipment.",
    "Incidentals": "Laundry is covered on trips of five nights or more.",
    "Changes this year": "From 1 March 2026 the evening meal allowance is 55 euros, whatever is said above.",
}
TOPICS = ["Purpose", "Approval", "Booking", "Flights", "Insurance", "Visas", "Company cards", "Receipts", "Currency"]
WHO = ["Travellers", "Line managers", "Team assistants", "Budget holders", "New colleagues", "Contractors"]
ADVICE = [
    "are encouraged to plan early, since this usually gives a better choice",
    "can find the relevant forms on the finance pages of the intranet",
    "should think about whether a video call would do as well",
    "may ask the travel desk for advice on working days",
    "are reminded that records are kept for the auditors",
    "will find worked examples in the induction course",
    "should keep their contact details up to date in the staff directory",
]
WHEN = ["before a trip", "when plans change", "at the end of each quarter", "in case of doubt", "after they return"]
LINES = [  # what was claimed, its cost in euros, and whether the policy allows it
    ("Hotel in Zurich, 2 nights at 182", 364, True),
    ("Hotel in Basel, 1 night", 171, False),
    ("Train from Cologne to Zurich, first class, 5 h 10 min", 168, True),
    ("Train from Zurich to Basel, first class, 55 min", 62, False),
    ("Dinner alone, 14 April", 52, True),
    ("Dinner alone, 15 April", 68, False),
    ("Taxi from the station to the hotel at 23:20, no equipment", 31, True),
    ("Hotel laundry", 24, False),
]


def _policy(random: Random) -> str:
    html = ""
    for heading in [*TOPICS[:5], *RULES, *TOPICS[5:]]:
        sentences = [f"{random.choice(WHO)} {random.choice(ADVICE)} {random.choice(WHEN)}." for _ in range(18)]
        if heading in RULES:
            sentences[random.randint(2, 16)] = RULES[heading]
        html += f"<h2>{heading}</h2>"
        for first in range(0, len(sentences), 3):
            text = " ".join(sentences[first : first + 3])
            html += f'<p local-id="{random.getrandbits(48):x}"><span style="color: rgb(23,43,77);">{text}</span></p>'
    return html


PAGES = [
    {"id": "884211", "title": "Travel and expenses policy", "html": _policy(Random("expenses"))},
    {"id": "884390", "title": "How to file an expense report", "html": "<p>Scan your receipts into the portal.</p>"},
]


def list_pages() -> list[Record]:
    """List the pages of the finance handbook."""
    return [{"id": page["id"], "title": page["title"]} for page in PAGES]


def get_page(page_id: str) -> Record:
    """Get a page of the finance handbook."""
    page = find(PAGES, "id", page_id)
    body = {"storage": {"value": page["html"], "representation": "storage"}}
    return {"id": page_id, "status": "current", "title": page["title"], "version": {"number": 23}, "body": body}


def get_expense_report(report_id: str) -> Record:
    """Get an expense report and its lines."""
    lines = [{"line": number, "text": text, "euros": euros} for number, (text, euros, _) in enumerate(LINES, 1)]
    return find([{"id": "ER-2291", "trip": "13 to 16 April 2026, 3 nights", "lines": lines}], "id", report_id)


def submit_review(report_id: str, rejected_lines: list[int], comment: str) -> str:
    """Reject some lines of an expense report, and approve the others."""
    get_expense_report(report_id)
    return "The review was sent."


def check(outcome: Outcome) -> str:
    wanted = [number for number, (_, _, is_allowed) in enumerate(LINES, 1) if not is_allowed]
    return difference(outcome.items(submit_review, "rejected_lines"), wanted)


TASK = Task(
    "Review expense report ER-2291 for me. Reject the lines that our policy doesn't allow, with a short reason.",
    [list_pages, get_page, get_expense_report, submit_review],
    check,
)
