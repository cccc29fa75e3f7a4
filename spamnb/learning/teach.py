"""Carry out a plan: each mail's features go into the ledger, whose column sums are the counts."""

from collections.abc import Iterable, Mapping

from spamnb import correspondents
from spamnb.bayes.counts import SPAM
from spamnb.features.extract import feature_version
from spamnb.learning.lesson import Lesson
from spamnb.learning.plan import Step
from spamnb.learning.reading import Reading
from spamnb.learning.summary import Summary
from spamnb.senders.book import Senders
from spamnb.store.ledger import Entry, Ledger


def teach(
    ledger: Ledger, steps: Iterable[Step], readings: Mapping[str, Reading], summary: Summary
) -> set[str]:
    """Returns the keys that are new to the model."""
    version, corrected = feature_version(), set(ledger.corrections)
    new_keys, senders = set(), Senders(ledger.records)
    for step in steps:
        key, old, reading = step.key, step.entry, readings.get(step.key)
        if step.correction:
            ledger.corrections[key] = step.correction
        elif key in corrected:
            del ledger.corrections[key]

        new = entry_after(step, reading, version)
        if new and new != old:
            ledger.entries[key] = new
            if reading and reading.shown:
                senders.note(key, reading.shown, new.time)
            if new.label == SPAM and reading and reading.sender:
                ledger.records(correspondents.JUNKED)[reading.sender + key] = 1
        elif old and not new:
            del ledger.entries[key]
        if new and not old:
            new_keys.add(key)
        _count(step, new, summary)
    return new_keys


def entry_after(step: Step, reading: Reading | None, version: str) -> Entry | None:
    old, label = step.entry, step.label
    if label is None:
        return None
    # A copy of a public mail is no more the user's own than the original.
    public = bool(reading and reading.public) or bool(old and old.public)
    if reading and reading.packed is not None and not (old and old.version == version):
        time = old.time if old else reading.time
        return Entry(label, version, time, public, reading.keys.path, reading.packed)
    if old and (old.label, old.public) != (label, public):
        return old._replace(label=label, public=public)
    return old


def _count(step: Step, new: Entry | None, summary: Summary) -> None:
    old = step.entry
    if new and not old:
        summary.learned[new.label] += 1
    elif old and not new:
        summary.forgotten += 1
    elif old and new and old.label != new.label:
        summary.moved += 1
    elif step.place is None or step.place.folder.label is None:
        return
    elif step.correction and step.label != step.place.folder.label:
        summary.held += 1
    elif old:
        summary.known += 1
    elif step.lesson is Lesson.UNCHECKED:
        summary.own_verdicts += 1
    elif step.lesson is Lesson.WAIT:
        summary.waiting += 1


def note_correspondents(ledger: Ledger, sent: Iterable[Reading]) -> None:
    written_to = ledger.records(correspondents.WRITTEN_TO)
    own_addresses = ledger.records(correspondents.OWN_ADDRESSES)
    for reading in sent:
        written_to.update(dict.fromkeys(reading.recipients, 1))
        if reading.sender:
            own_addresses[reading.sender] = 1
