"""Fold a ledger into a new file: count it, fit the verdict to it, and write both."""

from collections.abc import Iterator
from typing import Any, BinaryIO

from spamnb.scoring.fit import fit
from spamnb.store.file import ModelFile
from spamnb.store.format2 import Format2
from spamnb.store.ledger import MAILS, Entry, Ledger
from spamnb.store.model import Settings
from spamnb.store.records import Records, pack_records
from spamnb.store.recount import Recount
from spamnb.store.spool import Spool
from spamnb.store.writing import write_model


def write_folded(
    file: BinaryIO, settings: Settings, origin: ModelFile | None, ledger: Ledger, fitted: Any
) -> dict[str, Any]:
    """`origin` is the file that the ledger was read from. Returns the sums."""
    entries = current_entries(ledger, origin)
    counted = Recount(list(entries.values()), old_stems(origin))
    mails = Records()
    for (key, entry), number in zip(entries.items(), counted.numbers):
        mails[key] = entry.record(place=number)
    tables = {name: pack_records(ledger.records(name).texts()) for name in ledger.table_names()}
    tables[MAILS] = pack_records(mails.texts())
    del entries, mails
    fitted = fitted or fit(counted.mails, counted.matrix_of, settings.keep)._asdict()
    write_model(file, counted, tables, {"settings": settings.to_stored(), "fit": fitted})
    return counted.sums


def current_entries(ledger: Ledger, origin: ModelFile | None) -> dict[str, Entry]:
    if origin is None or isinstance(origin.stored, Format2):
        return dict(ledger.entries)
    # Format 1 keeps terms as text, which is slow to hash, and counting reads each mail twice.
    spool = Spool()
    return {
        key: entry._replace(packed=spool.hold(entry.terms().pack()))
        for key, entry in ledger.entries.items()
    }


def old_stems(origin: ModelFile | None) -> Iterator[str]:
    if origin and isinstance(origin.stored, Format2):
        yield from origin.stored.stored_stems()
        yield from (mail.stems for _, _, _, mail in origin.stored.changes)
