"""The whole model as sorted lines of text. docs/model.md lists the lines."""

import json
import struct
from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64

from spamnb.bayes.counts import WORD
from spamnb.features.fields import FIELDS
from spamnb.store.file import ModelFile
from spamnb.store.journaled import VERSION, JournaledFile
from spamnb.store.ledger import Entry, Ledger, identity_of
from spamnb.store.recount import terms_of
from spamnb.store.spool import Spool, fetch
from spamnb.store.terms import term_ids

FIRST_LINE = "# spamnb dump "
MEASUREMENTS = "measurements"
STATE = "state\t"
"""These lines have a total of their own, so that the others depend only on what was learned."""


class Total:
    """The number of some lines, and their checksum."""

    def __init__(self) -> None:
        self.lines, self._digest = 0, xxh3_64()

    def add(self, line: str) -> None:
        self.lines += 1
        self._digest.update(f"{line}\n".encode())

    def line(self) -> str:
        return f"total\t{self.lines}\t{self._digest.hexdigest()}"


def dump_lines(file: ModelFile) -> Iterator[str]:
    total = Total()
    for line in _lines(file, file.ledger()):
        if not line.startswith(STATE):
            total.add(line)
        yield line
    yield total.line()


def _lines(file: ModelFile, ledger: Ledger) -> Iterator[str]:
    counts = file.stored.model().counts
    entries = dict(ledger.entries)
    yield f"{FIRST_LINE}{VERSION}"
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
    total = Total()
    for line in sorted(state):
        total.add(line)
        yield line
    yield STATE + total.line()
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
        content: dict[str, Any] = {MEASUREMENTS: mail.measurements}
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
