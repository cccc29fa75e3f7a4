"""What every kind of account must do.

Subclass `MailboxSuite`, or `MovingSuite` for a kind that can move mail, and give it a `store`
fixture: an account with the empty folders INBOX, Archive, Sent, Trash and Junk. It needs

    store.add(folder, raw, flags=Flags())   to put a mail there, as a mail program would
    store.open()                            to open the account afresh

and, for `MovingSuite`,

    store.mark_seen(folder)                 to have a mail program read every mail there
"""

import pickle

import pytest
from helpers import about

from spamnb.errors import SpamnbError
from spamnb.mail.canonical import canonical
from spamnb.mailboxes.message import Flags
from spamnb.mailboxes.protocol import Role
from spamnb.mailboxes.reading import read

MAILS = [about("ham", number) for number in range(3)]
SEEN = Flags(seen=True)


def folder(account, name):
    """By its name, the end of its name, or else its use."""
    folders, name = account.folders(), name.lower()
    (found,) = (
        [f for f in folders if f.name.lower() == name]
        or [f for f in folders if f.name.lower().endswith(name)]
        or [f for f in folders if f.special_use == name]
    )
    return found


def listed(account, name):
    return [*account.list(folder(account, name))]


def fetched(account, name):
    messages = account.fetch(folder(account, name), listed(account, name))
    return [read(message) for message in messages]


def held(account, name):
    return [one.mail.identity() for one in fetched(account, name)]


def identities(*mails):
    return [canonical(raw).identity() for raw in mails]


class MailboxSuite:
    kept_flags = (Flags(), SEEN, Flags(seen=True, answered=True), Flags(flagged=True))

    def test_each_folder_has_its_role_and_its_mail(self, store):
        roles = {
            "INBOX": Role.INBOX,
            "Archive": Role.GOOD,
            "Sent": Role.SENT,
            "Trash": Role.SKIPPED,
            "Junk": Role.JUNK,
        }
        for number, name in enumerate(roles):
            store.add(name, about("ham", number))
        with store.open() as account:
            assert len(account.folders()) == len(roles) + getattr(store, "more_folders", 0)
            for number, (name, role) in enumerate(roles.items()):
                assert folder(account, name).role is role
                assert held(account, name) == identities(about("ham", number))

    def test_mail_is_listed_oldest_first_and_fetched_in_the_order_asked(self, store):
        for raw in MAILS:
            store.add("INBOX", raw)
        with store.open() as account:
            assert held(account, "INBOX") == identities(*MAILS)
            messages = account.fetch(folder(account, "INBOX"), listed(account, "INBOX")[::-1])
            sent_to_a_worker = [pickle.loads(pickle.dumps(message)) for message in messages]
            mails = [read(message).mail.identity() for message in sent_to_a_worker]
            assert mails == identities(*MAILS[::-1])

    def test_flags_are_read_and_reading_leaves_them(self, store):
        for number, flags in enumerate(self.kept_flags):
            store.add("INBOX", about("ham", number), flags)
        with store.open() as account:
            assert tuple(one.flags for one in fetched(account, "INBOX")) == self.kept_flags
            inbox = folder(account, "INBOX")
            if account.can_move:
                now = tuple(account.flags(inbox, m) for m in account.list(inbox))
            else:
                now = tuple(one.flags for one in fetched(account, "INBOX"))
            assert now == self.kept_flags

    def test_new_mail_changes_the_token_and_no_old_stamp(self, store):
        def state():
            with store.open() as account:
                token = account.sync_token(folder(account, "INBOX"))
                return token, [message.fingerprint for message in listed(account, "INBOX")]

        for raw in MAILS[:2]:
            store.add("INBOX", raw)
        token, stamps = state()
        assert state() == (token, stamps)
        store.add("INBOX", MAILS[2])
        later_token, later_stamps = state()
        assert later_token != token
        assert later_stamps[:2] == stamps and len(set(later_stamps)) == 3

    def test_known_stamps_leave_nothing_out(self, store):
        for raw in MAILS:
            store.add("INBOX", raw)
        with store.open() as account:
            messages = listed(account, "INBOX")
            known = {message.fingerprint for message in messages}
            assert [*account.list(folder(account, "INBOX"), known)] == messages

    def test_a_move_is_made_or_else_refused_with_the_reason(self, store):
        store.add("INBOX", MAILS[0])
        store.add("Junk", MAILS[1])
        with store.open() as account:
            move = folder(account, "INBOX"), listed(account, "INBOX")[0], folder(account, "Junk")
            if account.can_move:
                assert account.move(*move) and not listed(account, "INBOX")
            else:
                with pytest.raises(SpamnbError, match="Maildir or over IMAP"):
                    account.move(*move)
                assert held(account, "INBOX") == identities(MAILS[0])


