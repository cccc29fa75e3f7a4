"""A file's bytes in chunks, with any compression undone."""

import codecs
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO

from spamnb.errors import PastLimit
from spamnb.mail.compression import CHUNK, SIGNATURES, decompressed

BOMB_BYTES = 64 * CHUNK
MOST_EXPANSION = 100
"""Mail compresses about tenfold at best, so a mailbox that expands more is a bomb."""

_LONGEST_READ = 8192


class Stream:
    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._ahead = file, file.read(CHUNK)
        self._taken = self._given = 0

    def read(self, size: int, /) -> bytes:
        """The file's own bytes, from its start. Only the decompressors call this."""
        size = min(size, _LONGEST_READ)  # one that read far ahead would make a bomb look modest
        data, self._ahead = self._ahead[:size], self._ahead[size:]
        data += self._file.read(size - len(data))
        self._taken += len(data)
        return data

    def chunks(self) -> Iterator[bytes]:
        """What an editor saved as UTF-16 or with bare CRs is recoded, so its lines can be found."""
        rest = self._decompressed()
        first = next(rest, b"")
        if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            rest = map(str.encode, codecs.iterdecode(chain([first], rest), "utf-16", "replace"))
            first = next(rest, b"")
        if b"\n" not in first and b"\r" in first:
            return (chunk.replace(b"\r", b"\n") for chunk in chain([first], rest))
        return chain([first], rest)

    def defused(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        """Reading ahead finds a bomb before any of its many mails has been worked on."""
        while ahead := [*islice(chunks, BOMB_BYTES // CHUNK + 2)]:
            if self._given > max(BOMB_BYTES, MOST_EXPANSION * self._taken):
                raise PastLimit("it decompresses to over 100 times its size; decompress it first")
            yield from ahead

    def _decompressed(self) -> Iterator[bytes]:
        if self._ahead.startswith(SIGNATURES):
            for chunk in decompressed(self, self._ahead):
                self._given += len(chunk)
                yield chunk
        elif self._ahead:
            yield self._ahead
            while chunk := self._file.read(CHUNK):
                yield chunk
