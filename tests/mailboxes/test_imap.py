"""The IMAP account, against Dovecot."""

import base64
import random
import re
from datetime import datetime

import pytest
from dovecot import Dovecot
from helpers import HAM, SPAM, about, mail
from imap_helpers import Relay, User, cut_at
from mailbox_suite import MovingSuite, fetched, folder, held, identities, listed

from spamnb.errors import SpamnbError, Unreadable
from spamnb.mail.mime import Mail
from spamnb.mailboxes.imap import listing
from spamnb.mailboxes.message import Flags
from spamnb.mailboxes.protocol import Role

pytest_plugins = ["imap_fixtures"]
ON_EACH_SERVER = pytest.mark.parametrize("dovecot", ["full", "no-move", "plain"], indirect=True)
NO_FLAGS = Flags()


class ImapStore:
    def __init__(self, user):
        self.user, self.open = user, user.account
        for name in ("Archive", "Sent", "Trash", "Junk"):
            user.client.create_folder(name)

    def add(self, folder, raw, flags=NO_FLAGS):
        self.user.add(folder, raw, [f"\\{name}" for name, on in flags._asdict().items() if on])

    def mark_seen(self, folder):
        self.user.client.select_folder(folder)
        self.user.client.add_flags(self.user.client.search(), ["\\Seen"])


@pytest.mark.parametrize("dovecot", ["full", "no-move"], indirect=True)
class TestImap(MovingSuite):
    @pytest.fixture
    def store(self, user):
        return ImapStore(user)


def move_first(account, source="INBOX", target="Junk"):
    message = listed(account, source)[0]
    return account.move(folder(account, source), message, account.make_folder(target))


def test_roles_come_from_special_use_and_from_names(user):
    for name in ("Pest", "Спам", "Lists.python", "2024", "Old.Inbox"):
        user.client.create_folder(name)
    with user.account() as account:
        assert {f.name: f.role for f in account.folders()} == {
            "INBOX": Role.INBOX,
            "Pest": Role.JUNK,
            "Спам": Role.JUNK,
            "Lists/python": Role.GOOD,
            "2024": Role.GOOD,
            "Old/Inbox": Role.GOOD,
        }


def test_a_folder_is_made_in_the_users_namespace_and_shared_ones_are_skipped(monkeypatch):
    settings = """
        namespace inbox {
          prefix = INBOX.
        }
        namespace {
          type = public
          prefix = Public.
          location = maildir:{root}/home/public
        }
    """
    with Dovecot(settings=settings) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        user = User(server)
        user.client.create_folder("Public.Spam")
        with user.client, user.account() as account:
            assert account.make_folder("Junk").id == "INBOX.Junk"
            assert "INBOX.Junk" in [name for *_, name in user.client.list_sub_folders()]
            assert folder(account, "Spam").role is Role.SKIPPED


@ON_EACH_SERVER
@pytest.mark.parametrize("flag", ["\\Seen", "\\Answered", "\\Flagged", "\\Deleted", "$Junk"])
def test_a_flag_changes_the_token(user, flag):
    user.add("INBOX", HAM)
    with user.account() as account:
        before = account.sync_token(folder(account, "INBOX"))
        assert before and account.sync_token(folder(account, "INBOX")) == before
        user.flag(HAM, "INBOX", flag)
        assert account.sync_token(folder(account, "INBOX")) != before


def test_of_a_huge_folder_the_newest_are_listed(user, monkeypatch):
    monkeypatch.setattr(listing, "LISTED_MAILS", 2)
    mails = [about("ham", number) for number in range(4)]
    for raw in mails:
        user.add("INBOX", raw)
    with user.account() as account:
        assert held(account, "INBOX") == identities(*mails[2:])


def text(words):
    return f"Content-Type: text/plain\n\n{words}"


def image(size):
    header = "Content-Type: image/png\nContent-Transfer-Encoding: base64\n\n"
    return header + base64.encodebytes(random.Random(size).randbytes(size)).decode()


def multipart(boundary, *parts):
    body = "".join(f"\n--{boundary}\n{part}" for part in parts) + f"\n--{boundary}--\n"
    return f"Content-Type: multipart/mixed; boundary={boundary}\n\nPreamble{body}"


def enclosed(content):
    return f"Content-Type: message/rfc822\n\nFrom: bob@example.com\nMIME-Version: 1.0\n{content}"


LARGE = {
    "text first": lambda: [text("marigolds"), image(3_000_000)],
    "text last": lambda: [image(140_000), image(2_000_000), image(9), text("marigolds")],
    "text between": lambda: [image(1_000_000), text("marigolds\n-- \nAnn"), image(1_000_001)],
    "padded text": lambda: [text("\n" * 130_000 + "marigolds"), image(3_000_000)],
    "forwarded": lambda: [enclosed(multipart("c", image(2_000_000), text("marigolds")))],
}