class MovingSuite(MailboxSuite):
    def test_reading_a_mail_changes_the_token_but_not_its_stamp(self, store):
        store.add("INBOX", MAILS[0])
        with store.open() as account:
            inbox = folder(account, "INBOX")
            token, (before,) = account.sync_token(inbox), account.list(inbox)
            store.mark_seen("INBOX")
            assert account.sync_token(inbox) != token
            assert account.flags(inbox, before) == SEEN
            assert [(m.fingerprint, m.flags) for m in account.list(inbox)] == [
                (before.fingerprint, SEEN)
            ]

    @pytest.mark.parametrize("flags", [Flags(), Flags(seen=True, flagged=True)])
    def test_a_move_keeps_bytes_flags_and_time_and_can_be_taken_back(self, store, flags):
        for raw in MAILS[:2]:
            store.add("INBOX", raw, flags)
        with store.open() as account:
            inbox, junk = folder(account, "INBOX"), folder(account, "Junk")
            before, raw = listed(account, "INBOX")[0], fetched(account, "INBOX")[0].raw
            moved = account.move(inbox, before, junk)
            assert held(account, "INBOX") == identities(MAILS[1])
            (after,) = listed(account, "Junk")
            assert (after.id, after.fingerprint, after.time) == (
                moved.id,
                moved.fingerprint,
                before.time,
            )
            assert after.flags._replace(junk=False) == flags
            assert fetched(account, "Junk")[0].raw == raw
            account.move(junk, moved, inbox)
            assert sorted(held(account, "INBOX")) == sorted(identities(*MAILS[:2]))
            assert not listed(account, "Junk")

    def test_a_mail_that_was_read_meanwhile_is_moved_as_read(self, store):
        store.add("INBOX", MAILS[0])
        with store.open() as account:
            (message,) = listed(account, "INBOX")
            store.mark_seen("INBOX")
            account.move(folder(account, "INBOX"), message, folder(account, "Junk"))
            assert [message.flags.seen for message in listed(account, "Junk")] == [True]

    def test_a_mail_that_has_left_is_not_moved_again(self, store):
        store.add("INBOX", MAILS[0])
        with store.open() as account:
            inbox, (message,) = folder(account, "INBOX"), listed(account, "INBOX")
            account.move(inbox, message, folder(account, "Archive"))
            assert account.flags(inbox, message) is None
            assert account.move(inbox, message, folder(account, "Junk")) is None
            assert (len(listed(account, "Archive")), len(listed(account, "Junk"))) == (1, 0)

    @pytest.mark.parametrize("name", ["Spam", "Reçus & Co"])
    def test_a_made_folder_is_there_once_and_takes_mail(self, store, name):
        store.add("INBOX", MAILS[0])
        with store.open() as account:
            made = account.make_folder(name)
            assert account.make_folder(name) == made == folder(account, name)
            account.move(folder(account, "INBOX"), listed(account, "INBOX")[0], made)
        with store.open() as account:
            assert held(account, name) == identities(MAILS[0])
