"""What a mail teaches. These functions are pure, and docs/training.md has them as a table."""

from spamnb.bayes.counts import HAM, SPAM, UNSURE
from spamnb.learning.state import DAY, INBOX, FolderRecord, MailState, NewCopy, UserMove
from spamnb.mailboxes.protocol import Role
from spamnb.senders.book import Deed
from spamnb.store.ledger import Correction

KEPT_AFTER = 7 * DAY
"""Most people deal with spam within days, so a mail that lasts this long is wanted."""
OLD_AFTER = 14 * DAY
"""Deleting a mail this old is tidying up, and says nothing about what it was."""
SYNC_LAG = 3600
"""Folders are synced and listed one by one, so a mail may be in All Mail before the inbox."""
DOUBTFUL, CLEARLY_GOOD = -2.2, -6.0
"""Log-odds of spam. Most spam that gets through is above the first, and nearly all the second."""


def wanted_class(mail: MailState, now: float) -> str | None:
    """The class that the model should hold the mail under, or None if it should not hold it."""
    folder, age = mail.folder, now - mail.history.arrived
    if mail.correction:
        return mail.correction.label
    if folder is None or folder.label is None:
        return None if _was_no_good_mail(mail, age) else mail.learned
    if mail.is_disputed:
        return mail.learned
    if _is_against_the_users_move(mail, folder):
        return HAM if folder.label == SPAM and mail.learned in (SPAM, None) else mail.learned
    if folder.role == Role.JUNK:
        # The filter must not feed on its own verdicts. Reading one may be a search for lost mail.
        is_our_verdict = mail.history.verdict == SPAM and mail.history.user_move != UserMove.JUNKED
        return mail.learned if is_our_verdict else SPAM
    if folder.role == Role.INBOX:
        if mail.flags.junk and not is_plainly_wanted(mail):
            return None if mail.learned == HAM else mail.learned
        is_good = is_plainly_wanted(mail) or _is_evidently_kept(mail, age)
    else:
        is_good = _is_filed_by_the_user(mail, folder, age)
    return folder.label if is_good and not _has_a_finer_class(mail, folder) else mail.learned


def is_plainly_wanted(mail: MailState) -> bool:
    return mail.flags.answered or mail.flags.flagged or mail.history.user_move == UserMove.RESCUED


def _is_evidently_kept(mail: MailState, age: float) -> bool:
    """Lying in the inbox is weak evidence: people leave spam there, and read it."""
    history, has_lasted = mail.history, age >= KEPT_AFTER
    if history.is_plain_spam or (history.moved_to and not history.user_move):
        return False
    is_harmless = not is_above(DOUBTFUL, mail)
    if not mail.flags.seen:
        return mail.is_unread_usual and has_lasted and is_harmless and not history.verdict
    if mail.has_known_sender:
        return is_harmless or has_lasted
    return not is_above(CLEARLY_GOOD, mail)


def is_above(log_odds: float, mail: MailState) -> bool:
    return mail.history.log_odds is not None and mail.history.log_odds >= log_odds


def _is_filed_by_the_user(mail: MailState, folder: FolderRecord, age: float) -> bool:
    history = mail.history
    if history.user_move or is_plainly_wanted(mail) or (mail.flags.seen and not history.was_read):
        return True
    if folder.use == "all" and folder.was_complete and age < SYNC_LAG:
        return False
    if folder.label == HAM:
        # The user's own rules file mail into such folders, whatever we thought of it.
        return history.verdict not in (HAM, UNSURE, SPAM)
    return history.verdict != folder.label


def _was_no_good_mail(mail: MailState, age: float) -> bool:
    """For a mail in a folder that teaches nothing, or in none."""
    if mail.folder and (mail.folder.mostly_spam or mail.folder.use == "items"):
        return mail.learned != SPAM
    return is_thrown_away(mail) and (age < OLD_AFTER or mail.history.is_plain_spam)


