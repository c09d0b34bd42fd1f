"""Repair the rows that a talkative script skips. It exits with 0, and mentions them only in passing."""

from pathlib import Path
from random import Random

from benchmarks.trial.task import Outcome, Task, bash, shell, write_files

DEPOTS = ["north", "south", "harbour"]
MISTAKES = {87: ("depot", "habour"), 240: ("units", "1O5"), 391: ("counted", "14/07/2026")}
MEANT = {87: ("depot", "harbour"), 240: ("units", "105"), 391: ("counted", "2026-07-14")}
SCRIPT = {
    "load.py": """\
import csv
from datetime import date

DEPOTS = {"north", "south", "harbour"}

with open("stock.csv") as source, open("loaded.txt", "w") as loaded:
    for number, row in enumerate(csv.DictReader(source), 2):
        try:
            if row["depot"] not in DEPOTS:
                raise ValueError(f"no depot is called {row['depot']}")
            units = int(row["units"])
            counted = date.fromisoformat(row["counted"])
        except ValueError as error:
            print(f"INFO line {number}: left out {row['sku']}: {error}")
            continue
        print(row["sku"], row["depot"], units, counted, file=loaded)
        print(f"INFO line {number}: stored {row['sku']} depot={row['depot']} units={units} counted={counted}")
print("INFO finished")
"""
}


def _rows(changes: dict[int, tuple[str, str]]) -> list[list[str]]:
    random = Random("stock")
    rows = []
    for number in range(480):
        row = {
            "sku": f"SKU-{20_000 + number * 17}",
            "depot": random.choice(DEPOTS),
            "units": str(random.randint(0, 400)),
            "counted": f"2026-07-{random.randint(1, 28):02}",
        }
        if number in changes:
            column, value = changes[number]
            row[column] = value
        rows.append(list(row.values()))
    return rows


def set_up() -> None:
    lines = ["sku,depot,units,counted", *map(",".join, _rows(MISTAKES))]
    write_files(SCRIPT | {"stock.csv": "\n".join(lines) + "\n"})


def check(outcome: Outcome) -> str:
    write_files(SCRIPT | {"loaded.txt": ""})  # in case the agent changed them
    shell("python load.py")
    loaded = [line.split() for line in Path("loaded.txt").read_text(encoding="utf-8").splitlines()]
    return "" if loaded == _rows(MEANT) else "some rows are missing or wrong"


TASK = Task(
    "Load the stock count with `python load.py`. Every row has to get in, so correct any slips in stock.csv.",
    [bash],
    check,
    set_up,
)
