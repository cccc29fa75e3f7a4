"""Each local kind of account passes the one suite, and a Maildir is changed with care."""

import gzip
import os
import shutil
import subprocess
import tempfile
from itertools import count
from pathlib import Path

import pytest
from helpers import ENVELOPE, HAM, SPAM, program, write
from mailbox_suite import SEEN, MailboxSuite, MovingSuite, folder, listed

from spamnb.errors import SpamnbError
from spamnb.mailboxes.accounts import open_account
from spamnb.mailboxes.message import Flags, Gone
from spamnb.mailboxes.reading import read

FOLDERS = ["INBOX", "Archive", "Sent", "Trash", "Junk"]
UNREAD = Flags()
NOBODY = 65534


def maildir(path):
    for part in ("cur", "new", "tmp"):
        (path / part).mkdir(parents=True, exist_ok=True)
    return path


def append(path, content):
    write(path, (path.read_bytes() if path.exists() else b"") + content)


def mozilla_status(flags):
    return b"X-Mozilla-Status: %04x\n" % (flags.seen + 2 * flags.answered + 4 * flags.flagged)


class Store:
    def __init__(self, root):
        self.root, self.numbers = root, count(1)
        for name in FOLDERS:
            self.create(name)

    def create(self, name):
        (self.root / name).mkdir(parents=True)

    def open(self):
        return open_account(str(self.root))


class MaildirStore(Store):
    def __init__(self, root, inbox, pattern, suffix):
        self.inbox, self.pattern, self.suffix = inbox, pattern, suffix
        super().__init__(root)

    def path(self, name):
        return self.root / (self.inbox if name == "INBOX" else self.pattern.format(name))

    def create(self, name):
        maildir(self.path(name))

    def add(self, name, raw, flags=UNREAD):
        letters = "".join(x for x, on in zip("FRS", (flags[2], flags[1], flags[0])) if on)
        unique = f"{next(self.numbers)}.host{self.suffix}"
        write(self.path(name) / (f"cur/{unique}:2,{letters}" if letters else f"new/{unique}"), raw)

    def mark_seen(self, name):
        for path in [*(self.path(name) / "new").iterdir()]:
            path.rename(self.path(name) / f"cur/{path.name}:2,S")


class MboxStore(Store):
    def create(self, name):
        write(self.root / name, b"")

    def add(self, name, raw, flags=UNREAD):
        status = b"Status: RO\n" if flags.seen else b""
        letters = (b"A" if flags.answered else b"") + (b"F" if flags.flagged else b"")
        append(self.root / name, b"%b%bX-Status: %b\n%b\n" % (ENVELOPE, status, letters, raw))


class ThunderbirdStore(Store):
    def path(self, name):
        return self.root / "ImapMail/imap.example.com" / name

    def create(self, name):
        write(self.root / "prefs.js", "// Mozilla User Preferences")
        write(self.root / "cache2/entries/0A1B", HAM)
        write(self.path(f"{name}.msf"), "// <!-- <mdb:mork -->")

    def add(self, name, raw, flags=UNREAD):
        append(self.path(name), ENVELOPE + mozilla_status(flags) + raw + b"\n")


class ThunderbirdMaildirStore(ThunderbirdStore):
    def add(self, name, raw, flags=UNREAD):
        path = self.path(name) / f"cur/{next(self.numbers)}.eml"
        write(path, b"From - Mon Jan  5 10:00:00 2026\n" + mozilla_status(flags) + raw)


class MHStore(Store):
    def add(self, name, raw, flags=UNREAD):
        number = next(self.numbers) + 8  # so that 10 must follow 9
        write(self.root / name / str(number), raw)
        sequences = self.root / name / ".mh_sequences"
        lines = sequences.read_text().splitlines() if sequences.exists() else []
        lines = lines or ["unseen:", "replied:", "flagged:"]
        among = (not flags.seen, flags.answered, flags.flagged)
        write(
            sequences, "".join(f"{x} {number}\n" if on else f"{x}\n" for x, on in zip(lines, among))
        )


class AppleStore(Store):
    def create(self, name):
        write(self.root / f"V10/5D1C/{name}.mbox/Info.plist", "<?xml version='1.0'?>")

    def add(self, name, raw, flags=UNREAD):
        bits = flags.seen + 4 * flags.answered + 16 * flags.flagged
        tail = b"<?xml version='1.0'?><plist><key>flags</key><integer>%d</integer></plist>" % bits
        data = self.root / f"V10/5D1C/{name}.mbox/77AF/Data"
        write(data / f"Messages/{next(self.numbers)}.emlx", b"%d\n%b%b" % (len(raw), raw, tail))
        write(data / "Attachments/1/2/forwarded.emlx", SPAM)


