"""Gather counts in the forms that the file stores: a table for each field, and V as text."""

import re
from collections.abc import Iterable

import numpy as np

from spamnb.bayes.counts import WORD
from spamnb.bayes.matrix import Flags, Integers
from spamnb.store.table import PackedTable
from spamnb.store.terms import term_ids

_IDS_PER_BUCKET = 4
_SOME_STEMS = re.compile(r".{1,500000}\S*")
"""A long text is split a part at a time, to bound the memory."""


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
        lowest_ids = np.arange(1 << bits, dtype=ids.dtype) << (8 * ids.itemsize - bits)
        number_type = np.uint16 if len(self._sums_by_row) <= 1 << 16 else np.uint32
        return PackedTable(
            ids=ids.tobytes() + b"\xff" * ids.itemsize,
            bucket_starts=np.searchsorted(ids, lowest_ids).astype(np.uint32).tobytes(),
            row_numbers=np.pad(self._row_numbers.astype(number_type), (0, 1)).tobytes(),
            rows=np.concatenate(self._rows).tobytes(),
        )


class StemPool:
    """The text of each stem of V, in a few long strings. A dict of a million takes 100 MB."""

    def __init__(self, ids: Integers, old_stems: Iterable[str]) -> None:
        """`old_stems` are texts of stems apart by blanks, some of which may have left V."""
        self._is_missing = np.ones(len(ids), bool)
        self._pieces: list[tuple[str, Integers]] = []
        for text in old_stems if len(ids) else ():
            for part in _SOME_STEMS.findall(text):
                stems = part.split()
                hashed = np.array(term_ids(WORD, stems), np.uint64)
                positions = np.searchsorted(ids, hashed).clip(max=len(ids) - 1)
                is_in_v = ids[positions] == hashed
                self.add(_chosen(" ".join(stems), is_in_v), positions[is_in_v])

    def add(self, stems: str, positions: Integers) -> None:
        """Some stems apart by blanks, and where each stands in the table. They may repeat."""
        numbers, one_of = np.arange(len(positions)), np.empty(len(self._is_missing), np.int32)
        one_of[positions] = numbers
        is_new = self._is_missing[positions] & (one_of[positions] == numbers)
        self._is_missing[positions] = False
        self._pieces.append((_chosen(stems, is_new), positions[is_new]))

    def as_text(self, counts: Integers) -> dict[str, str]:
        """The stems that have a count above zero, and those counts."""
        stems, numbers = [], []
        for text, positions in self._pieces:
            if (is_held := counts[positions] > 0).any():
                stems.append(_chosen(text, is_held))
                numbers.append(" ".join(map(str, counts[positions[is_held]].tolist())))
        return {"stems": " ".join(stems), "counts": " ".join(numbers)}


def _chosen(stems: str, is_chosen: Flags) -> str:
    """Cuts them out of the text, which is far quicker than making a string of every stem."""
    letters = np.frombuffer(f"{stems} ".encode(), np.uint8)
    lengths = np.diff(np.flatnonzero(letters == ord(" ")), prepend=-1)
    return letters[np.repeat(is_chosen, lengths)][:-1].tobytes().decode() if stems else ""


def sorted_distinct(arrays: Iterable[Integers]) -> Integers:
    """`np.unique` hashes where it can, which is many times slower for ids."""
    values = np.concatenate(list(arrays))
    values.sort()
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
