"""The user's word on single mails, and forgetting. Each touches only its own keys."""

import os
import time
from collections.abc import Callable, Iterable, Sequence

from spamnb.bayes.counts import SPAM
from spamnb.errors import SpamnbError, Unreadable
from spamnb.learning.keys import MailKey, adopt_earlier_key, key_of
from spamnb.learning.reading import Reading, read_mail
from spamnb.learning.state import HISTORIES, History, UserMove, history_of
from spamnb.learning.summary import Summary
from spamnb.learning.update import ModelOptions, ModelUpdate
from spamnb.mailboxes.message import STDIN, Gone, Message
from spamnb.mailboxes.named import Single
from spamnb.mailboxes.reading import given_message, read
from spamnb.parallel import parallel_map
from spamnb.senders.book import Deed
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Correction, Ledger

Warn = Callable[[str], None]


def correct_mails(options: ModelOptions, mails: Sequence[Single], warn: Warn) -> Summary:
    update = ModelUpdate(options)
    with update.locked():
        apply_corrections(update, mails, warn)
        if update.summary.skipped == len(mails):
            raise SpamnbError("found no mail to learn; name mail files, an mbox or a Maildir")
        return update.save()


def apply_corrections(update: ModelUpdate, mails: Sequence[Single], warn: Warn) -> None:
    for label, reading in read_singles(update, mails, warn):
        if not _correct(update, reading, label, is_alone=len(mails) == 1):
            update.summary.known += 1


def read_singles(
    update: ModelUpdate, mails: Iterable[Single], warn: Warn, jobs: int | None = None
) -> list[tuple[str, Reading]]:
    """Less those that cannot be read, or are given under two classes."""

    def work(mail: Single) -> tuple[str, Reading | str]:
        try:
            return mail.label or "", _read(update, mail.message)
        except Unreadable as problem:
            return "", f"skipped {mail.message.name}: {problem}"

    readings, warnings, labels = [], [], dict[str, set[str]]()
    for label, result in parallel_map(work, mails, lambda mail: mail.message.size, jobs):
        if isinstance(result, str):
            warnings.append(result)
        elif isinstance(result.packed, bytes):
            readings.append((label, result._replace(packed=update.draft.hold(result.packed))))
            labels.setdefault(result.key.key, set()).add(label)
    for _, reading in readings:
        if len(given := labels[reading.key.key]) > 1:
            warnings.append(f"skipped {reading.name}: it is given as {' and '.join(sorted(given))}")
    for warning in dict.fromkeys(warnings):
        warn(warning)
    update.summary.skipped += len(warnings)
    return [(label, reading) for label, reading in readings if len(labels[reading.key.key]) == 1]


def correct(
    path: str, raw: bytes, label: str | None, site: str | None = None, moved: bool = False
) -> bool:
    """Learn one mail as `label`, or forget it for None. Returns whether its class has changed.

    `moved` says that all we know is that it has been moved, perhaps by a program.
    """
    if label is None and not os.path.exists(path):
        return False
    update = ModelUpdate(ModelOptions(path, site=site))
    with update.locked():
        reading = _read(update, given_message(raw))
        if label is None:
            is_changed = _forget(update, reading.key, for_good=True)
        elif moved and _may_be_our_doing(update.ledger, reading, label):
            return False
        else:
            is_changed = _correct(update, reading, label)
        # A server's models have no nightly run to clear a forgotten mail's words away.
        update.save(compact=label is None and bool(update.draft.settings.site))
    return is_changed


def forget_mails(path: str, mails: Iterable[tuple[Message, bool]], warn: Warn) -> Summary:
    """Each message comes with whether it was given by itself, and so is to stay forgotten."""
    if not os.path.isfile(path):
        ModelFile(path)  # which says what is wrong
    update = ModelUpdate(ModelOptions(path))
    found: dict[MailKey, bool] = {}
    unreadable = 0
    for message, for_good in mails:
        try:
            found[key_of(read(message), update.ledger.has_format_1_keys)] = for_good
        except Gone:
            continue
        except Unreadable as problem:
            warn(f"skipped {message.name}: {problem}")
            unreadable += 1
    if unreadable and not found:
        raise SpamnbError("found no mail to forget; name mail files, an mbox or a Maildir")
    with update.locked():
        for key, for_good in found.items():
            if not _forget(update, key, for_good):
                update.summary.skipped += 1
        return update.save(compact=not all(found.values()))


def _read(update: ModelUpdate, message: Message) -> Reading:
    return read_mail(message, update.draft.settings.extractor(), update.ledger.has_format_1_keys)


def _correct(update: ModelUpdate, reading: Reading, label: str, is_alone: bool = True) -> bool:
    ledger, key, now = update.ledger, reading.key.key, round(time.time(), 3)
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
    update.senders.note(key, reading.sender, history.arrived)
    update.senders.mark(key, deed, now)
    # It counts as new, so that a bounded model keeps it.
    is_changed = update.teach(key, label, reading._replace(date=int(now)))
    update.note_run("", int(now))
    return is_changed


def _forget(update: ModelUpdate, mail: MailKey, for_good: bool) -> bool:
    ledger = update.ledger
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
    update.senders.forget(mail.key)
    return update.teach(mail.key, None, None)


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