class FilesStore(Store):
    def add(self, name, raw, flags=UNREAD):
        write(self.root / name / f"msg.{next(self.numbers)}", raw)


class TakeoutStore(Store):
    def __init__(self, root, pack):
        self.root, self.pack, self.content = root, pack, b""

    def add(self, name, raw, flags=UNREAD):
        labels = [name, "Opened" if flags.seen else "Unread", "Category Updates"]
        labels += ["Starred"] if flags.flagged else []
        self.content += b"%bX-Gmail-Labels: %b\n%b\n" % (ENVELOPE, ",".join(labels).encode(), raw)
        write(self.root / "Mail/All mail Including Spam and Trash.mbox", self.pack(self.content))


MAILDIR_LAYOUTS = {
    "maildir++": ("", ".{}", ",S=300"),
    "maildir++ with a prefix": ("", ".INBOX.{}", ""),
    "maildir++ with a dotted inbox": (".INBOX", ".{}", ""),
    "dovecot fs": ("", "{}", ""),
    "mbsync": ("INBOX", "{}", ",U=7"),
    "mbsync below the inbox": ("INBOX", "INBOX/{}", ",U=7"),
    "offlineimap": ("INBOX", "INBOX.{}", ",U=7,FMD5=7e33429f656f1e6e9d79b29c3f82c57e"),
    "nested": ("sync/work/Inbox", "sync/work/{}", ""),
    "nested maildir++": ("ann/Maildir", "ann/Maildir/.{}", ""),
}


class TestMaildir(MovingSuite):
    @pytest.fixture(params=MAILDIR_LAYOUTS)
    def store(self, home, request):
        return MaildirStore(home / "mail", *MAILDIR_LAYOUTS[request.param])

    def test_a_made_folder_follows_the_layout(self, store):
        shutil.rmtree(store.path("Junk"))
        store.open().make_folder("Junk")
        assert {"cur", "new", "tmp"} <= set(os.listdir(store.path("Junk")))

    def test_a_move_drops_the_uid_of_a_sync_program(self, store):
        store.add("INBOX", HAM, SEEN)
        account = store.open()
        account.move(folder(account, "INBOX"), listed(account, "INBOX")[0], folder(account, "Junk"))
        size = store.suffix if store.suffix.startswith(",S=") else ""
        (name,) = os.listdir(store.path("Junk") / "cur")
        assert name.endswith(f"{size}:2,S") and ",U=" not in name and "FMD5" not in name


class TestStoresThatAreOnlyRead(MailboxSuite):
    @pytest.fixture(
        params=[MboxStore, ThunderbirdStore, ThunderbirdMaildirStore, MHStore, AppleStore]
    )
    def store(self, home, request):
        return request.param(home / "mail")


class TestSavedFiles(MailboxSuite):
    kept_flags = (SEEN,)

    @pytest.fixture
    def store(self, home):
        return FilesStore(home / "mail")


class TestTakeout(MailboxSuite):
    kept_flags = (UNREAD, SEEN, Flags(flagged=True))

    @pytest.fixture(params=[bytes, gzip.compress])
    def store(self, home, request):
        return TakeoutStore(home / "Takeout", request.param)


def move_to_junk(root):
    account = open_account(str(root))
    junk = account.make_folder("Junk")
    for message in listed(account, "INBOX"):
        account.move(folder(account, "INBOX"), message, junk)
    return listed(account, "Junk")


@pytest.mark.parametrize("taken", ["cur/1.host:2,S", "cur/1.host:2,", "new/1.host"])
def test_a_move_takes_a_new_name_if_its_own_is_taken(home, taken):
    write(maildir(home / "M") / "cur/1.host:2,S", SPAM)
    write(maildir(home / "M/.Junk") / taken, HAM)
    messages = move_to_junk(home / "M")
    assert sorted(read(message).raw for message in messages) == sorted([HAM, SPAM])
    assert len({os.path.basename(message.id).split(":")[0] for message in messages}) == 2


def test_keyword_letters_are_those_of_the_new_folder(home):
    write(maildir(home / "M") / "dovecot-keywords", "0 $Work\n1 $NotJunk\n")
    write(maildir(home / "M/.Junk") / "dovecot-keywords", "0 $Junk\n1 $work\n")
    write(home / "M/cur/1:2,Sab", SPAM)
    (message,) = move_to_junk(home / "M")
    assert message.id.endswith("/1:2,Sbc") and message.flags == Flags(seen=True, not_junk=True)
    assert (home / "M/.Junk/dovecot-keywords").read_text() == "0 $Junk\n1 $work\n2 $NotJunk\n"


