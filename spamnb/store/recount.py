"""Count a whole ledger, a block of mails at a time, so that memory stays bounded."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from spamnb.bayes.counts import SPAM, WORD, add_moments, good_and_spam
from spamnb.bayes.matrix import (
    FieldMatrix,
    Integers,
    LearnedMail,
    Mask,
    count,
    ones_at,
    term_matrix,
)
from spamnb.features.fields import FIELDS
from spamnb.scoring.held_out import held_out_log_odds
from spamnb.store.blocks import BLOCK_MAILS, Blocks, StoredTerms, pack_block, sizes_and_gaps
from spamnb.store.ledger import Entry
from spamnb.store.model import StoredCounts
from spamnb.store.spool import Spool, fetch
from spamnb.store.table import PackedTable
from spamnb.store.terms import HashedMail, id_type, term_ids

_IDS_PER_BUCKET = 4
_SOME_STEMS = re.compile(r".{1,500000}\S*")
"""A long text is split a part at a time, to bound the memory."""


class _TableBuilder:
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
        distinct = _sorted_distinct([pairs])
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


class _StemPool:
    """The text of each stem of V, in a few long strings. A dict of a million takes 100 MB."""

    def __init__(self, ids: Integers, old_stems: Iterable[str]) -> None:
        """`old_stems` are texts of stems apart by blanks, some of which may have left V."""
        self._is_missing = np.ones(len(ids), bool)
        self._pieces: list[tuple[str, Integers]] = []
        if not len(ids):
            return
        for text in old_stems:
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


class Recount:
    """The model that `entries` make, in memory and in the form that the file stores.

    `old_stems` gives the text of the words of those entries that lie in a file. The terms of a
    field that is no longer scored are left out.
    """

    def __init__(self, entries: Sequence[Entry], old_stems: Iterable[str] = ()) -> None:
        self.mails = [LearnedMail(entry.label, entry.public, entry.time) for entry in entries]
        self.numbers = [0] * len(entries)
        """Each entry's number within its class."""
        self.blocks: dict[str, list[dict[str, Any]]] = {}
        """For each class, its mails' terms."""
        self._spool = Spool()
        self.words: dict[str, dict[str, str]] = {}
        """For each class, its stems and their counts, as text."""
        self.sums: dict[str, Any] = {
            "classes": dict(sorted(Counter(entry.label for entry in entries).items())),
            "public_ham": sum(1 for entry in entries if entry.public and entry.label != SPAM),
            "totals": {field: {} for field in FIELDS},
            "moments": {},
        }
        in_order = sorted(range(len(entries)), key=lambda index: entries[index].place_in_file)
        by_class: dict[str, list[Entry]] = {label: [] for label in self.sums["classes"]}
        for index in in_order:
            members = by_class[entries[index].label]
            self.numbers[index] = len(members)
            members.append(entries[index])

        ids = _distinct_ids(entries[index] for index in in_order)
        self.tables = {field: _TableBuilder(ids[field]) for field in FIELDS}
        stems = _StemPool(ids[WORD], old_stems)
        for column, (label, members) in enumerate(by_class.items()):
            counts = self._count_class(label, members, stems)
            self.words[label] = stems.as_text(counts[WORD])
            for field, table in self.tables.items():
                self.sums["totals"][field][label] = int(counts[field].sum())
                table.add_class(column, label == SPAM, counts.pop(field))

    def _count_class(
        self, label: str, entries: Sequence[Entry], stems: _StemPool
    ) -> dict[str, Integers]:
        """For each field, n(m,y) at each term's position. The mails are stored on the way."""
        counts: dict[str, Integers] = {
            field: np.zeros(len(table.ids), np.int32) for field, table in self.tables.items()
        }
        moments: Counter[str] = Counter()
        self.blocks[label] = []
        for mails in _in_blocks(entries):
            packed, y = {}, np.ones(len(mails), bool)
            for field, table in self.tables.items():
                terms, x = term_matrix(*_ids_and_sizes(mails, field))
                positions = np.searchsorted(table.ids, terms)
                counts[field][positions] += count(x, y)
                if field == WORD:
                    has_text = np.repeat([bool(mail.stems) for mail in mails], np.diff(x.indptr))
                    text = " ".join([mail.stems for mail in mails if mail.stems])
                    stems.add(text, positions[x.indices[has_text]])
                x = x.tocsc().tocsr()  # the quickest way to sort each mail's terms
                packed[field] = _pack_positions(positions[x.indices], np.diff(x.indptr))
            measured = [mail.measurements for mail in mails]
            add_moments(moments, measured, +1)
            self.blocks[label].append(pack_block(packed, measured, self._spool))
        self.sums["moments"][label] = dict(moments)
        return counts

    def counts(self) -> StoredCounts:
        stems = [words["stems"] for words in self.words.values()]
        packed = {field: table.pack() for field, table in self.tables.items()}
        return StoredCounts(self.sums, packed, lambda: stems)

    def matrix_of(self, field: str, chosen: Sequence[int]) -> FieldMatrix:
        """A row for each of the `chosen` of `mails`, and a column for each term that they hold."""
        by_block = defaultdict(list)
        for row, index in enumerate(chosen):
            block, place = divmod(self.numbers[index], BLOCK_MAILS)
            by_block[self.mails[index].label, block].append((row, place))
        rows: list[Integers] = [np.zeros(0, np.intp)] * len(chosen)
        for (label, block), wanted in by_block.items():
            stored = self.blocks[label][block]
            packed = fetch(stored["terms"][field])
            positions, starts = _positions(*sizes_and_gaps(packed, stored["mails"]))
            for row, place in wanted:
                rows[row] = positions[starts[place] : starts[place + 1]].astype(np.int32)

        table, positions = self.tables[field], np.concatenate(rows)
        is_held = np.zeros(len(table.ids), bool)
        is_held[positions] = True
        good, spam = table.good_and_spam(np.flatnonzero(is_held))
        columns = np.cumsum(is_held, dtype=np.int32) - 1
        x = ones_at(columns[positions], list(map(len, rows)), len(good))
        totals = good_and_spam(self.sums["totals"][field])
        return FieldMatrix(x, table.ids[is_held], good, spam, *totals)


