import pytest

from spamnb.learning.lesson import DAY, Habits, History, Lesson, Looks, lesson
from spamnb.mailboxes.message import Flags
from spamnb.mailboxes.protocol import Role

JUNK, INBOX, SENT, SKIPPED, GOOD = Role
LEARN, UNCHECKED, WAIT, NOTHING, UNLEARN = Lesson
UNREAD, READ = Flags(), Flags(seen=True)
ANSWERED, FLAGGED = Flags(answered=True), Flags(flagged=True)
USUAL, LEAVES_SPAM, NEVER_READS = Habits(), Habits(leaves_spam=True), Habits(marks_read=False)
JUNKS = Habits(junks_spam=True)
DOUBTFUL = Looks.DOUBTFUL
WAS_INBOX_HAM = History(learned="ham", came_from=INBOX)

# role, the folder's class, flags, age in days, history, habits -> lesson
CASES = [
    (JUNK, "spam", UNREAD, 0, History(), USUAL, LEARN),
    (JUNK, "spam", UNREAD, 0, History(verdict="ham"), USUAL, LEARN),
    (JUNK, "spam", UNREAD, 0, History(verdict="unsure"), USUAL, LEARN),
    (JUNK, "spam", UNREAD, 99, History(verdict="spam"), NEVER_READS, UNCHECKED),
    (JUNK, "spam", READ, 0, History(verdict="spam"), USUAL, LEARN),
    (JUNK, "spam", UNREAD, 0, History(verdict="spam", came_from=INBOX), USUAL, LEARN),
    (GOOD, "ham", UNREAD, 0, History(), USUAL, LEARN),
    (GOOD, "ham", READ, 0, History(verdict="unsure", looks=DOUBTFUL), USUAL, LEARN),
    (GOOD, "ham", UNREAD, 99, History(verdict="ham"), USUAL, UNCHECKED),
    (GOOD, "ham", UNREAD, 99, History(verdict="unsure"), USUAL, UNCHECKED),
    (GOOD, "ham", UNREAD, 99, History(verdict="spam"), USUAL, UNCHECKED),
    (GOOD, "ham", UNREAD, 0, History(verdict="ham", came_from=INBOX), USUAL, LEARN),
    (GOOD, "ham", UNREAD, 0, History("spam", "spam", came_from=JUNK), USUAL, LEARN),
    (GOOD, "work", UNREAD, 0, History(verdict="work"), USUAL, UNCHECKED),
    (GOOD, "work", UNREAD, 0, History(verdict="ham"), USUAL, LEARN),
    (INBOX, "ham", READ, 0, History(), USUAL, LEARN),
    (INBOX, "ham", ANSWERED, 0, History(looks=DOUBTFUL), USUAL, LEARN),
    (INBOX, "ham", FLAGGED, 0, History(looks=DOUBTFUL), USUAL, LEARN),
    (INBOX, "ham", Flags(junk=True), 0, History(came_from=JUNK, looks=DOUBTFUL), USUAL, LEARN),
    (INBOX, "ham", READ, 99, History(looks=DOUBTFUL), LEAVES_SPAM, WAIT),
    (INBOX, "ham", READ, 99, History(is_one_off=True), LEAVES_SPAM, WAIT),
    (INBOX, "ham", READ, 0, History(), LEAVES_SPAM, LEARN),
    (INBOX, "ham", READ, 0, History(is_one_off=True), USUAL, LEARN),
    (INBOX, "ham", READ, 6, History(looks=DOUBTFUL), USUAL, WAIT),
    (INBOX, "ham", READ, 7, History(looks=DOUBTFUL), USUAL, LEARN),
    (INBOX, "ham", READ, 99, History(looks=DOUBTFUL, is_one_off=True), USUAL, WAIT),
    (INBOX, "ham", READ, 7, History(looks=DOUBTFUL, is_one_off=True), JUNKS, LEARN),
    (INBOX, "ham", READ, 99, History(looks=Looks.SPAM), USUAL, WAIT),
    (INBOX, "ham", UNREAD, 99, History(), USUAL, WAIT),
    (INBOX, "ham", UNREAD, 6, History(), NEVER_READS, WAIT),
    (INBOX, "ham", UNREAD, 7, History(), NEVER_READS, LEARN),
    (INBOX, "ham", UNREAD, 99, History(looks=DOUBTFUL), NEVER_READS, WAIT),
    (INBOX, "ham", UNREAD, 99, History(verdict="ham"), NEVER_READS, UNCHECKED),
    (INBOX, "ham", Flags(seen=True, junk=True), 0, History(), USUAL, NOTHING),
    (INBOX, "ham", Flags(seen=True, junk=True), 0, History(learned="ham"), USUAL, UNLEARN),
    (SENT, None, READ, 0, History(), USUAL, NOTHING),
    (SKIPPED, None, READ, 0, History(), USUAL, NOTHING),
    (SKIPPED, None, READ, 13, WAS_INBOX_HAM, USUAL, UNLEARN),
    (SKIPPED, None, READ, 14, WAS_INBOX_HAM, USUAL, NOTHING),
    (SKIPPED, None, READ, 99, WAS_INBOX_HAM._replace(looks=Looks.SPAM), USUAL, UNLEARN),
    (SKIPPED, None, READ, 99, WAS_INBOX_HAM._replace(looks=DOUBTFUL), USUAL, NOTHING),
    (SKIPPED, None, ANSWERED, 1, WAS_INBOX_HAM, USUAL, NOTHING),
    (SKIPPED, None, READ, 1, History(learned="ham", came_from=GOOD), USUAL, NOTHING),
    (SKIPPED, None, READ, 1, History(learned="spam", came_from=JUNK), USUAL, NOTHING),
]


@pytest.mark.parametrize(("role", "label", "flags", "days", "history", "habits", "taught"), CASES)
def test_what_a_mail_teaches(role, label, flags, days, history, habits, taught):
    assert lesson(role, label, flags, days * DAY, history, habits) is taught
