"""Write each mail's state into the model: its class, its history and its sender."""

from collections.abc import Iterable

from spamnb.learning import rules
from spamnb.learning.gather import Mails
from spamnb.learning.state import DAY, HISTORIES, History, MailState
from spamnb.learning.summary import Summary
from spamnb.mailboxes.protocol import Role

_HISTORY_OUTLIVES_MAIL = 60 * DAY


def teach(mails: Mails, keys: Iterable[str]) -> None:
    update, ledger = mails.model, mails.model.ledger
    corrected, histories = set(ledger.corrections), ledger.records(HISTORIES)
    for key in keys:
        mail, label, reading = mails[key], mails.wanted_class(key), mails.survey.readings.get(key)
        if reading or label != mail.learned:
            update.teach(key, label, reading)
        if key not in update.taught:
            _count_unchanged(mail, label, update.summary)
        if mail.correction:
            ledger.corrections[key] = mail.correction
        elif key in corrected:
            del ledger.corrections[key]
        has_news = mail.history != mails.stored_histories[key]
        if has_news:
            histories[key] = mail.history.to_record()

        place = mails.places.get(key)
        if place is None or (mail.correction and label is None):
            continue
        when = mail.history.user_moved_at or mails.now
        if reading:
            if key not in update.senders:  # whatever the user did with it, they did it long ago
                when = mail.history.user_moved_at or mail.history.arrived
            update.senders.note(key, reading.sender, mail.history.arrived, key in mails.survey.sent)
        if reading or has_news or place.copy != place.folder.last_copies.get(place.fingerprint):
            update.senders.mark(key, rules.deed_of(mail, label), when)


def _count_unchanged(mail: MailState, label: str | None, summary: Summary) -> None:
    folder = mail.folder
    if folder is None or folder.label is None or mail.is_disputed:
        return
    if mail.correction and label != folder.label:
        summary.held += 1
    elif mail.learned:
        summary.known += 1
    elif label or mail.flags.junk:
        return  # too old for a bounded model, or marked by a mail program
    elif mail.history.verdict and not (folder.role == Role.INBOX and mail.flags.seen):
        summary.own_verdicts += 1
    else:
        summary.waiting += 1


def drop_old_histories(mails: Mails) -> None:
    table = mails.model.ledger.records(HISTORIES)
    absent = {key: History(*table[key]).gone_at for key in table.keys() - mails.keys()}
    old = [key for key, gone in absent.items() if 0 < gone < mails.now - _HISTORY_OUTLIVES_MAIL]
    for key in old:
        del table[key]
    mails.model.senders.drop_unneeded(old)
