"""Learn from a move at once, when Dovecot tells of it. The next run would learn the same."""

import time
from collections.abc import Sequence

from spamnb.bayes.counts import HAM, SPAM
from spamnb.config import AccountConfig, read_accounts
from spamnb.history.events import Delivered, Event, Found, Moved
from spamnb.history.record import INBOX
from spamnb.learning.correction import read_given
from spamnb.learning.folders import LABEL_OF_ROLE, folder_records
from spamnb.learning.keys import adopt_earlier_key
from spamnb.learning.state import FolderRecord
from spamnb.learning.update import ModelOptions, ModelUpdate
from spamnb.mailboxes.names import class_name
from spamnb.mailboxes.reading import given_message
from spamnb.mailboxes.roles import describe_folder, is_named


def learn_from_move(path: str, raw: bytes, folder_name: str) -> None:
    """Dovecot calls for a move into junk, and for one out of it."""
    update = ModelUpdate(ModelOptions(path))
    folder = _folder_named(folder_name, [*folder_records(update.ledger).values()])
    if folder is None:
        return
    with update.locked():
        reading, now = read_given(update, given_message(raw)), round(time.time(), 3)
        key = reading.key.key
        adopt_earlier_key(update.ledger, reading.key, folder.label)
        learned = update.ledger.label_of(key)
        events: list[Event] = []
        if not update.ledger.histories.get(key).arrived:
            # A sync program may have moved our own verdict to junk, unseen by any run here.
            is_our_verdict = reading.verdict == SPAM and learned in (None, SPAM)
            if is_our_verdict and folder.label == SPAM:
                return
            home = SPAM if is_our_verdict else ""
            events.append(Delivered(reading.time or int(now), home, reading.verdict))
        source = INBOX if folder.label == SPAM else SPAM
        events += [Found(folder.label), Moved(now, source, folder.place, learned)]
        update.report(key, *events, reading.sender.identified())
        update.teach_by_history(key, reading._replace(date=int(now)), now, folder)
        update.note_run("", int(now))
        update.save()


def _folder_named(name: str, known: Sequence[FolderRecord]) -> FolderRecord | None:
    """None if it teaches nothing. Its account is not known, so what any says of it counts."""
    accounts = read_accounts() or [AccountConfig(name="", location="")]
    folders = [_as_configured(name, account) for account in accounts]
    if all(folder.label == HAM for folder in folders):  # `train` may have been told what it holds
        trained = [f for f in known if f.role and is_named(name, f.name or f.id.rpartition("/")[2])]
        folders = trained or folders
    if junk := [folder for folder in folders if folder.label == SPAM]:
        return junk[0]._replace(is_chosen=False)
    if not all(folder.label for folder in folders):
        return None
    return max(folders, key=lambda folder: folder.label != HAM)


def _as_configured(name: str, account: AccountConfig) -> FolderRecord:
    folder = describe_folder(name, name, account)
    label = class_name(folder.label) if folder.label else LABEL_OF_ROLE.get(folder.role)
    return FolderRecord(role=folder.role, label=label, is_chosen=bool(folder.label))
