"""Labelled mail, read once and put in order of arrival."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamnb.errors import SpamnbError
from spamnb.learning.labelled import Labelled
from spamnb.mail.decoding import to_text
from spamnb.mailboxes.named import Single
from spamnb.mailboxes.names import class_name
from spamnb.mailboxes.sources import list_source
from spamnb.senders.sender import Sender
from spamnb.store.ledger import Entry


class Sample(NamedTuple):
    entry: Entry
    """Its time is its place in the order of arrival."""
    source: str
    subject: str
    sender: Sender


def samples_of(mails: Sequence[Labelled], is_in_order: bool) -> list[Sample]:
    return [
        Sample(entry._replace(time=place, public=False), m.name, m.subject, m.sender)
        for place, (entry, m) in enumerate(mails if is_in_order else _by_arrival(mails))
    ]


def read_index(path: str) -> Iterator[Single]:
    """Lines of `class path`, as TREC corpora have them. A path is relative to the index."""
    with open(path, "rb") as file:
        lines = to_text(file.read()).splitlines()
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.startswith("#"):
            continue
        label, *name = line.strip().split(maxsplit=1)
        source = os.path.join(os.path.dirname(path), *name)
        if not name or not os.path.isfile(source):
            raise SpamnbError(f"{path}, line {number}: expected a class, then the path of a mail")
        yield from (Single(class_name(label), message) for message in list_source(source))


def _by_arrival(samples: Sequence[Labelled]) -> list[Labelled]:
    if 2 * sum(bool(sample.reading.date) for sample in samples) > len(samples):
        return sorted(samples, key=lambda sample: sample.reading.date)
    # Without dates, each class keeps the order of its files, and the classes are dealt evenly.
    sizes, seen = Counter(sample.entry.label for sample in samples), Counter[str]()
    places = []
    for sample in samples:
        seen[sample.entry.label] += 1
        places.append(seen[sample.entry.label] / sizes[sample.entry.label])
    return [samples[i] for i in sorted(range(len(samples)), key=places.__getitem__)]
