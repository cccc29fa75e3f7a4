"""The whole model as sorted lines of text, and back. docs/model.md lists the lines."""

import json
import struct
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from xxhash import xxh3_64

from spamnb.bayes.counts import WORD
from spamnb.errors import SpamnbError
from spamnb.features.fields import FIELDS
from spamnb.scoring.fitted import is_fit_current
from spamnb.store.atomic import locked
from spamnb.store.draft import Draft, Sizes
from spamnb.store.file import ModelFile
from spamnb.store.journaled import VERSION, JournaledFile
from spamnb.store.ledger import Entry, Ledger, Packed, identity_of
from spamnb.store.model import Settings
from spamnb.store.recount import terms_of
from spamnb.store.spool import Spool, fetch
from spamnb.store.terms import HashedMail, id_type, term_ids

_FIRST = "# spamnb dump "
_MEASUREMENTS = "measurements"
_STATE = "state\t"
"""These lines have a total of their own, so that the others depend only on what was learned."""


class _Total:
    """The number of some lines, and their checksum."""

    def __init__(self) -> None:
        self.lines, self._digest = 0, xxh3_64()

    def add(self, line: str) -> None:
        self.lines += 1
        self._digest.update(f"{line}\n".encode())

    def line(self) -> str:
        return f"total\t{self.lines}\t{self._digest.hexdigest()}"


def dump_lines(file: ModelFile) -> Iterator[str]:
    total = _Total()
    for line in _lines(file, file.ledger()):
        if not line.startswith(_STATE):
            total.add(line)
        yield line
    yield total.line()


def _lines(file: ModelFile, ledger: Ledger) -> Iterator[str]:
    counts = file.stored.model().counts
    entries = dict(ledger.entries)
    yield f"{_FIRST}{VERSION}"
    yield from (f"class\t{label}\t{mails}" for label, mails in counts.mails.items())
    yield from _mail_lines(file, entries)
    for name, value in sorted(file.settings._asdict().items()):
        yield f"setting\t{name}\t{_json(value)}"

    state = []
    if isinstance(file.stored, JournaledFile):
        state.append(f"state\tfit\t{json.dumps(file.stored.contents['fit'], sort_keys=True)}")
    for number, (key, entry) in enumerate(entries.items()):
        facts = [key, entry.label, entry.version, entry.time, entry.public, entry.path, number]
        state.append(f"state\tmail\t{json.dumps(facts)}")
    for name in ledger.table_names():
        for number, (key, text) in enumerate(ledger.records(name).texts().items()):
            state.append(f"state\trecord\t{json.dumps([name, key, number])}\t{text}")
    total = _Total()
    for line in sorted(state):
        total.add(line)
        yield line
    yield _STATE + total.line()
    del state

    for stem, row in counts.words():
        yield "\t".join(["term", WORD, stem, *map(str, row)])


def _mail_lines(file: ModelFile, entries: dict[str, Entry]) -> Iterator[str]:
    """They are made in the file's order, and wait on disk to be given out in sorted order."""
    stem_of: dict[int, str] = {}
    for text in file.stored.stems():
        stem_of.update(zip(term_ids(WORD, text.split()), text.split()))
    spool, waiting = Spool(), []
    in_order = dict(sorted(entries.items(), key=lambda item: item[1].place_in_file))
    for (key, entry), mail in zip(in_order.items(), terms_of(in_order.values())):
        content: dict[str, Any] = {_MEASUREMENTS: mail.measurements}
        for field, ids in mail.id_arrays().items():
            if field == WORD:
                content[WORD] = sorted(mail.stems.split() or map(stem_of.__getitem__, ids))
            elif field in FIELDS:
                content[field] = struct.pack(f">{len(ids)}I", *sorted(ids)).hex()
        start = f"mail\t{identity_of(key)}\t{entry.label}\t{entry.version}\t"
        waiting.append((start, spool.hold(_json(content).encode())))
    del stem_of
    for start, held in sorted(waiting, key=lambda line: line[0]):
        yield start + fetch(held).decode()


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def load_dump(lines: Iterable[str], path: str) -> Sizes:
    """Replace the model at `path`, which is kept as a backup, once the dump has proved whole."""
    from spamnb.legacy.dump1 import Format1Reader
    from spamnb.legacy.format2 import convert_records

    texts = (text for line in lines if (text := line.rstrip()))
    first = next(texts, "")
    if not (first.startswith(_FIRST) and first.removeprefix(_FIRST).isdecimal()):
        raise SpamnbError("the input is not a spamnb dump; make one with `spamnb dump`")
    readers = {f"{_FIRST}1": Format1Reader, f"{_FIRST}2": DumpReader, f"{_FIRST}3": DumpReader}
    if first not in readers:
        raise SpamnbError("the dump is from a newer spamnb; upgrade spamnb")
    reader = readers[first]()
    try:
        reader.read(first, texts)
    except (ValueError, LookupError, TypeError, AttributeError, struct.error):
        raise SpamnbError(
            "the dump is damaged or was edited; load one as `spamnb dump` wrote it"
        ) from None
    if first != f"{_FIRST}{VERSION}":
        convert_records(reader.draft.ledger.records, reader.draft.ledger.table_names())
    with locked(path) as real:
        return reader.draft.rewrite(real, backup=True, fit=reader.fit)


