"""The policy, as tables of cases."""

import pytest

from spamnb.learning.rules import deed_of, users_move, wanted_class
from spamnb.learning.state import DAY, FolderRecord, History, MailState, NewCopy, UserMove
from spamnb.mailboxes.message import Flags
from spamnb.senders.book import Deed
from spamnb.store.ledger import Correction

JUNK = FolderRecord(id="Junk", role="junk", label="spam")
INBOX = FolderRecord(id="INBOX", role="inbox", label="ham")
GOOD = FolderRecord(id="Archive", role="good", label="ham")
WORK = FolderRecord(id="Work", role="good", label="work", is_chosen=True)
SENT = FolderRecord(id="Sent", role="sent")
TRASH = FolderRecord(id="Trash", role="skipped", use="trash")
MAYBE = FolderRecord(id="Maybe", role="skipped", use="unsure")
UNREAD, READ = Flags(), Flags(seen=True)
ANSWERED, FLAGGED = Flags(answered=True), Flags(flagged=True)
FILED, RESCUED, JUNKED = UserMove
DOUBTFUL = {"log_odds": 0.0}
OUR_SPAM = {"verdict": "spam", "moved_to": "spam"}
WAS_INBOX_HAM = {"learned": "ham", "last_folder": INBOX}
NEVER_READS, KNOWN = {"is_unread_usual": True}, {"has_known_sender": True}


def state(folder, flags, facts):
    history = {name: value for name, value in facts.items() if name in History._fields}
    others = {name: value for name, value in facts.items() if name not in history}
    return MailState(folder, flags, History(**history), **others)


@pytest.mark.parametrize(
    ("folder", "flags", "days", "facts", "label"),
    [
        (JUNK, UNREAD, 0, {}, "spam"),
        (JUNK, UNREAD, 0, {"verdict": "ham"}, "spam"),
        (JUNK, UNREAD, 0, {"verdict": "unsure"}, "spam"),
        (JUNK, UNREAD, 99, OUR_SPAM | NEVER_READS, None),
        (JUNK, READ, 99, OUR_SPAM, None),
        (JUNK, FLAGGED, 0, OUR_SPAM, None),
        (JUNK, UNREAD, 0, OUR_SPAM | {"user_move": JUNKED}, "spam"),
        (JUNK, UNREAD, 0, {"user_move": RESCUED, "learned": "ham"}, "ham"),
        (JUNK, READ, 0, {"correction": Correction("ham", "spam")}, "ham"),
        (GOOD, UNREAD, 0, {}, "ham"),
        (GOOD, READ, 0, {"verdict": "unsure"} | DOUBTFUL, "ham"),
        (GOOD, UNREAD, 99, {"verdict": "ham"}, None),
        (GOOD, UNREAD, 99, {"verdict": "unsure"}, None),
        (GOOD, UNREAD, 99, {"verdict": "spam"}, None),
        (GOOD, UNREAD, 0, {"verdict": "ham", "user_move": FILED}, "ham"),
        (GOOD, UNREAD, 0, OUR_SPAM | {"learned": "spam", "user_move": RESCUED}, "ham"),
        (GOOD, READ, 0, {"learned": "work"}, "work"),
        (GOOD, READ, 0, {"learned": "work", "last_folder": WORK}, "ham"),
        (WORK, UNREAD, 0, {"verdict": "work"}, None),
        (WORK, READ, 0, {"verdict": "work", "was_read": True}, None),
        (WORK, READ, 0, {"verdict": "work"}, "work"),
        (WORK, UNREAD, 0, {"verdict": "ham"}, "work"),
        (INBOX, READ, 0, {}, "ham"),
        (INBOX, ANSWERED, 0, DOUBTFUL, "ham"),
        (INBOX, FLAGGED, 0, DOUBTFUL, "ham"),
        (INBOX, Flags(junk=True), 0, DOUBTFUL | {"user_move": RESCUED}, "ham"),
        (INBOX, READ, 99, DOUBTFUL, None),
        (INBOX, READ, 0, {"log_odds": -7}, "ham"),
        (INBOX, READ, 99, {"log_odds": -4}, None),
        (INBOX, READ, 0, {"log_odds": -4} | KNOWN, "ham"),
        (JUNK, UNREAD, 0, {"user_move": RESCUED, "learned": "spam"}, "ham"),
        (INBOX, READ, 6, DOUBTFUL | KNOWN, None),
        (INBOX, READ, 7, DOUBTFUL | KNOWN, "ham"),
        (INBOX, READ, 99, {"is_plain_spam": True} | KNOWN, None),
        (INBOX, READ, 99, {"verdict": "spam", "moved_to": "inbox"} | KNOWN, None),
        (INBOX, UNREAD, 99, {}, None),
        (INBOX, UNREAD, 6, NEVER_READS, None),
        (INBOX, UNREAD, 7, NEVER_READS, "ham"),
        (INBOX, UNREAD, 99, NEVER_READS | DOUBTFUL, None),
        (INBOX, UNREAD, 99, NEVER_READS | {"verdict": "ham"}, None),
        (INBOX, Flags(seen=True, junk=True), 0, {}, None),
        (INBOX, Flags(seen=True, junk=True), 0, {"learned": "ham"}, None),
        (SENT, READ, 0, {}, None),
        (MAYBE, READ, 99, {"verdict": "unsure", "moved_to": "unsure"}, None),
        (TRASH, READ, 0, {}, None),
        (TRASH._replace(use="items"), READ, 99, {"learned": "ham"}, None),
        (TRASH, READ, 13, WAS_INBOX_HAM, None),
        (None, READ, 13, WAS_INBOX_HAM, None),
        (TRASH, READ, 14, WAS_INBOX_HAM, "ham"),
        (TRASH, READ, 99, WAS_INBOX_HAM | {"is_plain_spam": True}, None),
        (TRASH, READ, 99, WAS_INBOX_HAM | DOUBTFUL, "ham"),
        (TRASH, ANSWERED, 1, WAS_INBOX_HAM, "ham"),
        (None, READ, 1, WAS_INBOX_HAM | {"user_move": RESCUED}, "ham"),
        (TRASH, READ, 1, {"learned": "ham", "last_folder": GOOD}, "ham"),
        (TRASH, READ, 1, {"learned": "spam", "last_folder": JUNK}, "spam"),
    ],
)
def test_what_a_mail_teaches(folder, flags, days, facts, label):
    assert wanted_class(state(folder, flags, facts), days * DAY) == label


