"""Count a whole ledger, a block of mails at a time, so that memory stays bounded."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from spamnb.bayes.counts import SPAM, WORD, add_moments, good_and_spam
from spamnb.bayes.matrix import FieldMatrix, Integers, LearnedMail, count, ones_at, term_matrix
from spamnb.features.fields import FIELDS
from spamnb.scoring.held_out import held_out_log_odds
from spamnb.store.blocks import BLOCK_MAILS, Blocks, StoredTerms, pack_block, sizes_and_gaps
from spamnb.store.counting import StemPool, TableBuilder, sorted_distinct
from spamnb.store.ledger import Entry
from spamnb.store.model import StoredCounts
from spamnb.store.spool import Spool, fetch
from spamnb.store.terms import HashedMail, id_type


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
        self.tables = {field: TableBuilder(ids[field]) for field in FIELDS}
        stems = StemPool(ids[WORD], old_stems)
        for column, (label, members) in enumerate(by_class.items()):
            counts = self._count_class(label, members, stems)
            self.words[label] = stems.as_text(counts[WORD])
            for field, table in self.tables.items():
                self.sums["totals"][field][label] = int(counts[field].sum())
                table.add_class(column, label == SPAM, counts.pop(field))

    def _count_class(
        self, label: str, entries: Sequence[Entry], stems: StemPool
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
            pieces.append(sorted_distinct([_ids_and_sizes(mails, field)[0]]))
            if sum(map(len, pieces[1:])) > len(pieces[0]):  # merging each time would be quadratic
                pieces[:] = [sorted_distinct(pieces)]
    return {field: sorted_distinct(found.pop(field)) for field in FIELDS}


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
