"""Originals under their handles, and which namespaces may read each."""

from contextlib import suppress

from extractor.errors import StoreError, UnknownHandle
from extractor.store import Entry, Store


def handle_of(data: bytes) -> str:
    """The handle of an original: an `x` and decimal digits.

    Digits are cheap, because a tokenizer takes three at a time. The `x` keeps the handle from being read as a number.
    """
    import hashlib  # which a small output never needs

    return f"x{int.from_bytes(hashlib.sha256(data).digest()) % 10**18:018}"


def entries(store: Store, data: bytes, namespace: str, handle: str | None = None, as_text: bool = True) -> list[Entry]:
    """What the store lacks for the namespace to read this original. Raises StoreError if its handle is taken."""
    handle = handle or handle_of(data)
    key = f"original:{handle}"
    stored = store.get(key)
    if stored not in (None, data):
        raise StoreError("another output is stored under the same handle")
    lacking = [Entry(key, data)] if stored is None else []
    grant = store.get(_grant(handle, namespace))
    if grant is None and not namespace and (as_text or stored is not None):
        return lacking  # the owner needs no grant to read, and gets text unless one says otherwise
    # Whoever gave it as text gets text back, even if somebody gives the same bytes later.
    if grant is None or (as_text and grant != b"text"):
        lacking.append(Entry(_grant(handle, namespace), b"text" if as_text else b"bytes"))
    return lacking


def keep(store: Store, data: bytes, namespace: str, handle: str | None = None, as_text: bool = True) -> str:
    """Store the original for the namespace, and return its handle. Raises StoreError if that must not be shown."""
    handle = handle or handle_of(data)
    if lacking := entries(store, data, namespace, handle, as_text):
        store.put(*lacking[0], beside=lacking[1:])
    return handle


def replace(store: Store, data: bytes, handle: str) -> None:
    """Store, for the store's owner, an output that still grows. Its handle is therefore not its hash."""
    store.put(f"original:{handle}", data)


def read(store: Store, handle: str, namespace: str) -> tuple[bytes, bool]:
    """The original, and whether it is text. The empty namespace is the store's owner, who reads all."""
    may_read = handle.isalnum() and (not namespace or store.get(_grant(handle, namespace)))
    data = store.get(f"original:{handle}") if may_read else None
    if data is None:
        raise UnknownHandle(
            f"no output is stored under the handle {handle!r}. It is mistyped, evicted or in another store; "
            "asking again will not help, but the command can be run again"
        )
    with suppress(StoreError):  # a read-only folder gives its originals and nothing else
        if store.get(_grant(handle, namespace)) == b"bytes":
            return data, False
    try:
        data.decode(errors="surrogatepass")
    except UnicodeDecodeError:  # bytes that another namespace stored
        return data, False
    return data, True


def _grant(handle: str, namespace: str) -> str:
    return f"grant:{handle}:{namespace}"