def held_out_scores(entries: Sequence[Entry], tested: Sequence[int]) -> list[float]:
    """The scores of the entries at the positions `tested`, by the counts of all the others."""
    counted = Recount(entries)
    scores = held_out_log_odds(counted.mails, counted.matrix_of, [tested])
    return [float(scores[position]) for position in tested]


def _distinct_ids(entries: Iterable[Entry]) -> dict[str, Integers]:
    """For each field, every id that the mails hold."""
    found: dict[str, list[Integers]] = {field: [np.zeros(0, id_type(field))] for field in FIELDS}
    for mails in _in_blocks(entries):
        for field, pieces in found.items():
            pieces.append(_sorted_distinct([_ids_and_sizes(mails, field)[0]]))
            if sum(map(len, pieces[1:])) > len(pieces[0]):  # merging each time would be quadratic
                pieces[:] = [_sorted_distinct(pieces)]
    return {field: _sorted_distinct(found.pop(field)) for field in FIELDS}


def _ids_and_sizes(mails: Sequence[HashedMail], field: str) -> tuple[Integers, Integers]:
    held = [mail.ids.get(field, b"") for mail in mails]
    ids = np.frombuffer(b"".join(held), id_type(field))
    return ids, np.array(list(map(len, held))) // ids.itemsize


def _pack_positions(positions: Integers, sizes: Integers) -> bytes:
    """As blocks.py describes."""
    gaps = np.diff(positions, prepend=0)
    firsts = (np.cumsum(sizes) - sizes)[sizes > 0]
    gaps[firsts] = positions[firsts]
    return np.concatenate([sizes, gaps]).astype(np.uint32).tobytes()


def _positions(sizes: memoryview, gaps: memoryview) -> tuple[Integers, list[int]]:
    """A block's positions in the table, and where each mail's begin."""
    starts = np.append(0, np.cumsum(sizes, dtype=np.intp))
    running = np.append(0, np.cumsum(gaps, dtype=np.intp))
    return running[1:] - np.repeat(running[starts[:-1]], np.diff(starts)), starts.tolist()


def _in_blocks(entries: Iterable[Entry]) -> Iterator[list[HashedMail]]:
    mails = terms_of(entries)
    while block := list(islice(mails, BLOCK_MAILS)):
        yield block


def terms_of(entries: Iterable[Entry]) -> Iterator[HashedMail]:
    """`Entry.terms` for many that are sorted by `place_in_file`, a few times as fast."""
    opened, mails = None, []
    for entry in entries:
        if isinstance(stored := entry.packed, StoredTerms):
            block, place = divmod(stored.number, BLOCK_MAILS)
            if opened != (wanted := (stored.blocks, stored.label, block)):
                opened, mails = wanted, _stored_block(*wanted)
            yield mails[place]
        else:
            yield entry.terms()


def _stored_block(blocks: Blocks, label: str, number: int) -> list[HashedMail]:
    terms, measurements = blocks.open(label, number)
    mails = [HashedMail({}, measured) for measured in measurements]
    for field, (sizes, gaps) in terms.items():
        positions, starts = _positions(sizes, gaps)
        ids = np.asarray(blocks.ids(field))[positions]
        for mail, start, end in zip(mails, starts, starts[1:]):
            if end > start:
                mail.ids[field] = ids[start:end].tobytes()
    return mails


def _chosen(stems: str, is_chosen: Mask) -> str:
    """Cuts them out of the text, which is far quicker than making a string of every stem."""
    letters = np.frombuffer(f"{stems} ".encode(), np.uint8)
    lengths = np.diff(np.flatnonzero(letters == ord(" ")), prepend=-1)
    return letters[np.repeat(is_chosen, lengths)][:-1].tobytes().decode() if stems else ""


def _sorted_distinct(arrays: Iterable[Integers]) -> Integers:
    """`np.unique` hashes where it can, which is many times slower for ids."""
    values = np.concatenate(list(arrays))
    values.sort()
    is_first = np.ones(len(values), bool)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
