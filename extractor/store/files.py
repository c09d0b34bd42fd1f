"""The files in a local store's folder, and what can be done with them without opening the database."""

import os
import zlib
from contextlib import suppress

from extractor.store.entry import Entry, unsealed

DATABASE = "cache.db"
ORIGINALS = "original:"  # such keys have files at any size, so that `expand` works where the folder is read-only
_NOTES, _VALUE = "notes", ".val"


def private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def new_name(key: str) -> str:
    return f"{_stem(key)}{os.urandom(8).hex()}{_VALUE}"


def original(folder: str, key: str) -> bytes | None:
    """The value of a key that is always in a file, if that can be found."""
    if not key.startswith(ORIGINALS):
        return None
    with suppress(OSError):
        for name in os.listdir(folder):
            if name.startswith(_stem(key)):
                with open(os.path.join(folder, name), "rb") as file:
                    return unsealed(file.read())
    return None


def add_note(folder: str, entry: Entry) -> int:
    """Append an entry whose value is one line. Returns the size of the notes so far."""
    path = os.path.join(folder, _NOTES)
    line = b"%s %s" % (entry.key.encode(), entry.value)
    while True:
        with open(path, "ab", buffering=0, opener=private) as file, suppress(FileNotFoundError):
            file.write(b"\n%s %s" % (_checksum(line), line))
            if os.path.samestat(os.fstat(file.fileno()), os.stat(path)):  # or they were taken meanwhile
                return file.tell()


def take_notes(folder: str) -> list[Entry]:
    """Remove the notes and return them. Of several processes that try at once, one gets them."""
    taken = os.path.join(folder, new_name(_NOTES))
    try:
        os.rename(os.path.join(folder, _NOTES), taken)
    except OSError:
        return []
    notes = []
    with open(taken, "rb") as file:
        for line in file:
            checksum, _, note = line.removesuffix(b"\n").partition(b" ")
            key, _, value = note.partition(b" ")
            if checksum == _checksum(note):
                notes.append(Entry(key.decode(errors="replace"), value, lasting=True))
    os.remove(taken)
    return notes


def remove_all(folder: str) -> None:
    if not os.path.isdir(folder):
        return
    for name in os.listdir(folder):
        if name.startswith((DATABASE, _NOTES)) or name.endswith(_VALUE):
            os.remove(os.path.join(folder, name))


def _checksum(line: bytes) -> bytes:
    """A full disk can leave part of a note, which must not become an event."""
    return b"%08x" % zlib.crc32(line)


def _stem(key: str) -> str:
    return "".join(filter(str.isalnum, key[:40])) + "."