def is_thrown_away(mail: MailState) -> bool:
    """Whether it was learned for lying in the inbox, and has just been deleted from there."""
    is_deleted = mail.folder is None or mail.folder.role == Role.SKIPPED
    was_in_inbox = mail.last_folder is not None and mail.last_folder.role == Role.INBOX
    return is_deleted and was_in_inbox and mail.learned == HAM and not is_plainly_wanted(mail)


def _is_against_the_users_move(mail: MailState, folder: FolderRecord) -> bool:
    """A copy may still lie where the user has moved this one from."""
    against = UserMove.RESCUED if folder.label == SPAM else UserMove.JUNKED
    return mail.history.user_move == against and not folder.is_chosen


def _has_a_finer_class(mail: MailState, folder: FolderRecord) -> bool:
    """That a mail is good is no news if the user has given it a class of good mail."""
    if mail.learned in (None, HAM, SPAM) or folder.label != HAM or folder.is_chosen:
        return False
    return mail.last_folder is None or mail.last_folder.label == HAM


def users_move(mail: MailState, new: NewCopy | None) -> UserMove | None:
    """What the user has done with the mail since the last run, if they have moved or copied it."""
    last, history = mail.last_folder, mail.history
    filed = None if history.user_move else UserMove.FILED
    if new is None:  # in a copy of Gmail, an archived mail only leaves the inbox
        has_left_inbox = last and last.kind == INBOX and mail.folder and mail.folder.kind != INBOX
        return filed if has_left_inbox else None
    if history.is_our_move(new.folder.kind) or (new.is_delivery and not new.is_only_copy):
        return None
    if _is_good(new.folder) and _was_set_aside(mail):
        if not new.is_delivery:
            return UserMove.RESCUED
        return filed if last else None  # it was rescued, or deleted and sent again: leave it be
    if last is None or last.kind == new.folder.kind:
        return None
    if new.folder.label == SPAM:
        return UserMove.JUNKED
    return filed if new.is_only_copy else None


def _was_set_aside(mail: MailState) -> bool:
    if mail.last_folder is None:
        return mail.history.is_gone_from_junk
    if mail.last_folder.kind is None:  # it has come by way of the trash
        return SPAM in (mail.history.verdict, mail.learned)
    return mail.last_folder.kind in (SPAM, UNSURE)


def unseen_move(mail: MailState, is_touched: bool, is_all_filtered: bool) -> UserMove | None:
    """A mail that lies against its header's verdict was moved before any run saw it.

    A sender can forge the header, unless it is on top, or all mail passes through the filter.
    """
    folder, history = mail.folder, mail.history
    if folder is None or history.user_move or history.sorted_at:
        return None
    if history.verdict == SPAM and _is_good(folder):
        is_proven = history.is_verdict_on_top or is_all_filtered
        return UserMove.RESCUED if is_proven and is_touched else None
    is_missed = history.verdict not in ("", SPAM) and folder.label == SPAM
    return UserMove.JUNKED if is_missed and not mail.correction else None


def _is_good(folder: FolderRecord) -> bool:
    return folder.label not in (SPAM, None)


def standing_correction(correction: Correction, label: str | None) -> Correction | None:
    """A correction holds until the mail is seen in a folder of another class than before."""
    if label is None:
        return correction
    if correction.folder in (None, label) or correction.label == label:
        return Correction(correction.label, label)
    return None


def deed_of(mail: MailState, label: str | None) -> Deed:
    """What the user has done with the mail that bears on its sender."""
    role, flags = mail.folder.role if mail.folder else None, mail.flags
    if role == Role.SENT:
        return Deed.SENT
    if mail.history.user_move == UserMove.JUNKED:
        return Deed.JUNKED
    if mail.history.user_move == UserMove.RESCUED:
        return Deed.RESCUED
    if role == Role.JUNK or flags.junk or SPAM in (mail.history.verdict, label):
        return Deed.NONE
    if flags.answered:
        return Deed.ANSWERED
    is_set_aside = mail.folder is not None and (
        mail.folder.mostly_spam or mail.folder.use == UNSURE
    )
    return Deed.READ if flags.seen and not is_set_aside else Deed.NONE
