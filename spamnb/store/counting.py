"""Gather counts in the forms that the file stores: a table for each field, and V as text."""

from collections.abc import Iterable

import numpy as np

from spamnb.bayes.counts import WORD
from spamnb.bayes.matrix import Integers
from spamnb.store.table import PackedTable
from spamnb.store.terms import term_ids

_IDS_PER_BUCKET = 4
_CHARACTERS_AT_ONCE = 500_000


class TableBuilder:
    def __init__(self, ids: Integers) -> None:
        """`ids` are all that any mail holds, sorted. A term's position is that of its id."""
        self.ids = ids
        self._row_numbers = np.zeros(len(ids), np.uint32)
        self._rows = [np.zeros((1, 3), np.uint32)]
        self._sums_by_row = np.zeros((1, 2), np.int32)

    def add_class(self, column: int, is_spam: bool, counts: Integers) -> None:
        """Give each term of the class a new row: the one that it had, and this count."""
        held = np.flatnonzero(counts)
        pairs = self._row_numbers[held].astype(np.int64) << 32 | counts[held]
        distinct = sorted_distinct([pairs])
        self._row_numbers[held] = len(self._sums_by_row) + np.searchsorted(distinct, pairs)
        earlier, added = distinct >> 32, distinct & 0xFFFFFFFF
        rows = np.column_stack([earlier, np.full(len(added), column), added])
        self._rows.append(rows.astype(np.uint32))
        sums = self._sums_by_row[earlier]
        sums[:, 1 if is_spam else 0] += added
        self._sums_by_row = np.concatenate([self._sums_by_row, sums])

    def good_and_spam(self, positions: Integers) -> tuple[Integers, Integers]:
        """For some terms, how many good mails and how many spam hold each."""
        rows = self._row_numbers[positions]
        return self._sums_by_row[:, 0][rows], self._sums_by_row[:, 1][rows]

    def pack(self) -> PackedTable:
        ids = self.ids
        bits = (len(ids) // _IDS_PER_BUCKET + 1).bit_length()
        buckets = (ids >> ids.dtype.type(8 * ids.itemsize - bits)).astype(np.intp)
        sizes = np.bincount(buckets, minlength=1 << bits)
        number_type = np.uint16 if len(self._sums_by_row) <= 1 << 16 else np.uint32
        return PackedTable(
            ids=ids.tobytes() + b"\xff" * ids.itemsize,
            bucket_starts=(np.cumsum(sizes) - sizes).astype(np.uint32).tobytes(),
            row_numbers=np.pad(self._row_numbers.astype(number_type), (0, 1)).tobytes(),
            rows=np.concatenate(self._rows).tobytes(),
        )


class StemPool:
    """The text of each stem of V, in a few long strings. A dict of a million takes 100 MB."""

    def __init__(self, ids: Integers) -> None:
        self._ids, self._is_missing = ids, np.ones(len(ids), bool)
        self._pieces: list[tuple[str, Integers]] = []

    def add(self, text: str) -> None:
        """`text` is stems apart by blanks. Some may be known, or no longer in V."""
        start = 0
        while start < len(text) and self._is_missing.any():
            end = text.find(" ", start + _CHARACTERS_AT_ONCE) + 1 or len(text)
            stems, start = list(set(text[start:end].split())), end
            ids = np.array(term_ids(WORD, stems), np.uint64)
            order = np.argsort(ids)
            at = np.searchsorted(self._ids, ids[order]).clip(max=len(self._ids) - 1)
            is_new = (self._ids[at] == ids[order]) & self._is_missing[at]
            self._is_missing[at[is_new]] = False
            self._pieces.append((_joined(stems, order[is_new]), at[is_new]))

    def as_text(self, counts: Integers) -> dict[str, str]:
        """The stems that have a count above zero, and those counts."""
        stems, numbers = [], []
        for text, positions in self._pieces:
            if len(held := np.flatnonzero(counts[positions])):
                stems.append(_joined(text.split(), held))
                numbers.append(" ".join(map(str, counts[positions[held]].tolist())))
        return {"stems": " ".join(stems), "counts": " ".join(numbers)}


def _joined(stems: list[str], chosen: Integers) -> str:
    return " ".join(map(stems.__getitem__, chosen.tolist()))


def sorted_distinct(arrays: Iterable[Integers]) -> Integers:
    """`np.unique` hashes where it can, which is many times slower for ids."""
    values = np.concatenate(list(arrays))
    values.sort()
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