@pytest.fixture
def served_home():
    """Dovecot serves no mail as root, and no other user may enter a folder of pytest's."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


@pytest.mark.parametrize("layout", ["", ":LAYOUT=fs"])
def test_dovecot_sees_a_moved_mail_with_its_keywords_in_a_subscribed_folder(served_home, layout):
    root = maildir(served_home / "M")
    write(root / "new/1.host", SPAM)
    config = write(served_home / "conf", f"mail_location = maildir:{root}{layout}\nssl = no\n")
    user = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}
    for path in [served_home, *served_home.rglob("*")] if user else []:
        shutil.chown(path, **user)

    def imap(*commands):
        done = subprocess.run(
            [program("imap"), "-c", config],
            input="".join(f"a {command}\r\n" for command in [*commands, "LOGOUT"]).encode(),
            env={"HOME": str(served_home), "USER": "ann"},
            cwd=served_home,
            capture_output=True,
            **user,
        )
        assert b"Error" not in done.stderr and b"Warning" not in done.stderr, done.stderr
        return done.stdout.decode()

    imap("CREATE Old", "SUBSCRIBE Old", "SELECT INBOX", r"STORE 1 +FLAGS (\Seen $Work)")
    move_to_junk(root)
    reply = imap('LSUB "" *', "SELECT Junk", "FETCH 1 FLAGS", "STATUS INBOX (MESSAGES)")
    assert '" Junk\r' in reply and '" Old\r' in reply and "(MESSAGES 0)" in reply
    assert r"* 1 FETCH (FLAGS (\Seen $Work))" in reply.replace(r" \Recent", "")


def test_a_made_folder_has_the_permissions_of_the_inbox_and_is_subscribed_for_courier(home):
    write(maildir(home / "M") / "courierimapsubscribed", "INBOX")
    (home / "M").chmod(0o750)
    open_account("M").make_folder("Спам")
    assert (home / "M/.&BCEEPwQwBDw-/cur").stat().st_mode & 0o777 == 0o750
    assert (home / "M/courierimapsubscribed").read_text() == "INBOX\nINBOX.&BCEEPwQwBDw-\n"


def test_a_folder_is_made_in_the_account_that_its_name_begins_with(home):
    for name in ("home/INBOX", "home/Sent", "work/INBOX"):
        maildir(home / "mail" / name)
    assert open_account("mail").make_folder("work/Junk").id == str(home / "mail/work/Junk")
    with pytest.raises(SpamnbError, match="mail/home as the account"):
        open_account("mail/home/INBOX").make_folder("Junk")
    with pytest.raises(SpamnbError, match="cannot name a folder"):
        open_account("mail").make_folder("../Junk")


def test_listing_a_maildir_opens_no_mail(home, monkeypatch):
    write(maildir(home / "M") / "cur/1:2,S", HAM)
    opened, real_open = [], open
    monkeypatch.setattr("builtins.open", lambda *a, **k: opened.append(a[0]) or real_open(*a, **k))
    (message,) = listed(open_account("M"), "INBOX")
    assert message.id not in opened
    read(message)
    assert message.id in opened


def test_a_mail_of_an_mbox_that_was_rewritten_is_gone_and_not_another(home):
    store = MboxStore(home / "mail")
    store.add("INBOX", HAM)
    (message,) = listed(store.open(), "INBOX")
    store.create("INBOX")
    store.add("INBOX", SPAM)
    with pytest.raises(Gone):
        read(message)


@pytest.mark.parametrize("alt_map", ["no", "yes"])
def test_a_folder_of_mbsyncs_is_synced_wherever_its_state_is_kept(home, alt_map):
    write(maildir(home / "far") / "new/1.host", HAM)
    maildir(home / "mail/Local")
    stores = f"MaildirStore far\nInbox {home}/far\n\nMaildirStore near\nInbox {home}/mail/INBOX\n"
    channel = f"Channel c\nFar :far:\nNear :near:\nCreate Near\nSyncState {home}/state-\n"
    config = write(home / "rc", f"{stores}AltMap {alt_map}\n\n{channel}")
    subprocess.run([program("mbsync"), "-qq", "-c", config, "-a"], check=True)
    account = open_account("mail")
    assert len(listed(account, "INBOX")) == 1
    assert {f.name: account.is_synced(f) for f in account.folders()} == {
        "INBOX": True,
        "Local": False,
    }


def test_a_folder_of_offlineimaps_is_known_by_its_file_names(home):
    write(maildir(home / "M") / "cur/1.host,U=7,FMD5=7e33429f656f1e6e9d79b29c3f82c57e:2,S", HAM)
    account = open_account("M")
    assert account.is_synced(folder(account, "INBOX"))
