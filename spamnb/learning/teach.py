"""Write the mails of a run into the model: each one's class and its history."""

from collections.abc import Iterable

from spamnb.history.record import INBOX, JUNKED, RESCUED, History
from spamnb.learning.gather import Mails
from spamnb.learning.state import MailState
from spamnb.learning.summary import Summary
from spamnb.units import DAY

_HISTORY_OUTLIVES_MAIL = 60 * DAY
_MAILS_THAT_SHAPE_A_REPUTATION = 2


def teach(mails: Mails, keys: Iterable[str]) -> None:
    model = mails.model
    for key in keys:
        mail, label, reading = mails[key], mails.wanted_class(key), mails.survey.readings.get(key)
        if reading or label != mail.learned:
            model.teach(key, label, reading)
        if key not in model.taught:
            _count_unchanged(mail, label, model.summary)
        if key in mails.with_news:
            model.write_history(key, mail.history)


def _count_unchanged(mail: MailState, label: str | None, summary: Summary) -> None:
    folder, history = mail.folder, mail.history
    if folder is None or folder.label is None or mail.is_disputed:
        return
    if history.correction and label != folder.label:
        summary.held += 1
    elif mail.learned:
        summary.known += 1
    elif label or history.is_marked_junk or history.is_cleared:
        return  # too old for a bounded model, or marked by a mail program
    elif history.verdict and not (folder.place == INBOX and history.is_read):
        summary.own_verdicts += 1
    else:
        summary.waiting += 1


def drop_old_histories(mails: Mails) -> None:
    """A mail that is long gone keeps its history only while that bears on its sender."""
    ledger, long_ago = mails.model.ledger, mails.now - _HISTORY_OUTLIVES_MAIL
    absent = {key: ledger.histories.get(key) for key in ledger.histories.keys() - mails.keys()}
    kept_days: dict[tuple[object, ...], set[int]] = {}
    for key, history in sorted(absent.items(), key=lambda item: -item[1].arrived):
        is_needed = history.correction or history.is_sent or key in ledger.entries
        if is_needed or not 0 < history.gone_at < long_ago:
            continue
        action, day = _action(history), history.arrived // DAY
        days = kept_days.setdefault((history.address, history.check, action), set())
        if action and history.address and len(days) < _MAILS_THAT_SHAPE_A_REPUTATION:
            days.add(day)
        else:
            ledger.histories.drop(key)


def _action(history: History) -> str:
    """The weightiest thing that the user did with the mail."""
    if history.last_move in (JUNKED, RESCUED):
        return history.last_move
    if history.answered_at:
        return "answered"
    return "read" if history.is_read and not history.is_set_aside else ""
