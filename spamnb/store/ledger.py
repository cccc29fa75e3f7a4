"""The record of each mail learned. The counts are its column sums."""

from collections.abc import Iterator, MutableMapping
from typing import Any, NamedTuple

from spamnb.bayes.counts import WORD, Features
from spamnb.history.table import HISTORIES, Histories
from spamnb.store.blocks import Blocks, StoredTerms
from spamnb.store.journaled import JournaledFile
from spamnb.store.records import Changes, Records, pack_records, to_json
from spamnb.store.spool import Spooled, fetch
from spamnb.store.stored import MAILS as MAILS
from spamnb.store.stored import Stored, label_in
from spamnb.store.terms import HashedMail, unpack

HISTORY = "history"
"""The table of records that tells which formats the model has been through."""
FORMAT_1_KEYS = "format 1 keys"

Packed = bytes | Spooled | StoredTerms
"""A mail's terms, or the place where they lie."""


class Entry(NamedTuple):
    label: str
    version: str
    """Of the feature code and stemmer that read the mail."""
    time: int
    public: bool
    """Whether it is the public corpus's mail, not the user's."""
    path: str
    """Kept only for text without headers, which nothing else tells from its copies."""
    packed: Packed

    def terms(self) -> HashedMail:
        packed = self.packed
        return packed.read() if isinstance(packed, StoredTerms) else unpack(fetch(packed))

    @property
    def place_in_file(self) -> tuple[str, int]:
        """Mails that are read in this order open each block once."""
        return self.packed[1:] if isinstance(self.packed, StoredTerms) else ("", 0)

    def record(self, place: int | None) -> list[Any]:
        """Its value in the table of mails. `place` tells the file where its terms lie."""
        return [self.label, self.version, self.time, int(self.public), self.path, place]


class Entries(MutableMapping[str, Entry]):
    """By key: the mail's identity, and for text without headers "+" and a hash of its path."""

    def __init__(self, records: Records, stored: Stored | None) -> None:
        self.records = records
        self.start_from(stored)

    def start_from(self, stored: Stored | None) -> None:
        self._places: Any = Blocks(stored) if isinstance(stored, JournaledFile) else stored
        self._current: dict[str, Entry] = {}
        self._saved: dict[str, Entry | None] = {}

    def __getitem__(self, key: str) -> Entry:
        if key not in self._current:
            label, version, time, public, path, place = self.records[key]
            assert self._places
            packed = self._places.locate(label, place)
            self._current[key] = Entry(label, version, time, bool(public), path, packed)
        return self._current[key]

    def __setitem__(self, key: str, entry: Entry) -> None:
        self._saved.setdefault(key, self[key] if key in self.records else None)
        self._current[key] = entry
        self.records[key] = entry.record(place=None)  # it gets one when it is saved

    def __delitem__(self, key: str) -> None:
        self._saved.setdefault(key, self[key])
        del self._current[key], self.records[key]

    def __contains__(self, key: object) -> bool:
        return key in self.records

    def __iter__(self) -> Iterator[str]:
        return iter(self.records)

    def __len__(self) -> int:
        return len(self.records)

    def __bool__(self) -> bool:
        return bool(self.records)

    def labels(self) -> dict[str, str]:
        """Each mail's class. This and `versions` are far quicker than making every Entry."""
        return {key: record[0] for key, record in self.records.as_dict().items()}

    def versions(self) -> dict[str, str]:
        return {key: record[1] for key, record in self.records.as_dict().items()}

    def changes(self) -> dict[str, tuple[Entry | None, Entry | None]]:
        """For each key that differs from the file, the entry there and the entry now."""
        pairs = {key: (saved, self._current.get(key)) for key, saved in self._saved.items()}
        return {key: (saved, now) for key, (saved, now) in pairs.items() if saved != now}


class Ledger:
    """Using one key is quick at any size. Iterating reads a whole table."""

    def __init__(self, stored: Stored | None = None) -> None:
        self._stored = stored
        self._tables: dict[str, Records] = {}
        self.entries = Entries(self.records(MAILS), stored)
        self.histories = Histories(self.records(HISTORIES))

    def records(self, name: str) -> Records:
        """A named table of JSON values that is saved with the model. Assign to change a value."""
        if name not in self._tables:
            self._tables[name] = self._stored.records(name) if self._stored else Records()
        return self._tables[name]

    def label_of(self, key: str) -> str | None:
        return label_in(self.records(MAILS), key)

    def keys_starting(self, prefix: str) -> list[str]:
        return self.records(MAILS).keys_starting(prefix)

    @property
    def has_format_1_keys(self) -> bool:
        """Whether some mail or correction may be filed under the identity that format 1 gave."""
        return FORMAT_1_KEYS in self.records(HISTORY)

    def table_names(self) -> list[str]:
        """All tables that hold a record, but that of the mails."""
        names = {*self._tables, *(self._stored.table_names() if self._stored else ())}
        return sorted(filter(self.records, names - {MAILS}))

    def record_changes(self, in_journal: int) -> dict[str, Changes]:
        """What differs from the file. The new entries are placed after so many in its journal."""
        changed = self.entries.changes()
        added = [(key, new) for key, (_, new) in changed.items() if new]
        mails: dict[str, str | None] = dict.fromkeys(changed)
        for number, (key, entry) in enumerate(added, in_journal):
            mails[key] = to_json(entry.record(place=~number))
        changes = {name: table.changes() for name, table in self._tables.items()} | {MAILS: mails}
        return {name: lines for name, lines in changes.items() if lines}

    def packed_tables(self, places: dict[str, int]) -> dict[str, bytes]:
        """For a new file, in which the mails lie at `places`."""
        tables = {name: self.records(name).texts() for name in self.table_names()}
        tables[MAILS] = {key: to_json(self.entries[key].record(places[key])) for key in places}
        return {name: pack_records(texts) for name, texts in tables.items()}

    def saved_in(self, stored: Stored) -> None:
        """Carry on from a file that now holds all of this, with the mails at new places."""
        self._stored = stored
        self.records(MAILS).take_records_of(stored.records(MAILS))
        self.entries.start_from(stored)
        for table in self._tables.values():
            table.mark_saved()


def identity_of(key: str) -> str:
    return key.partition("+")[0]


def features_of(packed: Packed) -> Features:
    """For a mail that was packed in this run, and so has its words as text."""
    assert not isinstance(packed, StoredTerms)
    mail = unpack(fetch(packed))
    # Stored counts take ids in place of terms. Only the words are needed as text.
    terms: dict[str, Any] = mail.id_arrays() | {WORD: mail.stems.split()}
    return Features(terms, mail.measurements)