@pytest.mark.parametrize(
    ("last", "folder", "facts", "move"),
    [
        (INBOX, INBOX, {}, None),
        (INBOX, JUNK, {}, JUNKED),
        (INBOX, JUNK, OUR_SPAM, None),
        (INBOX, JUNK, OUR_SPAM | {"user_move": RESCUED}, JUNKED),
        (INBOX, GOOD, {}, FILED),
        (INBOX, GOOD, {"user_move": RESCUED}, None),
        (JUNK, INBOX, OUR_SPAM, RESCUED),
        (JUNK, WORK, {}, RESCUED),
        (JUNK, INBOX, {"verdict": "spam", "moved_to": "inbox"}, None),
        (JUNK, TRASH, OUR_SPAM, FILED),
        (TRASH, INBOX, OUR_SPAM | {"user_move": FILED}, RESCUED),
        (MAYBE, INBOX, {"moved_to": "unsure"}, RESCUED),
        (MAYBE, JUNK, {"moved_to": "unsure"}, JUNKED),
        (None, INBOX, {"is_gone_from_junk": True}, RESCUED),
        (None, INBOX, {}, None),
    ],
)
def test_what_the_user_has_done(last, folder, facts, move):
    mail = state(folder, UNREAD, facts | {"last_folder": last})
    assert users_move(mail, NewCopy(folder)) == move


@pytest.mark.parametrize(
    ("new", "move"),
    [
        (None, None),
        (NewCopy(INBOX, is_delivery=False, is_only_copy=False), RESCUED),
        (NewCopy(INBOX, is_delivery=True, is_only_copy=False), None),
        (NewCopy(INBOX, is_delivery=True, is_only_copy=True), FILED),
    ],
)
def test_only_a_copy_that_turns_up_and_is_no_delivery_is_a_rescue(new, move):
    assert users_move(state(INBOX, UNREAD, OUR_SPAM | {"last_folder": JUNK}), new) == move


@pytest.mark.parametrize(
    ("folder", "flags", "facts", "deed"),
    [
        (INBOX, READ, {}, Deed.READ),
        (TRASH, READ, {}, Deed.READ),
        (INBOX, UNREAD, {}, Deed.NONE),
        (INBOX, ANSWERED, {}, Deed.ANSWERED),
        (JUNK, READ, {}, Deed.NONE),
        (TRASH, READ, OUR_SPAM, Deed.NONE),
        (MAYBE, READ, {}, Deed.NONE),
        (JUNK, READ, {"user_move": JUNKED}, Deed.JUNKED),
    ],
)
def test_what_it_says_of_the_sender(folder, flags, facts, deed):
    assert deed_of(state(folder, flags, facts), None) == deed
