"""A made-up tool whose chatter no built-in rule knows, and a filter for it."""

import json
import random

from tests.model_server import fenced

PORTS = ["Aberdeen", "Bergen", "Calais", "Dover", "Esbjerg", "Faro", "Genoa"]
REPLY = fenced('FORMAT = "ferry"\nPROGRAMS = ["ferry"]\nSIGNS = ["Ferry planner"]\nOUTPUT = without("^Weighed ")')
TO_FARO = fenced("OUTPUT = grep('to Faro')")
JSON_REPLY = fenced(
    "OUTPUT = json.dumps([{k: v for k, v in one.items() if not k.endswith('_url')} for one in json.loads(INPUT)])"
)


def plan(seed=0, count=80):
    chatter = [
        f"Weighed route {seed}{n} from {PORTS[n % 7]} to {PORTS[n // 7 % 7]} against tide {n * 37 % 101}\n"
        for n in range(count)
    ]
    return f"Ferry planner 2.{seed}\n{''.join(chatter)}Chosen: route {seed}7, leaving at noon\n"


def manifest(seed=0, count=400):
    """Lines that are all different, so that the built-in result is large."""
    choose = random.Random(seed)

    def word():
        return "".join(choose.choice("bdgklmnprstv") + choose.choice("aeiou") for _ in range(3))

    rows = [f"Passenger {word()} {word()} from {word()} sails to {PORTS[n % 7]}\n" for n in range(count)]
    return f"Manifest {seed}\n{''.join(rows)}End of the manifest\n"


def passengers(seed=0):
    """The same as JSON."""
    rows = [line.split() for line in manifest(seed).splitlines()[1:-1]]
    records = [{"name": f"{row[1]} {row[2]}", "home": row[4], "port": row[7]} for row in rows]
    return json.dumps({"total": len(records), "passengers": records})


def bookings(seed=0, **more):
    records = [
        {
            "id": seed * 100 + n,
            "port": PORTS[n % 7],
            "photo_url": f"https://x.example/{(seed + n + 9) ** 9:x}",
            **more,
        }
        for n in range(40)
    ]
    return json.dumps(records)