class DumpReader:
    def __init__(self) -> None:
        self.draft, self.fit = Draft(None), None
        self.total, self._state_total = _Total(), _Total()
        self._stated_total = ""
        self.classes: dict[str, int] = {}
        self._settings: dict[str, Any] = {}
        self._packed: dict[tuple[str, ...], Packed] = {}
        self.items: list[tuple[int, Any, str, Any]] = []
        """Each entry and record: its number in the model's order, its table, key and value."""

    def read(self, previous: str, lines: Iterator[str]) -> None:
        # A line is read only once the next has come, since the last may have been cut short.
        for line in lines:
            if previous.startswith(f"{_STATE}total\t"):
                self._stated_total = previous
            else:
                (self._state_total if previous.startswith(_STATE) else self.total).add(previous)
                self.read_line(*previous.split("\t"))
            previous = line
        expected = self.last_line()
        if not previous.startswith(f"total\t{self.total.lines}") or len(previous) < len(expected):
            raise SpamnbError("the dump is cut short; load a complete one")
        for _, table, key, value in sorted(self.items, key=lambda item: item[0]):
            table[key] = value
        mails = Counter(entry.label for entry in self.draft.ledger.entries.values())
        if previous != expected or mails != self.classes or not self.agrees():
            raise ValueError("it does not agree with itself")
        vocabulary = tuple(self._settings["vocabulary"])
        self.draft.settings = Settings(**self._settings)._replace(vocabulary=vocabulary)

    def last_line(self) -> str:
        return self.total.line()

    def agrees(self) -> bool:
        return self._stated_total == _STATE + self._state_total.line()

    def read_line(self, kind: str, *values: str) -> None:
        if kind == "class":
            self.classes[values[0]] = int(values[1])
        elif kind == "setting":
            self._settings[values[0]] = json.loads(values[1])
        elif kind == "mail":
            terms = json.loads(values[3])
            measurements = terms.pop(_MEASUREMENTS)
            self._packed[values[:3]] = self.draft.hold(self.pack(values[1], terms, measurements))
        elif kind == "state":
            self.read_state(values[0], *map(json.loads, values[1:]))

    def pack(self, label: str, terms: dict[str, Any], measurements: dict[str, int]) -> bytes:
        ids = {}
        for field, held in terms.items():
            if field == WORD:
                numbers: Iterable[int] = term_ids(WORD, held)
            else:
                numbers = struct.unpack(f">{len(held) // 8}I", bytes.fromhex(held))
            ids[field] = array(id_type(field), numbers).tobytes()
        return HashedMail(ids, measurements, " ".join(terms.get(WORD, ()))).pack()

    def read_state(self, kind: str, facts: Any, value: Any = None) -> None:
        if kind == "mail":
            key, label, version, time, public, path, number = facts
            packed = self._packed[identity_of(key), label, version]
            entry = Entry(label, version, int(time), bool(public), str(path), packed)
            self.items.append((int(number), self.draft.ledger.entries, key, entry))
        elif kind == "record":
            name, key, number = facts
            self.items.append((int(number), self.draft.ledger.records(str(name)), str(key), value))
        elif kind == "fit" and is_fit_current(facts):
            self.fit = facts
