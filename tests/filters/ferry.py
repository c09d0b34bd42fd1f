"""A made-up tool whose chatter no built-in rule knows, and a filter for it."""

import json

from tests.model_server import fenced

PORTS = ["Aberdeen", "Bergen", "Calais", "Dover", "Esbjerg", "Faro", "Genoa"]
REPLY = fenced('FORMAT = "ferry"\nPROGRAMS = ["ferry"]\nSIGNS = ["Ferry planner"]\nOUTPUT = without("^Weighed ")')
JSON_REPLY = fenced(
    "OUTPUT = json.dumps([{k: v for k, v in one.items() if not k.endswith('_url')} for one in json.loads(INPUT)])"
)


def plan(seed=0, count=80):
    chatter = [
        f"Weighed route {seed}{n} from {PORTS[n % 7]} to {PORTS[n // 7 % 7]} against tide {n * 37 % 101}\n"
        for n in range(count)
    ]
    return f"Ferry planner 2.{seed}\n{''.join(chatter)}Chosen: route {seed}7, leaving at noon\n"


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
