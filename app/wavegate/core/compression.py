"""Unpacks gzip, up to a limit on the unpacked size."""

import zlib


def gunzip(data: bytes, limit: int) -> bytes:
    """The ValueError's text continues a sentence that starts with the file's name."""
    unzipper = zlib.decompressobj(zlib.MAX_WBITS | 16)
    try:
        unpacked = unzipper.decompress(data, limit + 1)
    except zlib.error as error:
        raise ValueError("is not gzip") from error
    if len(unpacked) > limit:
        raise ValueError(f"unpacks to more than the limit of {limit // 2**20} MiB")
    if not unzipper.eof:
        raise ValueError("is cut short")
    # Else all but the first would silently be left out.
    if unzipper.unused_data.strip(b"\0"):
        raise ValueError("goes on after its end; pack it as one file")
    return unpacked
