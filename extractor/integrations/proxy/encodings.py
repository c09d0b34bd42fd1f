"""Undoes a body's Content-Encoding, within the size limit."""

import gzip
import sys
import zlib
from io import BytesIO

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["LARGEST_REQUEST", "TooLarge", "decoded", "zstd"]

LARGEST_REQUEST = 64 * 2**20


class TooLarge(Exception):
    pass


def decoded(body: bytes, encoding: str) -> bytes | None:
    """None if the encoding is unknown or the data is damaged: then the body is not ours to judge."""
    try:
        match encoding.strip().lower():
            case "" | "identity":
                return body
            case "gzip" | "x-gzip":
                plain = gzip.GzipFile(fileobj=BytesIO(body)).read(LARGEST_REQUEST + 1)
            case "zstd":
                plain = zstd.ZstdFile(BytesIO(body)).read(LARGEST_REQUEST + 1)
            case "deflate":
                plain = zlib.decompressobj().decompress(body, LARGEST_REQUEST + 1)
            case _:
                return None
    except (OSError, EOFError, zlib.error, zstd.ZstdError):
        return None
    if len(plain) > LARGEST_REQUEST:
        raise TooLarge
    return plain
