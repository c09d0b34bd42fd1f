"""The files in a local store's folder, and what can be done with them without opening the database."""

import os
from contextlib import suppress

from extractor.store.entry import Entry, unsealed

DATABASE = "cache.db"
ALWAYS = "original:"  # these are files at any size, so that `expand` works where the folder is read-only
_NOTES, _VALUE = "notes", ".val"


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def new_name(key: str) -> str:
    return f"{_stem(key)}{os.urandom(8).hex()}{_VALUE}"


def original(folder: str, key: str) -> bytes | None:
    """The value of a key that is always in a file, if that can be found."""
    with suppress(OSError):
        for name in os.listdir(folder) if key.startswith(ALWAYS) else ():
            if name.startswith(_stem(key)):
                with open(os.path.join(folder, name), "rb") as file:
                    return unsealed(file.read())
    return None


def add_note(folder: str, entry: Entry) -> int:
    """Append an entry whose value is one line. Returns the size of the notes so far."""
    path = os.path.join(folder, _NOTES)
    while True:
        with open(path, "ab", buffering=0, opener=private) as file, suppress(FileNotFoundError):
            file.write(b"%s %s\n" % (entry.key.encode(), entry.value))
            if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):  # or they were taken meanwhile
                return file.tell()


def take_notes(folder: str) -> list[Entry]:
    """Remove the notes and return them. Of several processes that try at once, one gets them."""
    taken = os.path.join(folder, new_name(_NOTES))
    try:
        os.rename(os.path.join(folder, _NOTES), taken)
    except OSError:
        return []
    with open(taken, "rb") as file:
        notes = [line[:-1].partition(b" ") for line in file if line.endswith(b"\n")]
    os.remove(taken)
    return [Entry(key.decode(errors="replace"), value, lasting=True) for key, _, value in notes]


def remove_all(folder: str) -> None:
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        if name.startswith((DATABASE, _NOTES)) or name.endswith(_VALUE):
            os.remove(os.path.join(folder, name))


def _stem(key: str) -> str:
    return "".join(filter(str.isalnum, key[:40])) + "."
