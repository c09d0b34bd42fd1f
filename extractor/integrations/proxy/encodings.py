"""Undoes the Content-Encoding of a request or a response, a bounded amount at a time."""

import sys
import zlib
from collections.abc import Callable
from functools import partial

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST_REQUEST = 64 * 2**20  # limit, in bytes
DAMAGED = zlib.error, zstd.ZstdError, brotli.error, EOFError  # what a decoder raises


def decoder(encoding: str, most: int) -> Callable[[bytes], bytes] | None:
    """What decodes each chunk in turn, to about `most` bytes at most. None for an unknown encoding."""
    match encoding.strip().lower():
        case "" | "identity":
            return bytes
        case "gzip" | "x-gzip" | "deflate":
            return partial(zlib.decompressobj(zlib.MAX_WBITS | 32).decompress, max_length=most)  # with either header
        case "br":
            return partial(_unbrotli, brotli.Decompressor(), most)
        case "zstd":
            return partial(zstd.ZstdDecompressor().decompress, max_length=most)
    return None


def _unbrotli(reader: brotli.Decompressor, most: int, chunk: bytes) -> bytes:
    """Within a stream, one call may hold back some of what the chunk completes."""
    data = bytearray(reader.process(chunk, output_buffer_limit=most))
    while len(data) < most and (more := reader.process(b"", output_buffer_limit=most)):
        data += more
    return bytes(data)