@pytest.mark.parametrize("shape", LARGE)
def test_large_attachments_are_skipped_but_the_mail_is_the_same(user, shape):
    raw = f"From: ann@example.com\nMIME-Version: 1.0\n{multipart('b', *LARGE[shape]())}".encode()
    user.add("INBOX", raw)
    with Relay(user.server) as relay, user.account(relay.url(user.name)) as account:
        (cut,) = fetched(account, "INBOX")
        assert relay.received < 500_000
    assert "marigolds" in Mail(cut.mail).text
    assert [cut.mail.identity()] == identities(raw) != identities(raw.replace(b"marig", b"g"))


def test_a_mail_that_ends_the_connection_stops_no_other(user):
    mails = [about("ham", 1), mail("poison"), about("ham", 2)]
    for raw in mails:
        user.add("INBOX", raw)
    relay = Relay(user.server, to_client=cut_at(b"poison", times=99))
    with relay, user.account(relay.url(user.name)) as account:
        first, odd, last = account.fetch(folder(account, "INBOX"), listed(account, "INBOX"))
    assert isinstance(odd.content, Unreadable)
    assert identities(first.content, last.content) == identities(mails[0], mails[2])


@ON_EACH_SERVER
def test_after_uidvalidity_changes_an_old_uid_names_nothing(user):
    user.add("INBOX", SPAM)
    with user.account() as account:
        inbox, (old,) = folder(account, "INBOX"), listed(account, "INBOX")
    user.move(SPAM, "INBOX", "Trash")
    user.add("INBOX", HAM)
    user.renumber()
    assert user.uid("INBOX", HAM) == 1
    with user.account() as account:
        assert [*account.fetch(inbox, [old])] == []
        assert account.move(inbox, old, account.make_folder("Junk")) is None
    assert user.mails("INBOX") == [(HAM, [])]


@ON_EACH_SERVER
def test_a_move_expunges_nothing_else(user):
    user.add("INBOX", SPAM)
    user.add("INBOX", HAM, ["\\Deleted"])
    with user.account() as account:
        move_first(account)
    left = [] if user.client.has_capability("UIDPLUS") else [(SPAM, ["\\Deleted"])]
    assert user.mails("INBOX") == sorted([(HAM, ["\\Deleted"]), *left])
    assert user.mails("Junk") == [(SPAM, [])]


@pytest.mark.parametrize("dovecot", ["no-move"], indirect=True)
@pytest.mark.parametrize("command", [b"UID COPY", b"UID STORE", b"UID EXPUNGE"])
def test_a_move_that_is_cut_off_is_finished_without_a_second_copy(user, command):
    user.add("INBOX", SPAM)
    with (
        Relay(user.server, cut_at(command)) as relay,
        user.account(relay.url(user.name)) as account,
    ):
        with pytest.raises(SpamnbError, match="was lost"):
            move_first(account)
        move_first(account)
    assert (user.mails("INBOX"), user.mails("Junk")) == ([], [(SPAM, [])])


@pytest.mark.parametrize("dovecot", ["no-move"], indirect=True)
def test_two_copies_of_a_mail_stay_two(user):
    for _ in range(2):
        user.client.append("INBOX", SPAM, msg_time=datetime(2026, 1, 5))
    with user.account() as account:
        move_first(account)
        move_first(account)
    assert (user.mails("INBOX"), user.mails("Junk")) == ([], [(SPAM, [])] * 2)


def test_on_gmail_a_mail_has_one_stamp_and_all_mail_leaves_out_the_inbox(user):
    """Dovecot keeps the mail, and the relay adds Gmail's items as its manual gives them."""
    items = {
        2000: rb'X-GM-MSGID 71 X-GM-LABELS ("\\Inbox" Work)',
        3000: b"X-GM-MSGID 72 X-GM-LABELS ()",
    }

    def to_server(data):
        return data.replace(b" X-GM-MSGID X-GM-LABELS", b"")

    def to_client(data):
        data = data.replace(b"IMAP4rev1", b"IMAP4rev1 X-GM-EXT-1")
        return re.sub(rb"RFC822.SIZE (\d+)", lambda m: m[0] + b" " + items[int(m[1])], data)

    def of_size(size):
        return b"Subject: x\r\n\r\n".ljust(size - 2, b"x") + b"\r\n"

    for name, size in [("INBOX", 2000), ("All Mail", 2000), ("All Mail", 3000), ("Work", 3000)]:
        user.add(name, of_size(size))
    with Relay(user.server, to_server, to_client) as relay:
        with user.account(relay.url(user.name)) as account:
            (inbox,), (archived,), (work,) = (
                listed(account, n) for n in ("INBOX", "All Mail", "Work")
            )
        assert inbox.fingerprint != archived.fingerprint == work.fingerprint
