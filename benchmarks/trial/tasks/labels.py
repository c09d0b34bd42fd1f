"""Buy a shipping label for each order. Needs a few fields of every record, from two pages of indented JSON."""

import json
from dataclasses import dataclass
from random import Random

from benchmarks.trial.task import Outcome, Record, Task, difference, find
from benchmarks.trial.tasks.made_up import digits, email, moment, people

PAGE_SIZE = 20
CITIES = [("Leeds", "GB"), ("Bristol", "GB"), ("Dundee", "GB"), ("Exeter", "GB"), ("Lyon", "FR"), ("Graz", "AT")]
GOODS = [("Linen napkin", 90), ("Enamel mug", 310), ("Cast-iron pan", 1900), ("Oak board", 1150), ("Apron", 240)]
SERVICES = [
    {"code": "letter", "use_for": "Addresses in GB, up to 1,000 g"},
    {"code": "parcel", "use_for": "Addresses in GB, over 1,000 g"},
    {"code": "abroad", "use_for": "Addresses outside GB, any weight"},
]


def _order(random: Random, number: int, name: str) -> Record:
    city, country = random.choice(CITIES)
    goods = random.sample(GOODS, random.randint(1, 2))
    address = {
        "name": name,
        "company": None,
        "street1": f"{random.randint(1, 140)} {random.choice(['Mill', 'Station', 'Orchard'])} Road",
        "street2": None,
        "city": city,
        "country": country,
        "phone": None,
        "residential": True,
        "addressVerified": "Address validated successfully",
    }
    items: list[Record] = [
        {
            "orderItemId": random.randint(10**8, 10**9),
            "name": title,
            "imageUrl": f"https://cdn.example.com/products/{digits(random, 20)}.jpg",
            "weight": {"value": grams, "units": "grams"},
            "quantity": 1,
            "unitPrice": round(6 + grams / 40, 2),
            "taxAmount": None,
            "options": [],
        }
        for title, grams in goods
    ]
    return {
        "orderId": 58200 + number * 7,
        "orderKey": digits(random, 32),
        "orderDate": moment(random, f"2026-04-{13 + number // 12}"),
        "orderStatus": "awaiting_shipment",
        "customerEmail": email(name),
        "billTo": address,
        "shipTo": address,
        "items": items,
        "customerNotes": None,
        "gift": False,
        "carrierCode": None,
        "serviceCode": None,
        "weight": {"value": 60 + sum(grams for _, grams in goods), "units": "grams"},
        "insuranceOptions": {"provider": None, "insureShipment": False, "insuredValue": 0},
        "advancedOptions": {"warehouseId": 4471, "storeId": 9012, "saturdayDelivery": False, "customField1": None},
    }


_random = Random("labels")
ORDERS = [_order(_random, number, name) for number, name in enumerate(people(_random, 34))]


@dataclass
class Label:
    orderId: int
    serviceCode: str


def list_orders(page: int = 1) -> str:
    """List the orders that await shipment, 20 to a page."""
    orders = ORDERS[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    return json.dumps({"orders": orders, "total": len(ORDERS), "page": page, "pages": 2}, indent=2)


def list_services() -> list[Record]:
    """List the shipping services, and when the shop uses each."""
    return SERVICES


def buy_labels(labels: list[Label]) -> Record:
    """Buy shipping labels. Each is charged at once."""
    for label in labels:
        find(ORDERS, "orderId", label.orderId)
        find(SERVICES, "code", label.serviceCode)
    return {"bought": len(labels)}


def _service_for(order: Record) -> str:
    if order["shipTo"]["country"] != "GB":
        return "abroad"
    return "parcel" if order["weight"]["value"] > 1000 else "letter"


def check(outcome: Outcome) -> str:
    bought = [(label["orderId"], label["serviceCode"]) for label in outcome.items(buy_labels, "labels")]
    return difference(bought, [(order["orderId"], _service_for(order)) for order in ORDERS])


TASK = Task(
    "The courier comes at four. Get postage for everything that is waiting to go out, with the right service for each.",
    [list_orders, list_services, buy_labels],
    check,
)
