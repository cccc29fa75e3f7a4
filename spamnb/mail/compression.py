"""Mail stores such as Dovecot's may keep each mail compressed or encrypted."""

import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Protocol

from spamnb.errors import Unreadable
from spamnb.mail import limits

CHUNK = 1 << 16

_MODULES = {
    b"\x1f\x8b": "gzip",
    b"\xfd7zXZ\0": "lzma",
    b"\x28\xb5\x2f\xfd": "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd",
    **{b"BZh%d1AY&SY" % level: "bz2" for level in range(1, 10)},
}
_LZ4 = b"\x04\x22\x4d\x18"
_SEALS = {b"Dovecot-LZ4": "compressed with LZ4", b"CRYPTED": "encrypted"}
SIGNATURES = (*_MODULES, _LZ4, *_SEALS)
"""What compressed or encrypted data begins with."""


class EncryptedStore(Unreadable):
    """A mail that only Dovecot can read. The others in its store will be no better."""


class _Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


def decompressed(file: _Readable, start: bytes) -> Iterator[bytes]:
    """The content of a file that begins with `start`, in chunks."""
    for signature, how in _SEALS.items():
        if start.startswith(signature):
            # A verdict's header holds what stands before the semicolon.
            raise EncryptedStore(f"Dovecot stored the mail {how}; read this account over IMAP")
    if start.startswith(_LZ4):
        raise Unreadable("it is compressed with LZ4; decompress it first")
    (name,) = (name for signature, name in _MODULES.items() if start.startswith(signature))
    source = import_module(name).open(file, "rb")
    try:
        while chunk := source.read(CHUNK):
            yield chunk
    except MemoryError:
        raise
    except Exception:  # each decompressor has errors of its own
        raise Unreadable("its compression is damaged or cut short") from None


def whole(chunks: Iterator[bytes]) -> bytes:
    """One mail's bytes, up to the limit. What lies past it is not read."""
    pieces, size = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        size += len(chunk)
        if size >= limits.MAIL_BYTES:
            break
    return b"".join(pieces)
