"""What is an account, which folders it has, and their roles."""

import re
import tomllib

import pytest
from helpers import ENVELOPE, HAM, ROOT, about, mbox, write

from spamnb.config import AccountConfig, read_accounts, read_config
from spamnb.errors import SpamnbError
from spamnb.mailboxes.accounts import account_config, find_account, open_account
from spamnb.mailboxes.names import use_of_name
from spamnb.mailboxes.roles import describe_folder, junk_folder, role_of_name

CONFIG = ".config/spamnb/config.toml"

NAMES = {
    "junk": "Junk|INBOX.Junk|INBOX/Spam|[Gmail]/Spam|[Gmail].Spam|Junk E-mail|Junk.2002|Junk/Old"
    "|Bulk|Спам|Spamverdacht|Ongewenste e-mail|COURRIER INDESIRABLE|junk_email|spam-2019|迷惑メール"
    "|work/[Google Mail]/Spam|Önemsiz|Archive/Spam|Junk (Exchange)|Spam_old",
    "inbox": "INBOX|Inbox|work/inbox|Posteingang|Boîte de réception|mail.sent.com/INBOX",
    "sent": "Sent|INBOX.Sent|[Gmail]/Sent Mail|Gesendete Objekte|Отправленные|Sent/2024"
    "|sent-mail-jan-2020",
    "skipped": "Trash|Papierkorb|Trash/Lists|Trash/Inbox|[Gmail]/Bin|Drafts|Outbox|Templates"
    "|Deleted Messages|Junk/Unsure|Quarantine",
    "good": "Archive|[Gmail]/All Mail|Lists/spamassassin-users|Lists.antispam|Junkyard|Sentry"
    "|INBOX.Family|INBOX/2024|Not Spam|Junk/Ham|Shops/bulk.com|Archive/Inbox|2024|Spam reports",
}


def tree(root, *paths):
    """A path that ends in / is a Maildir. Any other is an mbox. Each holds one mail."""
    for number, path in enumerate(paths):
        if path.endswith("/"):
            write(root / path.lstrip("/") / "cur/1:2,S", about("ham", number))
        else:
            write(root / path, mbox(about("ham", number)))
    return str(root)


def summary(given):
    with open_account(str(given)) as account:
        return {f.name: f"{f.role} {len([*account.list(f)])}" for f in account.folders()}


@pytest.mark.parametrize("role", NAMES)
def test_the_role_of_a_name(role):
    assert [name for name in NAMES[role].split("|") if role_of_name(name) != role] == []


def test_no_name_has_two_uses():
    tables = tomllib.loads((ROOT / "spamnb/mailboxes/names.toml").read_text("utf-8"))
    for table, names_by_use in tables.items():
        for use, names in names_by_use.items():
            for name in names.strip().replace("\n", ", ").split(", "):
                assert use_of_name(name, table) == use, name


def test_the_config_outranks_special_use_which_outranks_the_name():
    config = AccountConfig("", "", junk=("Rubbish",), skip=("Reports/*", "[Gmail]/Chats"))
    config = config._replace(classes=(("receipts", "Receipts"),))

    def role(name, *attributes):
        return describe_folder(name, name, config, attributes).role

    assert role("Poubelle à pub", "\\Junk") == "junk" and role("Bin", "\\Archive") == "good"
    assert role("Rubbish", "\\Trash") == role("INBOX.rubbish") == role("Rubbish/2020") == "junk"
    assert role("Reports/daily") == role("INBOX.Reports.a.b") == role("[Gmail].Chats") == "skipped"
    assert role("Reports") == role("Not Rubbish") == "good"
    assert describe_folder("INBOX/Receipts", "", config).label == "receipts"
    assert role("Trash/Receipts") == "skipped"


def test_the_configured_unsure_folder_teaches_nothing_unless_it_was_thrown_away():
    config = AccountConfig("", "", unsure="Maybe")
    for name in ("Maybe", "INBOX.maybe", "Junk/Maybe"):
        assert describe_folder(name, "", config)[2:] == ("skipped", "unsure", None, "config")
    assert describe_folder("Trash/Maybe", "", config).special_use == "trash"
    assert describe_folder("Maybe later", "", config).role == "good"


def test_a_name_of_a_class_means_what_it_means_as_a_folder():
    classes = tomllib.loads((ROOT / "spamnb/mailboxes/names.toml").read_text("utf-8"))["class"]
    roles = {"ham": {"good", "inbox"}, "spam": {"junk"}, "none": {"sent", "skipped"}}
    for use, names in classes.items():
        assert {role_of_name(name) for name in re.split(", |\n", names.strip())} == roles[use]


