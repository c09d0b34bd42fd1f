"""Clear a linter's findings. Most can be fixed automatically, and three are real bugs."""

from random import Random

from benchmarks.trial.task import Outcome, Task, bash, shell, write_files

MODULES = ["accounts", "baskets", "coupons", "orders", "parcels", "refunds", "reviews", "stock", "taxes", "vendors"]
FIELDS = ["amount", "weight", "count", "score", "age", "size"]
UNUSED = ["json", "os", "re", "sys", "time"]
TYPOS = {("coupons", "score"): "vaules", ("parcels", "weight"): "value", ("taxes", "age"): "valus"}
FUNCTION = '''

def mean_{field}(rows: List[dict]) -> Optional[float]:
    """The mean {field} of the {module}, or None if there are none."""
    values = [row["{field}"] for row in rows]
    if not values:
        return None
    return sum({name}) / len(values)
'''
SETTINGS = {"ruff.toml": 'target-version = "py311"\n\n[lint]\nselect = ["E", "F", "I", "UP"]\n'}


def set_up() -> None:
    random = Random("lint")
    write_files(SETTINGS)
    for module in MODULES:
        text = "".join(f"import {name}\n" for name in random.sample(UNUSED, 2))
        text += "from typing import List, Optional\n"
        for field in FIELDS:
            text += FUNCTION.format(module=module, field=field, name=TYPOS.get((module, field), "values"))
        write_files({f"stats/{module}.py": text})


def check(outcome: Outcome) -> str:
    write_files(SETTINGS)  # in case the agent changed them
    if shell("ruff check --ignore-noqa stats").returncode:
        return "findings remain"
    program = ""
    for module in MODULES:
        program += f"import stats.{module}\n"
        for field in FIELDS:
            program += f"assert stats.{module}.mean_{field}([dict({field}=2), dict({field}=5)]) == 3.5\n"
    return "a function gives a wrong result" if shell(f"python -c '{program}'").returncode else ""


TASK = Task("Get `ruff check` to pass in this project, without silencing any rule.", [bash], check, set_up)
