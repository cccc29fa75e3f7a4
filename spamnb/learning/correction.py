"""The user's word on single mails, and forgetting. Each touches only its own keys."""

import os
import time
from collections.abc import Callable, Iterable, Sequence

from spamnb.errors import SpamnbError, Unreadable
from spamnb.history.events import Corrected, Delivered, Unlearned
from spamnb.history.record import FORGOTTEN
from spamnb.learning.keys import MailKey, adopt_earlier_key, key_of
from spamnb.learning.reading import Reading, read_mail
from spamnb.learning.summary import Summary
from spamnb.learning.update import ModelOptions, ModelUpdate
from spamnb.mailboxes.message import STDIN, Gone, Message
from spamnb.mailboxes.named import Single
from spamnb.mailboxes.reading import given_message, read
from spamnb.parallel import parallel_map
from spamnb.store.file import ModelFile

Warn = Callable[[str], None]

NO_MAIL = "found no mail to learn; name mail files, an mbox or a Maildir"


def correct_mails(options: ModelOptions, mails: Sequence[Single], warn: Warn) -> Summary:
    update = ModelUpdate(options)
    with update.locked():
        apply_corrections(update, mails, warn)
        if update.summary.skipped == len(mails):
            raise SpamnbError(NO_MAIL)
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
            return mail.label or "", read_given(update, mail.message)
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


def correct(path: str, raw: bytes, label: str | None, site: str | None = None) -> bool:
    """Learn one mail as `label`, or forget it for None. Returns whether its class has changed."""
    if label is None and not os.path.exists(path):
        return False
    update = ModelUpdate(ModelOptions(path, site=site))
    with update.locked():
        reading = read_given(update, given_message(raw))
        if label is None:
            is_changed = _forget(update, reading.key, for_good=True)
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


def read_given(update: ModelUpdate, message: Message) -> Reading:
    return read_mail(message, update.draft.settings.extractor(), update.ledger.has_format_1_keys)


def _correct(update: ModelUpdate, reading: Reading, label: str, is_alone: bool = True) -> bool:
    ledger, key, now = update.ledger, reading.key.key, round(time.time(), 3)
    adopt_earlier_key(ledger, reading.key, label)
    if not ledger.histories.get(key).arrived:
        update.report(key, Delivered(reading.time or int(now), "", reading.verdict))
    corrected = Corrected(now, label, ledger.label_of(key), is_alone)
    update.report(key, corrected, reading.sender.identified())
    # It counts as new, so that a bounded model keeps it.
    is_changed = update.teach_by_history(key, reading._replace(date=int(now)), now)
    update.note_run("", int(now))
    return is_changed


def _forget(update: ModelUpdate, mail: MailKey, for_good: bool) -> bool:
    ledger, now = update.ledger, time.time()
    earlier_key = adopt_earlier_key(ledger, mail, None)
    if not for_good:
        if mail.key in ledger.histories:
            update.report(mail.key, Unlearned())
        return update.teach(mail.key, None, None)
    forgotten = Corrected(now, FORGOTTEN, ledger.label_of(mail.key))
    update.report(mail.key, forgotten)
    if earlier_key and mail.path == STDIN:  # its file may still be trained on
        update.report(earlier_key, forgotten)
    return update.teach_by_history(mail.key, None, now)
