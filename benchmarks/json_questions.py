"""Write a corpus of questions on JSON of about 25,000 tokens, for `score_answers --corpus`.

The data is made up and seeded. Each question's needs are computed from the data, so no model labelled them.
"""

import argparse
import json
import lzma
import random

NAMES = ["alder", "birch", "cedar", "elm", "fir", "hazel", "larch", "maple", "oak", "pine", "rowan", "yew"]


def invoices(chance):
    return [
        {
            "number": f"INV-{4000 + n}",
            "customer": {"name": f"{chance.choice(NAMES).title()} {chance.choice(['Ltd', 'Farm'])}", "id": n % 83},
            "issued": f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            "currency": chance.choice(["EUR", "EUR", "GBP", "USD"]),
            "total": chance.randint(1000, 900_000) / 100,
            "days_overdue": chance.choice([0] * 9 + [chance.randint(1, 120)]),
            "lines": [{"sku": f"T-{chance.randint(100, 400)}", "count": chance.randint(1, 9)} for _ in range(2)],
        }
        for n in range(200)
    ]


def hosts(chance):
    return [
        {
            "host": f"{chance.choice(NAMES)}-{n}",
            "zone": chance.choice(["north", "south", "east"]),
            "agent": f"4.{chance.randint(8, 30)}.{chance.randint(0, 9)}",
            "disk": {"size_gb": (size := chance.choice([100, 250, 500])), "used_gb": chance.randint(5, size)},
            "owners": chance.sample(NAMES, chance.choice([0] + [1, 2] * 30)),
            "uptime_hours": chance.randint(1, 9000),
        }
        for n in range(270)
    ]


def top(rows, count, key):
    return sorted(rows, key=key, reverse=True)[:count]


def questions(bills, machines):
    """Each question, with the key of its list, the records that answer it and the members that must be shown."""
    of_bills = {
        "What is the total of INV-4117?": ([bills[117]], "total"),
        "Which invoices are more than 90 days overdue?": ([b for b in bills if b["days_overdue"] > 90], "days_overdue"),
        "What are the three largest invoices in pounds?": (
            top([b for b in bills if b["currency"] == "GBP"], 3, lambda b: b["total"]),
            "total",
        ),
        "Which invoices went to customer 41?": ([b for b in bills if b["customer"]["id"] == 41], "number"),
        "Which dollar invoices were issued in February?": (
            [b for b in bills if b["currency"] == "USD" and b["issued"][5:7] == "02"],
            "issued",
        ),
        "Which invoice is the oldest?": ([min(bills, key=lambda b: b["issued"])], "issued"),
    }
    of_machines = {
        "Which hosts have no owner?": ([m for m in machines if not m["owners"]], "host"),
        "Which disks are over 97% full?": (
            [m for m in machines if m["disk"]["used_gb"] > 0.97 * m["disk"]["size_gb"]],
            "host",
        ),
        "Which hosts in the north run an agent older than 4.10?": (
            [m for m in machines if m["zone"] == "north" and int(m["agent"].split(".")[1]) < 10],
            "agent",
        ),
        "Which five hosts were restarted most recently?": (top(machines, 5, lambda m: -m["uptime_hours"]), "host"),
        f"Which zone is {machines[203]['host']} in?": ([machines[203]], "zone"),
        "Which host in the east has been up the longest?": (
            top([m for m in machines if m["zone"] == "east"], 1, lambda m: m["uptime_hours"]),
            "uptime_hours",
        ),
    }
    for question, (rows, member) in of_bills.items():
        yield question, "invoices", [list(dict.fromkeys([row["number"], str(row[member])])) for row in rows]
    for question, (rows, member) in of_machines.items():
        yield question, "hosts", [list(dict.fromkeys([row["host"], str(row[member])])) for row in rows]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="the .jsonl.xz file to write")
    chance = random.Random(1)
    data = {"invoices": invoices(chance), "hosts": hosts(chance)}
    with lzma.open(parser.parse_args().corpus, "wt") as corpus:
        for number, (question, key, needs) in enumerate(questions(data["invoices"], data["hosts"])):
            text = json.dumps({key: data[key], "next": None}, indent=2)
            case = {"id": f"{key}-{number}", "family": key, "command": f"curl -s localhost:8000/{key}", "text": text}
            print(json.dumps(case | {"question": question, "needs_question": True, "needs": needs}), file=corpus)


if __name__ == "__main__":
    main()
