"""A Maildir in which the user has done a bit of everything, and the model that a release made.

`play` was run with releases 2.0 and 3.0 to make tests/formats/2-sorted-by-*.
"""

from helpers import TOPICS, about, mail
from maildirs import Maildir


def spam(number):
    return about("spam", number).replace(b"ann@", b"x%d@" % number)


RESCUED, UNDONE, MOVED, CORRECTED = map(spam, range(1000, 1004))
MISSED = mail("timeshare villa", "Villa").replace(b"ann@", b"villa@")
FORGOTTEN = about("ham", 3)
LETTER = b"From: me@example.net\nTo: bob@example.org\nMessage-ID: <1@me>\nSubject: Hi\n\nHello.\n"
CLASSES = {"ham": 31, "spam": 31}


def spam_from(address):
    return f"From: {address}\nSubject: prize\n\n{TOPICS['spam']}\n".encode()


def with_past(root):
    account = Maildir(root)
    for number in range(30):
        account.add(about("ham", number), ".Archive", "S", days_old=90)
        account.add(spam(number), ".Junk", "S", days_old=90)
    account.add(LETTER, ".Sent", "S", days_old=9)
    return account


def play(root, spamnb):
    account = with_past(root)
    spamnb("sort", root)
    account.add(UNDONE)
    spamnb("sort", root)
    spamnb("sort", root, "--undo")
    for raw in (RESCUED, MOVED, CORRECTED, MISSED):
        account.add(raw)
    spamnb("sort", root)
    account.move(account.find(RESCUED), "", "S")
    account.move(account.find(MISSED), ".Junk", "S")
    spamnb("sort", root)
    spamnb("train", "--ham", account.find(CORRECTED))
    spamnb("forget", account.find(FORGOTTEN))


def as_it_was_left(root):
    account = with_past(root)
    for raw, folder, flags in (
        (UNDONE, "", None),
        (RESCUED, "", "S"),
        (MOVED, ".Junk", None),
        (CORRECTED, ".Junk", None),
        (MISSED, ".Junk", "S"),
    ):
        account.add(raw, folder, flags)
    return account