def test_spam_goes_to_the_junk_folder_that_is_most_plainly_meant():
    config = AccountConfig("", "", junk=("Rubbish",))
    marks = {"Bulk": [], "Spam": [], "INBOX/Werbung": ["\\Junk"], "INBOX/Old/Rubbish": []}
    folders = [describe_folder(name, name, config, marks[name]) for name in marks]
    while folders:
        assert junk_folder(describe_folder("INBOX", "", config), folders) == folders.pop()


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (
            ["/", ".Lists.x/", ".&BCEEPwQwBDw-/", ".R&D/", ".Junk.2002/", ".notmuch/xapian/a"],
            {"INBOX": "inbox", "Lists/x": "good", "Спам": "junk", "R&D": "good"}
            | {"Junk/2002": "junk"},
        ),
        (
            ["INBOX/", "Lists/dovecot/", "[Gmail]/Spam/", "[Gmail]/All Mail/"],
            {"INBOX": "inbox", "Lists/dovecot": "good"}
            | {"[Gmail]/Spam": "junk", "[Gmail]/All Mail": "good"},
        ),
        (
            ["Inbox", "Inbox.sbd/Junk", "Archives.sbd/2019", "Archives.sbd/2019.msf", "Trash"],
            {"Inbox": "inbox", "Inbox/Junk": "junk", "Archives/2019": "good", "Trash": "skipped"},
        ),
        (
            ["inbox", "lists/python", "spam.mbox", "INBOX.Sent", "archive/2024", ".imap/inbox"],
            {"inbox": "inbox", "lists/python": "good", "spam": "junk", "INBOX.Sent": "sent"}
            | {"archive": "good"},
        ),
        (
            ["inbox/1", "lists/x/7", "spam/2", "drafts/1", "reply.tmp"],
            {"inbox": "inbox", "lists/x": "good", "spam": "junk", "drafts": "skipped"},
        ),
        (
            ["INBOX.mbox/mbox", "Junk.mbox/mbox"],
            {"INBOX": "inbox", "Junk": "junk"},
        ),
        (
            ["ann/mail/", "ann/mail/.Junk/", "bob/INBOX/", "bob/Work/", "bob/Work/Sent/"],
            {"ann/mail/INBOX": "inbox", "ann/mail/Junk": "junk", "bob/INBOX": "inbox"}
            | {"bob/Work": "good", "bob/Work/Sent": "sent"},
        ),
    ],
    ids=["maildir++", "gmail", "thunderbird", "mboxes", "mh", "apple export", "two people"],
)
def test_layouts(home, paths, expected):
    assert find_account(root := tree(home / "mail", *paths))
    assert summary(root) == {name: f"{role} 1" for name, role in expected.items()}


def test_one_folder_of_a_maildir_keeps_its_role(home):
    tree(home / "M", "/", ".Junk/", ".Work/")
    (home / "M/.Again").symlink_to(home / "M/.Work")
    assert summary("M/.Junk") == {"Junk": "junk 1"} and summary("M/.Work") == {"Work": "good 1"}
    assert (
        summary("M/cur") == summary("M") == {"INBOX": "inbox 1", "Junk": "junk 1", "Work": "good 1"}
    )


def test_each_inbox_of_a_tree_has_its_own_junk_folder(home):
    tree(home / "mail", "a/INBOX/", "a/Junk/Old/", "a/Junk/", "b/INBOX/")
    folders = open_account("mail").folders()
    junk = [junk_folder(folder, folders) for folder in folders if folder.role == "inbox"]
    assert [folder and folder.name for folder in junk] == ["a/Junk", None]


@pytest.mark.parametrize(
    "paths",
    [
        ["ham/", "spam/"],
        ["ham/ann/inbox/1.eml", "spam/1.eml"],
        ["work", "Junk"],
        ["new/1", "old/1"],
    ],
)
def test_class_folders_without_an_inbox_are_no_account(home, paths):
    assert not find_account(tree(home / "corpus", *paths))


def test_what_holds_no_mail_is_no_account(home):
    write(home / "notes/list.txt", "milk")
    for given in ("notes", "notes/list.txt"):
        with pytest.raises(SpamnbError, match="no mail folders"):
            open_account(given)


def test_a_takeout_in_french():
    path = ROOT / "tests/mails/takeout-french.mbox"
    assert find_account(str(path))
    assert summary(path) == {
        "Boîte de réception": "inbox 1",
        "Spam": "junk 1",
        "Corbeille": "skipped 1",
        "Envoyé": "sent 1",
        "Brouillons": "skipped 1",
    }


def test_a_takeout_mail_lies_in_the_folder_whose_role_comes_first(home):
    labels = ["Inbox,Spam", "Sent,Inbox", "Work,Trash", 'Archived,"A, B"', "Opened,IMAP_Junk"]
    write(home / "t", b"".join(ENVELOPE + f"X-Gmail-Labels: {x}\n".encode() + HAM for x in labels))
    assert summary("t") == {
        "Spam": "junk 1",
        "Inbox": "inbox 1",
        "Trash": "skipped 1",
        "A, B": "good 1",
        "All Mail": "good 1",
    }


def test_a_configured_account_is_the_same_by_name_and_by_path(home):
    tree(home / "M", "/", ".Rubbish/")
    write(home / CONFIG, '[accounts.home]\npath = "~/M"\njunk = "Rubbish"\n')
    assert find_account("home")
    assert summary("home") == summary("M/") == {"INBOX": "inbox 1", "Rubbish": "junk 1"}


def test_a_command_on_the_command_line_outranks_the_configured_one(home):
    url = "imaps://ann@imap.example.com"
    write(home / CONFIG, f'[accounts.work]\nurl = "{url}"\npassword_command = "pass"\n')
    assert account_config(url) == AccountConfig("work", url, "pass")
    assert account_config("work", token_command="token") == AccountConfig(
        "work", url, None, "token"
    )


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("", "either path or url"),
        ('url = "https://example.com"', "imaps://"),
        ('path = "M"\npassword = "secret"', "no setting 'password'"),
        ('path = "M"\nskip = 3', "skip must be"),
        ('path = "M"\nclasses = ["a"]', "classes must"),
    ],
)
def test_a_slip_in_an_account_is_named_and_stops_no_delivery(home, table, cause):
    write(home / CONFIG, f"threshold = 0.9\n[accounts.home]\n{table}\n")
    assert read_config().threshold == 0.9
    with pytest.raises(SpamnbError, match=cause) as error:
        read_accounts()
    assert "secret" not in str(error.value)
