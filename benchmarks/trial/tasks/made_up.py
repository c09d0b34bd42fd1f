"""Names and ids for made-up data."""

from random import Random

FIRST_NAMES = ["Alma", "Boris", "Carys", "Dario", "Elin", "Farid", "Gwen", "Hanno", "Isla", "Jonas", "Keira", "Luc"]
LAST_NAMES = ["Ardwell", "Brenning", "Caldmoor", "Dravik", "Elsworth", "Fairlund", "Grenholt", "Hallam", "Istvane"]


def people(random: Random, count: int) -> list[str]:
    """Full names, all different."""
    return random.sample([f"{first} {last}" for first in FIRST_NAMES for last in LAST_NAMES], count)


def email(name: str) -> str:
    return name.lower().replace(" ", ".") + "@example.com"


def digits(random: Random, length: int) -> str:
    """Hexadecimal digits, as in an id or a hash."""
    return "".join(random.choices("0123456789abcdef", k=length))


def moment(random: Random, day: str) -> str:
    """A time within the working hours of this day."""
    return f"{day}T{random.randint(8, 17):02}:{random.randint(0, 59):02}:{random.randint(0, 59):02}Z"
