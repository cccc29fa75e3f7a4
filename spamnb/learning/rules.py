"""What a mail teaches. These functions are pure, and docs/training.md has them as a table."""

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.history.record import FORGOTTEN, INBOX, JUNKED, RESCUED, History
from spamnb.learning.state import FolderRecord, MailState
from spamnb.units import DAY, HOUR

KEPT_AFTER = 7 * DAY
"""Most people deal with spam within days, so a mail that lasts this long is wanted."""
OLD_AFTER = 14 * DAY
"""Deleting a mail this old is tidying up, and says nothing about what it was."""
SYNC_LAG = HOUR
"""Folders are synced and listed one by one, so a mail may be in All Mail before the inbox."""
DOUBTFUL, CLEARLY_GOOD = -2.2, -6.0
"""Log-odds of spam. Most spam that gets through is above the first, and nearly all the second."""


def wanted_class(mail: MailState, now: float) -> str | None:
    """The class that the model should hold the mail under, or None if it should not hold it."""
    history, folder, age = mail.history, mail.folder, now - mail.history.arrived
    if history.correction:
        return None if history.correction == FORGOTTEN else history.correction
    if folder is None or folder.label is None:
        return _outside_teaching_folders(mail, age)
    if mail.is_disputed:
        return mail.learned
    if folder.label == SPAM:
        return _in_junk(mail, folder)
    if history.last_move == JUNKED and not folder.is_chosen:
        return mail.learned  # this is a copy that stayed behind
    if folder.place == INBOX:
        return _in_inbox(mail, folder, age)
    if _is_filed_by_the_user(history, folder, age):
        return _good_class(mail, folder)
    return _as_before(mail)


def _as_before(mail: MailState) -> str | None:
    """For a mail that teaches nothing now. Whatever the user did to it, they have undone."""
    return mail.history.learned_before if mail.history.is_handled else mail.learned


def _in_junk(mail: MailState, folder: FolderRecord) -> str | None:
    history = mail.history
    if history.last_move == RESCUED and not folder.is_chosen:  # a copy that stayed behind
        return HAM if mail.learned in (SPAM, None) else mail.learned
    if history.is_cleared and not folder.is_chosen:
        return None
    is_on_its_way_back = history.is_returned and not history.last_move
    if history.verdict != SPAM or not (history.home == SPAM or is_on_its_way_back):
        return SPAM
    # The filter must not feed on its own verdicts. Reading one may be a search for lost mail.
    before = _as_before(mail)
    return SPAM if history.last_move == JUNKED and before else before


def _in_inbox(mail: MailState, folder: FolderRecord, age: float) -> str | None:
    if is_plainly_wanted(mail.history):
        return _good_class(mail, folder)
    if mail.history.is_marked_junk:
        return None if mail.learned == HAM else mail.learned
    return _good_class(mail, folder) if _is_evidently_kept(mail, age) else _as_before(mail)


def is_plainly_wanted(history: History) -> bool:
    return bool(history.answered_at or history.is_flagged or _is_a_rescue(history))


def _is_a_rescue(history: History) -> bool:
    """To take back what one has just junked from the inbox only undoes a slip."""
    was_a_slip = history.home == INBOX and history.learned_before != SPAM
    return history.last_move == RESCUED and not was_a_slip


def _is_evidently_kept(mail: MailState, age: float) -> bool:
    """Lying in the inbox is weak evidence: people leave spam there, and read it."""
    history, has_lasted = mail.history, age >= KEPT_AFTER
    if history.is_plain_spam or history.verdict == SPAM or history.is_returned:
        return False
    if history.was_moved_by_sort and not history.last_move:
        return False  # it is about to leave
    is_harmless = not is_above(DOUBTFUL, history)
    if not history.is_read:
        return mail.is_unread_usual and has_lasted and is_harmless and not history.verdict
    if mail.has_known_sender and history.last_move != RESCUED:
        return is_harmless or has_lasted
    return not is_above(CLEARLY_GOOD, history)


def is_above(log_odds: float, history: History) -> bool:
    return history.log_odds is not None and history.log_odds >= log_odds


def _is_filed_by_the_user(history: History, folder: FolderRecord, age: float) -> bool:
    if is_plainly_wanted(history) or (history.last_move and folder.place != history.home):
        return True
    if history.is_returned and not history.last_move:
        return False
    if history.is_read and not history.was_read_when_sorted:
        return True
    if folder.special_use == "all" and folder.was_complete and age < SYNC_LAG:
        return False
    if folder.label == HAM:
        # The user's own rules file mail into such folders, whatever we thought of it.
        return history.verdict not in (HAM, UNSURE, SPAM)
    return history.verdict != folder.label


def _good_class(mail: MailState, folder: FolderRecord) -> str | None:
    """That a mail is good is no news if the user has given it a class of good mail."""
    has_finer_class = mail.learned not in (None, HAM, SPAM) and folder.label == HAM
    has_left_that_class = mail.last_folder is not None and mail.last_folder.label != HAM
    if has_finer_class and not (folder.is_chosen or has_left_that_class):
        return mail.learned
    return folder.label


def _outside_teaching_folders(mail: MailState, age: float) -> str | None:
    """Deleting old mail forgets nothing."""
    folder = mail.folder
    if folder and (folder.is_mostly_spam or folder.special_use == "items"):
        return SPAM if mail.learned == SPAM else None
    if folder and folder.place == UNSURE:
        return _as_before(mail)
    if is_thrown_away(mail) and (age < OLD_AFTER or mail.history.is_plain_spam):
        return None
    return mail.learned


def is_thrown_away(mail: MailState) -> bool:
    """Whether it was learned for lying in the inbox, and has just been deleted from there."""
    is_deleted = mail.folder is None or mail.folder.role == "skipped"
    was_in_inbox = mail.last_folder is not None and mail.last_folder.place == INBOX
    is_weakly_learned = mail.learned == HAM and not is_plainly_wanted(mail.history)
    return is_deleted and was_in_inbox and is_weakly_learned
