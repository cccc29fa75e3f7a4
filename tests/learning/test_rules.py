"""The policy, as tables of cases."""

import pytest

from spamnb.history.record import FILED, JUNKED, RESCUED, History
from spamnb.learning.rules import wanted_class
from spamnb.learning.state import FolderRecord, MailState
from spamnb.units import DAY

JUNK = FolderRecord(id="Junk", role="junk", label="spam")
INBOX = FolderRecord(id="INBOX", role="inbox", label="ham")
GOOD = FolderRecord(id="Archive", role="good", label="ham")
WORK = FolderRecord(id="Work", role="good", label="work", is_chosen=True)
SENT = FolderRecord(id="Sent", role="sent")
TRASH = FolderRecord(id="Trash", role="skipped", special_use="trash")
MAYBE = FolderRecord(id="Maybe", role="skipped", special_use="unsure")
UNREAD, READ = {}, {"is_read": True}
ANSWERED, FLAGGED = {"answered_at": 1}, {"is_flagged": True}
MARKED_JUNK = {"is_marked_junk": True}
DOUBTFUL = {"log_odds": 0.0}
OUR_SPAM = {"verdict": "spam", "home": "spam"}
WAS_INBOX_HAM = {"learned": "ham", "last_folder": INBOX}
NEVER_READS, KNOWN = {"is_unread_usual": True}, {"has_known_sender": True}


def state(folder, flags, facts):
    history = {name: value for name, value in facts.items() if name in History._fields}
    others = {name: value for name, value in facts.items() if name not in history}
    return MailState(History(**flags, **history), folder=folder, **others)


@pytest.mark.parametrize(
    ("folder", "flags", "days", "facts", "label"),
    [
        (JUNK, UNREAD, 0, {}, "spam"),
        (JUNK, UNREAD, 0, {"verdict": "ham"}, "spam"),
        (JUNK, UNREAD, 0, {"verdict": "unsure"}, "spam"),
        (JUNK, UNREAD, 99, OUR_SPAM | NEVER_READS, None),
        (JUNK, READ, 99, OUR_SPAM, None),
        (JUNK, FLAGGED, 0, OUR_SPAM, None),
        (JUNK, UNREAD, 0, OUR_SPAM | {"last_move": JUNKED}, None),
        (JUNK, UNREAD, 0, {"verdict": "spam", "home": "INBOX", "last_move": JUNKED}, "spam"),
        (JUNK, READ, 0, {"is_cleared": True, "learned": "spam"}, None),
        (JUNK, UNREAD, 0, {"last_move": RESCUED, "learned": "ham"}, "ham"),
        (JUNK, READ, 0, {"correction": "ham"}, "ham"),
        (GOOD, UNREAD, 0, {}, "ham"),
        (GOOD, READ, 0, {"verdict": "unsure"} | DOUBTFUL, "ham"),
        (GOOD, UNREAD, 99, {"verdict": "ham"}, None),
        (GOOD, UNREAD, 99, {"verdict": "unsure"}, None),
        (GOOD, UNREAD, 99, {"verdict": "spam"}, None),
        (GOOD, UNREAD, 0, {"verdict": "ham", "last_move": FILED}, "ham"),
        (GOOD, UNREAD, 0, OUR_SPAM | {"learned": "spam", "last_move": RESCUED}, "ham"),
        (GOOD, READ, 0, {"learned": "work"}, "work"),
        (GOOD, READ, 0, {"learned": "work", "last_folder": WORK}, "ham"),
        (WORK, UNREAD, 0, {"verdict": "work"}, None),
        (WORK, READ, 0, {"verdict": "work", "was_read_when_sorted": True}, None),
        (WORK, READ, 0, {"verdict": "work"}, "work"),
        (WORK, UNREAD, 0, {"verdict": "ham"}, "work"),
        (INBOX, READ, 0, {}, "ham"),
        (INBOX, ANSWERED, 0, DOUBTFUL, "ham"),
        (INBOX, FLAGGED, 0, DOUBTFUL, "ham"),
        (INBOX, MARKED_JUNK, 0, DOUBTFUL | {"last_move": RESCUED}, "ham"),
        (INBOX, READ, 99, DOUBTFUL, None),
        (INBOX, READ, 0, {"log_odds": -7}, "ham"),
        (INBOX, READ, 99, {"log_odds": -4}, None),
        (INBOX, READ, 0, {"log_odds": -4} | KNOWN, "ham"),
        (JUNK, UNREAD, 0, {"last_move": RESCUED, "learned": "spam"}, "ham"),
        (INBOX, READ, 6, DOUBTFUL | KNOWN, None),
        (INBOX, READ, 7, DOUBTFUL | KNOWN, "ham"),
        (INBOX, READ, 99, {"is_plain_spam": True} | KNOWN, None),
        (INBOX, READ, 99, {"verdict": "spam", "is_returned": True} | KNOWN, None),
        (INBOX, UNREAD, 99, {}, None),
        (INBOX, UNREAD, 6, NEVER_READS, None),
        (INBOX, UNREAD, 7, NEVER_READS, "ham"),
        (INBOX, UNREAD, 99, NEVER_READS | DOUBTFUL, None),
        (INBOX, UNREAD, 99, NEVER_READS | {"verdict": "ham"}, None),
        (INBOX, READ | MARKED_JUNK, 0, {}, None),
        (INBOX, READ | MARKED_JUNK, 0, {"learned": "ham"}, None),
        (SENT, READ, 0, {}, None),
        (MAYBE, READ, 99, {"verdict": "unsure", "home": "unsure"}, None),
        (TRASH, READ, 0, {}, None),
        (TRASH._replace(special_use="items"), READ, 99, {"learned": "ham"}, None),
        (TRASH, READ, 13, WAS_INBOX_HAM, None),
        (None, READ, 13, WAS_INBOX_HAM, None),
        (TRASH, READ, 14, WAS_INBOX_HAM, "ham"),
        (TRASH, READ, 99, WAS_INBOX_HAM | {"is_plain_spam": True}, None),
        (TRASH, READ, 99, WAS_INBOX_HAM | DOUBTFUL, "ham"),
        (TRASH, ANSWERED, 1, WAS_INBOX_HAM, "ham"),
        (None, READ, 1, WAS_INBOX_HAM | {"last_move": RESCUED}, "ham"),
        (TRASH, READ, 1, {"learned": "ham", "last_folder": GOOD}, "ham"),
        (TRASH, READ, 1, {"learned": "spam", "last_folder": JUNK}, "spam"),
    ],
)
def test_what_a_mail_teaches(folder, flags, days, facts, label):
    assert wanted_class(state(folder, flags, facts), days * DAY) == label
