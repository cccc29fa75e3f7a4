"""The terms of each learned mail, compressed in blocks of mails of one class.

A term is kept as its position in its field's table. A mail's positions are sorted, and each
is stored as the gap from the one before, which takes about a byte and a half.
"""

import json
import sys
from array import array
from functools import lru_cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any, NamedTuple

from spamnb.store.terms import HashedMail, id_type

if TYPE_CHECKING:
    from spamnb.store.format2 import Format2

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

BLOCK_MAILS = 512
_WIDTH = 4


def pack_integers(integers: bytes) -> bytes:
    """All first bytes, then all second bytes, and so on: the high ones are mostly zero."""
    planes = b"".join(integers[place::_WIDTH] for place in range(_WIDTH))
    return zstd.compress(planes, 1)


def _unpack_integers(packed: bytes) -> memoryview:
    planes = zstd.decompress(packed)
    count, integers = len(planes) // _WIDTH, bytearray(len(planes))
    for place in range(_WIDTH):
        integers[place::_WIDTH] = planes[place * count : (place + 1) * count]
    return memoryview(integers).cast("I")


def pack_block(terms: dict[str, bytes], measurements: list[dict[str, int]]) -> dict[str, Any]:
    measured = zstd.compress(json.dumps(measurements).encode(), 1)
    return {"mails": len(measurements), "terms": terms, "measurements": measured}


def gaps(packed: bytes, mails: int) -> tuple[memoryview, memoryview]:
    """How many terms each mail of a block holds in one field, and all their gaps."""
    integers = _unpack_integers(packed)
    return integers[:mails], integers[mails:]


class ClassTerms:
    """The terms of one class's mails, in a file."""

    def __init__(self, label: str, file: "Format2") -> None:
        self.label, self.ids, self._read = label, file.ids, file.read
        self.fields: list[str] = list(file.contents["tables"])
        self._blocks: list[dict[str, Any]] = file.contents["blocks"][label]
        # Mails are read in the file's order, so it is enough to remember one block.
        self.gaps = lru_cache(len(self.fields))(self._gaps)
        self.measurements = lru_cache(1)(self._measurements)

    def _measurements(self, block: int) -> list[dict[str, int]]:
        return list(json.loads(zstd.decompress(self._read(self._blocks[block]["measurements"]))))

    def _gaps(self, block: int, field: str) -> tuple[memoryview, memoryview]:
        stored = self._blocks[block]
        return gaps(self._read(stored["terms"][field]), stored["mails"])


class StoredTerms(NamedTuple):
    """Where one mail's terms lie."""

    of_class: ClassTerms
    number: int

    def read(self) -> HashedMail:
        block, place = divmod(self.number, BLOCK_MAILS)
        ids = {}
        for field in self.of_class.fields:
            sizes, steps = self.of_class.gaps(block, field)
            start, table = sum(sizes[:place]), self.of_class.ids(field)
            if positions := list(accumulate(steps[start : start + sizes[place]])):
                ids[field] = array(id_type(field), [table[at] for at in positions]).tobytes()
        return HashedMail(ids, self.of_class.measurements(block)[place])
