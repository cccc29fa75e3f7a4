"""The record of each mail learned. The counts are its column sums."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import Any, NamedTuple, Protocol

from spamnb.store.blocks import StoredTerms
from spamnb.store.records import Changes, Records, pack_records, to_json
from spamnb.store.spool import Spooled, fetch
from spamnb.store.terms import HashedMail, unpack

MAILS, CORRECTIONS, HISTORY = "mails", "corrections", "history"
"""The tables of records that the store itself keeps."""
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
        if isinstance(self.packed, StoredTerms):
            return self.packed.read()
        return unpack(fetch(self.packed))

    @property
    def place_in_file(self) -> tuple[str, int]:
        """Mails that are read in this order open each block once."""
        if isinstance(self.packed, StoredTerms):
            return self.packed.of_class.label, self.packed.number
        return "", 0

    def record(self, place: Any) -> list[Any]:
        """Its value in the table of mails. `place` tells the file where its terms lie."""
        return [self.label, self.version, self.time, int(self.public), self.path, place]


class Correction(NamedTuple):
    """The user's word on one mail, which outranks the folder that it lies in."""

    label: str | None
    """None for a mail that is to stay forgotten."""
    folder: str | None
    """The class of the folder that the mail was last seen in, if it has been seen."""


class Entries(MutableMapping[str, Entry]):
    """By key: the mail's identity, and for text without headers "+" and a mark of its file."""

    def __init__(self, records: Records, locate: Callable[[str, Any], Packed]) -> None:
        self.start_from(records, locate)

    def start_from(self, records: Records, locate: Callable[[str, Any], Packed]) -> None:
        self._records, self._locate = records, locate
        self._current: dict[str, Entry] = {}
        self._saved: dict[str, Entry | None] = {}

    def __getitem__(self, key: str) -> Entry:
        if key not in self._current:
            label, version, time, public, path, place = self._records[key]
            packed = self._locate(label, place)
            self._current[key] = Entry(label, version, time, bool(public), path, packed)
        return self._current[key]

    def __setitem__(self, key: str, entry: Entry) -> None:
        if key not in self._saved:
            self._saved[key] = self[key] if key in self._records else None
        self._current[key] = entry
        self._records[key] = entry.record(place=None)  # it gets one when it is saved

    def __delitem__(self, key: str) -> None:
        self._saved.setdefault(key, self[key])
        del self._current[key], self._records[key]

    def __contains__(self, key: object) -> bool:
        return key in self._records

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def __bool__(self) -> bool:
        return bool(self._records)

    def labels(self) -> dict[str, str]:
        """Each mail's class. This and `versions` are far quicker than making every Entry."""
        return {key: record[0] for key, record in self._records.as_dict().items()}

    def versions(self) -> dict[str, str]:
        return {key: record[1] for key, record in self._records.as_dict().items()}

    def changes(self) -> dict[str, tuple[Entry | None, Entry | None]]:
        """For each key that differs from the file, the entry there and the entry now."""
        pairs = {key: (saved, self._current.get(key)) for key, saved in self._saved.items()}
        return {key: (saved, now) for key, (saved, now) in pairs.items() if saved != now}


class Corrections(MutableMapping[str, Correction]):
    def __init__(self, records: Records) -> None:
        self._records = records

    def __getitem__(self, key: str) -> Correction:
        return Correction(*self._records[key])

    def __setitem__(self, key: str, correction: Correction) -> None:
        self._records[key] = correction

    def __delitem__(self, key: str) -> None:
        del self._records[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)


class LedgerFile(Protocol):
    def table_names(self) -> list[str]: ...

    def records(self, name: str) -> Records: ...

    def locate(self, label: str, place: Any) -> Packed: ...


class _NoFile:
    def table_names(self) -> list[str]:
        return []

    def records(self, name: str) -> Records:
        return Records()

    def locate(self, label: str, place: Any) -> Packed:
        raise KeyError(place)


class Ledger:
    """Using one key costs the same at any size. Iterating reads a whole table."""

    def __init__(self, file: LedgerFile | None = None) -> None:
        self._file = file or _NoFile()
        self._tables: dict[str, Records] = {}
        self.entries = Entries(self.records(MAILS), self._file.locate)
        self.corrections = Corrections(self.records(CORRECTIONS))

    def records(self, name: str) -> Records:
        """A named table of JSON values that is saved with the model. Assign to change a value."""
        if name not in self._tables:
            self._tables[name] = self._file.records(name)
        return self._tables[name]

    def keys_starting(self, prefix: str) -> list[str]:
        return self.records(MAILS).keys_starting(prefix)

    @property
    def has_format_1_keys(self) -> bool:
        """Whether some mail or correction may be filed under the identity that format 1 gave."""
        return FORMAT_1_KEYS in self.records(HISTORY)

    def table_names(self) -> list[str]:
        """All tables that hold a record, but that of the mails."""
        names = {*self._file.table_names(), *self._tables} - {MAILS}
        return sorted(filter(self.records, names))

    def drop(self, name: str) -> None:
        self.records(name).clear()

    def record_changes(self, first_place: int) -> dict[str, Changes]:
        """What differs from the file. The new entries get places from `first_place` down."""
        mails, changed = self.records(MAILS), self.entries.changes()
        added = {key: new for key, (_, new) in changed.items() if new}
        for number, (key, entry) in enumerate(added.items()):
            mails[key] = entry.record(first_place - number)
        changes = {name: table.changes() for name, table in self._tables.items()}
        changes[MAILS] = {key: mails.text(key) for key in changed}
        return {name: lines for name, lines in changes.items() if lines}

    def packed_tables(self, places: dict[str, int]) -> dict[str, bytes]:
        """For a new file, in which the mails lie at `places`."""
        tables = {name: self.records(name).texts() for name in self.table_names()}
        tables[MAILS] = {key: to_json(self.entries[key].record(places[key])) for key in places}
        return {name: pack_records(texts) for name, texts in tables.items()}

    def saved_in(self, file: LedgerFile) -> None:
        """Carry on from `file`, which now holds all of this, with the mails at new places."""
        self._file = file
        for table in self._tables.values():
            table.mark_saved()
        self._tables[MAILS] = file.records(MAILS)
        self.entries.start_from(self._tables[MAILS], file.locate)


def identity_of(key: str) -> str:
    return key.partition("+")[0]
