"""Fold a ledger into a new file: count it, fit the verdict to it, and write both."""

from collections.abc import Iterable
from typing import Any, BinaryIO

from spamnb.scoring.fit import fit
from spamnb.scoring.fitted import Arrival
from spamnb.senders.book import SENDERS
from spamnb.senders.standing import Note, arrivals
from spamnb.store.ledger import Ledger
from spamnb.store.model import Settings
from spamnb.store.recount import Recount
from spamnb.store.writing import write_model


def write_folded(
    file: BinaryIO, settings: Settings, ledger: Ledger, old_stems: Iterable[str], fitted: Any
) -> None:
    """`fitted` is a stored fit to keep, or None."""
    entries = dict(ledger.entries)
    counted = Recount(list(entries.values()), old_stems)
    fitted = fitted or fit(counted.mails, counted.matrix_of, arrivals_of(ledger))._asdict()
    tables = ledger.packed_tables(places=dict(zip(entries, counted.numbers)))
    write_model(file, counted, tables, {"settings": settings.to_stored(), "fit": fitted})


def arrivals_of(ledger: Ledger) -> list[Arrival]:
    """In the order of the ledger's entries."""
    notes, labels = ledger.records(SENDERS).as_dict(), ledger.entries.labels()
    found = dict(arrivals({key: (Note(*note), labels.get(key)) for key, note in notes.items()}))
    return [found.get(key, Arrival()) for key in labels]
