"""Get at the content of signed S/MIME mail."""

from collections.abc import Iterator
from itertools import islice

# The object identifiers of signedData and of data, with their tags and lengths (RFC 5652).
_SIGNED_DATA = bytes.fromhex("06092a864886f70d010702")
_DATA = bytes.fromhex("06092a864886f70d010701")
_OCTET_STRING = 0x04
_CONTAINERS = (0xA0, 0x24)  # the content's own tag, and an octet string in pieces
_MOST_PIECES = 200_000


def signed_content(data: bytes) -> bytes:
    """The MIME part within an opaque signature. Empty if there is none, as in encrypted mail."""
    start = data.find(_DATA, 0, 500)
    if start < 0 or _SIGNED_DATA not in data[:start]:
        return b""
    return b"".join(islice(_octet_strings(data, start + len(_DATA)), _MOST_PIECES))


def _octet_strings(data: bytes, at: int) -> Iterator[bytes]:
    """Step into BER's containers, and read the strings in them until something else follows."""
    containers = 0
    while at + 2 <= len(data):
        tag, length = data[at : at + 2]
        at += 2
        if length >= 0x80:  # then it counts the bytes that hold the length
            size = length - 0x80
            length = int.from_bytes(data[at : at + size])
            at += size
        if tag == _OCTET_STRING:
            yield data[at : at + length]
            at += length
        elif tag in _CONTAINERS and containers < len(_CONTAINERS):
            containers += 1
        else:
            return
