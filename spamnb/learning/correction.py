"""The user's word on single mails, and forgetting. Each touches only its own keys."""

import os
import time
from collections.abc import Callable, Iterable, Sequence

from spamnb.bayes.counts import SPAM
from spamnb.errors import SpamnbError, Unreadable
from spamnb.learning.change import Change, ModelOptions
from spamnb.learning.keys import MailKey, adopt_earlier_key, key_of
from spamnb.learning.reading import Reading, read_mail
from spamnb.learning.state import HISTORIES, History, UserMove, history_of
from spamnb.learning.summary import Summary
from spamnb.mailboxes.message import STDIN, Gone, Message
from spamnb.mailboxes.named import Single
from spamnb.mailboxes.reading import given_message, read
from spamnb.parallel import parallel_map
from spamnb.senders.book import Deed
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Correction, Ledger

Warn = Callable[[str], None]


def correct_mails(options: ModelOptions, mails: Sequence[Single], warn: Warn) -> Summary:
    change = Change(options)
    with change.locked():
        apply_corrections(change, mails, warn)
        if change.summary.skipped == len(mails):
            raise SpamnbError("found no mail to learn; name mail files, an mbox or a Maildir")
        return change.save()


def apply_corrections(change: Change, mails: Sequence[Single], warn: Warn) -> None:
    for label, reading in read_singles(change, mails, warn):
        if not _correct(change, reading, label, is_alone=len(mails) == 1):
            change.summary.known += 1


def read_singles(
    change: Change, mails: Iterable[Single], warn: Warn, jobs: int | None = None
) -> list[tuple[str, Reading]]:
    """Less those that cannot be read, or are given under two classes."""

    def work(mail: Single) -> tuple[str, Reading | str]:
        try:
            return mail.label or "", _read(change, mail.message)
        except Unreadable as problem:
            return "", f"skipped {mail.message.name}: {problem}"

    readings, warnings, labels = [], [], dict[str, set[str]]()
    for label, result in parallel_map(work, mails, lambda mail: mail.message.size, jobs):
        if isinstance(result, str):
            warnings.append(result)
        elif isinstance(result.packed, bytes):
            readings.append((label, result._replace(packed=change.draft.hold(result.packed))))
            labels.setdefault(result.key.key, set()).add(label)
    for _, reading in readings:
        if len(given := labels[reading.key.key]) > 1:
            warnings.append(f"skipped {reading.name}: it is given as {' and '.join(sorted(given))}")
    for warning in dict.fromkeys(warnings):
        warn(warning)
    change.summary.skipped += len(warnings)
    return [(label, reading) for label, reading in readings if len(labels[reading.key.key]) == 1]


def correct(
    path: str, raw: bytes, label: str | None, site: str | None = None, moved: bool = False
) -> bool:
    """Learn one mail as `label`, or forget it for None. Returns whether its class has changed.

    `moved` says that all we know is that it has been moved, perhaps by a program.
    """
    if label is None and not os.path.exists(path):
        return False
    change = Change(ModelOptions(path, site=site))
    with change.locked():
        reading = _read(change, given_message(raw))
        if label is None:
            is_changed = _forget(change, reading.key, for_good=True)
        elif moved and _may_be_our_doing(change.ledger, reading, label):
            return False
        else:
            is_changed = _correct(change, reading, label)
        # A server's models have no nightly run to clear a forgotten mail's words away.
        change.save(fold=label is None and bool(change.draft.settings.site))
    return is_changed


def forget_mails(path: str, mails: Iterable[tuple[Message, bool]], warn: Warn) -> Summary:
    """Each message comes with whether it was given by itself, and so is to stay forgotten."""
    if not os.path.isfile(path):
        ModelFile(path)  # which says what is wrong
    change = Change(ModelOptions(path))
    found: dict[MailKey, bool] = {}
    unreadable = 0
    for message, for_good in mails:
        try:
            found[key_of(read(message), change.ledger.has_format_1_keys)] = for_good
        except Gone:
            continue
        except Unreadable as problem:
            warn(f"skipped {message.name}: {problem}")
            unreadable += 1
    if unreadable and not found:
        raise SpamnbError("found no mail to forget; name mail files, an mbox or a Maildir")
    with change.locked():
        for key, for_good in found.items():
            if not _forget(change, key, for_good):
                change.summary.skipped += 1
        return change.save(fold=not all(found.values()))


def _read(change: Change, message: Message) -> Reading:
    return read_mail(message, change.draft.settings.extractor(), change.ledger.has_format_1_keys)


def _correct(change: Change, reading: Reading, label: str, is_alone: bool = True) -> bool:
    ledger, key, now = change.ledger, reading.key.key, round(time.time(), 3)
    adopt_earlier_key(ledger, reading.key, label)
    _note_correction(ledger, key, label)
    history, arrived = history_of(ledger, key), reading.time or int(now)
    if not history.arrived:
        history = History(arrived, 0, reading.verdict, reading.is_verdict_on_top, gone_at=int(now))
    entry, move, deed = ledger.entries.get(key), UserMove.JUNKED, Deed.JUNKED
    if label != SPAM:
        # A fit trusts rescued mail, and a shell's * may take in a misfiled spam.
        is_rescue = is_alone or SPAM in (history.verdict, entry and entry.label)
        move, deed = (UserMove.RESCUED, Deed.RESCUED) if is_rescue else (UserMove.FILED, Deed.NONE)
    if history.user_move != move:
        history = history._replace(user_move=move, user_moved_at=now)
        ledger.records(HISTORIES)[key] = history.to_record()
    change.senders.note(key, reading.sender, history.arrived)
    change.senders.mark(key, deed, now)
    # It counts as new, so that a bounded model keeps it.
    is_changed = change.teach(key, label, reading._replace(date=int(now)))
    change.note_run("", int(now))
    return is_changed


def _forget(change: Change, mail: MailKey, for_good: bool) -> bool:
    ledger = change.ledger
    earlier_key = adopt_earlier_key(ledger, mail, None)
    if for_good:
        _note_correction(ledger, mail.key, None)
        if earlier_key and mail.path == STDIN:  # its file may still be trained on
            ledger.corrections[earlier_key] = ledger.corrections[mail.key]
    else:
        ledger.corrections.pop(mail.key, None)
    history = history_of(ledger, mail.key)
    if history.user_move:
        ledger.records(HISTORIES)[mail.key] = history._replace(user_move=UserMove.FILED).to_record()
    change.senders.forget(mail.key)
    return change.teach(mail.key, None, None)


def _note_correction(ledger: Ledger, key: str, label: str | None) -> None:
    earlier, entry = ledger.corrections.get(key), ledger.entries.get(key)
    folder = earlier.folder if earlier else entry.label if entry else None
    ledger.corrections[key] = Correction(label, folder)


def _may_be_our_doing(ledger: Ledger, reading: Reading, label: str) -> bool:
    adopt_earlier_key(ledger, reading.key, label)
    history, entry = history_of(ledger, reading.key.key), ledger.entries.get(reading.key.key)
    if history.moved_to and not history.user_move:
        return (history.moved_to == SPAM) == (label == SPAM)
    if label != SPAM:
        return False
    return entry.label == SPAM if entry else reading.verdict == SPAM and not history.sorted_at
