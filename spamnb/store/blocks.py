"""The terms of each learned mail, compressed in blocks of mails of one class.

A term is kept as its position in its field's table. A block holds how many terms each mail has,
and then their sorted positions, each as the gap from the one before: about a byte and a half.
"""

import json
import sys
from array import array
from itertools import accumulate
from typing import Any, NamedTuple

from spamnb.store.journaled import JournaledFile
from spamnb.store.spool import Spool
from spamnb.store.terms import HashedMail, id_type

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

BLOCK_MAILS = 512
_WIDTH = 4

Block = tuple[dict[str, tuple[memoryview, memoryview]], list[dict[str, int]]]
"""For each field the sizes and the gaps, and each mail's measurements."""


def pack_block(
    integers: dict[str, bytes], measurements: list[dict[str, int]], spool: Spool
) -> dict[str, Any]:
    terms = {}
    for field, data in integers.items():
        # All first bytes, then all second bytes, and so on: the high ones are mostly zero.
        planes = b"".join(data[place::_WIDTH] for place in range(_WIDTH))
        terms[field] = spool.hold(zstd.compress(planes, 1))
    measured = zstd.compress(json.dumps(measurements).encode(), 1)
    return {"mails": len(measurements), "terms": terms, "measurements": measured}


def sizes_and_gaps(packed: bytes, mails: int) -> tuple[memoryview, memoryview]:
    planes = zstd.decompress(packed)
    count, data = len(planes) // _WIDTH, bytearray(len(planes))
    for place in range(_WIDTH):
        data[place::_WIDTH] = planes[place * count : (place + 1) * count]
    integers = memoryview(data).cast("I")
    return integers[:mails], integers[mails:]


class Blocks:
    """Those of a file. The last one that was opened is remembered."""

    def __init__(self, stored: JournaledFile) -> None:
        self._stored, self._read, self._contents = stored, stored.file.read, stored.contents
        self._ids: dict[str, bytes] = {}
        self._last: dict[tuple[str, int], Block] = {}

    def locate(self, label: str, place: int) -> "bytes | StoredTerms":
        """A place from 0 up is the mail's number in its class; from -1 down, in the journal."""
        if place < 0:
            return self._stored.changes[~place][3].pack()
        return StoredTerms(self, label, place)

    def ids(self, field: str) -> memoryview:
        if field not in self._ids:
            self._ids[field] = self._read(*self._contents["tables"][field][0])
        return memoryview(self._ids[field]).cast(id_type(field))

    def open(self, label: str, number: int) -> Block:
        if (label, number) not in self._last:
            block = self._contents["blocks"][label][number]
            terms = {
                field: sizes_and_gaps(self._read(*span), block["mails"])
                for field, span in block["terms"].items()
            }
            measurements = json.loads(zstd.decompress(self._read(*block["measurements"])))
            self._last = {(label, number): (terms, measurements)}
        return self._last[label, number]


class StoredTerms(NamedTuple):
    """Where one mail's terms lie."""

    blocks: Blocks
    label: str
    number: int

    def read(self) -> HashedMail:
        block, place = divmod(self.number, BLOCK_MAILS)
        terms, measurements = self.blocks.open(self.label, block)
        ids = {}
        for field, (sizes, gaps) in terms.items():
            start, table = sum(sizes[:place]), self.blocks.ids(field)
            if held := [table[at] for at in accumulate(gaps[start : start + sizes[place]])]:
                ids[field] = array(id_type(field), held).tobytes()
        return HashedMail(ids, measurements[place])
