"""No move in a local mirror costs mail on the server. The sync programs are the real ones."""

import subprocess

import pytest
from dovecot import PASSWORD
from helpers import SPAM, about, classes, program, write
from imap_helpers import mbsync_mirror
from maildirs import sort

from spamnb.mailboxes.local import mirror as mirror_rules

pytest_plugins = ["imap_fixtures"]
LARGE = about("spam", 1001) + b"casino jackpot bonus\n" * 11_000
OFFLINEIMAP = """\
[general]
accounts = mail
[Account mail]
localrepository = near
remoterepository = far
{account}
[Repository near]
type = Maildir
localfolders = {home}/Mail
filename_use_mail_timestamp = yes
[Repository far]
type = IMAP
remotehost = 127.0.0.1
remoteport = {user.server.port}
ssl = no
starttls = no
remoteuser = {user.name}
remotepass = {password}
{far}
"""


def add_past(user, junk="Junk"):
    for number in range(30):
        user.add("Archive", about("ham", number), ["\\Seen"], days_old=50)
        user.add(junk, about("spam", number), ["\\Seen"], days_old=50)


def mbsync(check=True):
    subprocess.run([program("mbsync"), "-qq", "mail"], check=check, capture_output=True)


def change_settings(home, old, new):
    settings = home / ".mbsyncrc"
    settings.write_text(settings.read_text().replace(old, new))


def on_server(user, folder):
    return [raw for raw, _ in user.mails(folder)]


def test_a_placeholder_is_neither_moved_nor_learned(user, home, capfd):
    mirror = mbsync_mirror(user, home, "MaxSize 100k")
    add_past(user)
    write(home / ".config/spamnb/config.toml", 'block = ["x1001@example.com"]')
    user.add("INBOX", SPAM)
    user.add("INBOX", LARGE)
    for folder in ("Archive", "Junk"):
        user.add(folder, LARGE + folder.encode(), ["\\Seen"])
    for _ in range(2):
        mbsync()
        sort(mirror)
    assert sum(b"[placeholder]" in path.read_bytes() for path in mirror.glob("*/[cn]*/*")) == 3
    assert on_server(user, "INBOX") == [LARGE] and SPAM in on_server(user, "Junk")
    assert not any(b"[placeholder]" in raw for raw in on_server(user, "Junk"))
    assert classes() == {"ham": 30, "spam": 30} and capfd.readouterr().err == ""


def test_spam_cannot_pass_for_a_placeholder(user, home):
    mirror = mbsync_mirror(user, home, "MaxSize 100k")
    add_past(user)
    user.add("INBOX", SPAM.replace(b"Subject: ", b"Subject: [placeholder] "))
    for _ in range(2):
        mbsync()
        sort(mirror)
    assert on_server(user, "INBOX") == []


def test_a_whole_mail_that_would_be_uploaded_as_a_placeholder_stays(user, home):
    mirror = mbsync_mirror(user, home)
    add_past(user)
    user.add("INBOX", LARGE)
    mbsync()
    change_settings(home, "Create Both", "Create Both\nMaxSize 100k")
    sort(mirror)
    mbsync()
    assert on_server(user, "INBOX") == [LARGE]


@pytest.mark.parametrize("state", ["SyncState *", "", "SyncState ~/states/"])
@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("Create Both", "Create Near"),
        ("Patterns *", "Patterns INBOX Archive Pests"),
        ("Expunge Both", "Expunge Both\nSync Pull PushDelete PushFlags"),
    ],
)
def test_mail_waits_until_its_new_folder_reaches_the_server(user, home, state, right, wrong, capfd):
    mirror = mbsync_mirror(user, home)
    change_settings(home, "SyncState *", state)
    change_settings(home, right, wrong)
    add_past(user, junk="Pests")
    user.add("INBOX", SPAM)
    for part in ("cur", "new", "tmp"):
        (mirror / "Junk" / part).mkdir(parents=True)
    write(home / ".config/spamnb/config.toml", 'block = ["x1000@example.com"]')
    mbsync(check=False)
    for number in range(30):
        write(mirror / f"Junk/cur/{number}:2,S", about("spam", 100 + number))
    sort(mirror, status=1)
    mbsync(check=False)
    assert on_server(user, "INBOX") == [SPAM] and "would leave the server" in capfd.readouterr().err
    change_settings(home, wrong, right)
    for _ in range(2):
        mbsync()
        sort(mirror)
    assert on_server(user, "INBOX") == [] and SPAM in on_server(user, "Junk")


@pytest.mark.parametrize(
    ("line", "is_harmful"),
    [
        ("all", False),
        ("pull", False),
        ("pull push", False),
        ("new delete", False),
        ("pullnew push", False),
        ("pull new delete", False),
        ("delete flags", True),
        ("push gone", True),
        ("pull pushdelete", True),
    ],
)
def test_which_sync_lines_delete_and_do_not_upload(line, is_harmful):
    assert mirror_rules._pushes_only_deletions(line) is is_harmful


def offlineimap(user, home, account="", far=""):
    settings = OFFLINEIMAP.format(user=user, home=home, password=PASSWORD, account=account, far=far)
    write(home / ".offlineimaprc", settings)
    subprocess.run([program("offlineimap"), "-o", "-u", "quiet"], check=True, capture_output=True)


def test_offlineimap_with_maxage_uploads_a_spam_that_bears_an_old_date(user, home):
    add_past(user)
    offlineimap(user, home)
    sort(home / "Mail")
    user.add("INBOX", about("ham", 500).replace(b"Date:", b"X-Date:"))
    user.add("INBOX", SPAM)
    for _ in range(2):
        offlineimap(user, home, account="maxage = 5")
        sort(home / "Mail")
    assert SPAM not in on_server(user, "INBOX") and SPAM in on_server(user, "Junk")


def test_a_folder_that_offlineimap_leaves_out_gets_no_mail(user, home):
    add_past(user)
    user.add("INBOX", SPAM)
    only_some = "folderfilter = lambda name: name != 'Junk'"
    offlineimap(user, home, far=only_some)
    for part in ("new", "tmp"):
        (home / "Mail/Junk" / part).mkdir(parents=True)
    for number in range(30):
        write(home / f"Mail/Junk/cur/{number}:2,S", about("spam", number))
    sort(home / "Mail", status=1)
    offlineimap(user, home, far=only_some)
    assert on_server(user, "INBOX") == [SPAM]
