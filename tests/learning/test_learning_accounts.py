"""Learning from an account, through the signals that real folders give."""

import json
import os
import shutil
import time
from email.utils import formatdate
from itertools import count

import pytest
from helpers import SPAM, about, classes, failure, mail, mbox, output, run, write

import spamnb
from spamnb.learning import reading

DAY = 86_400


class Account:
    def __init__(self, root):
        self.root, self._numbers = root, count()
        self.warnings = []

    def folder(self, name):
        for part in ("cur", "new", "tmp"):
            (self.root / name / part).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def add(self, folder, topic, flags="S", days=0, top="", below=""):
        """`topic` may be a whole mail. Without `flags`, it lies in new/."""
        number, when = next(self._numbers), time.time() - days * DAY
        raw = about(topic, number) if isinstance(topic, str) else topic
        received = f"{top}Received: by mail.example.org; {formatdate(when)}\n{below}"
        name = f"new/{number}" if flags is None else f"cur/{number}:2,{flags}"
        path = write(self.folder(folder) / name, received.encode() + raw)
        os.utime(path, (when, when))
        return path

    def fill(self, folder, topic, mails=30, flags="S", days=60):
        return [self.add(folder, topic, flags, days) for _ in range(mails)]

    def move(self, path, folder, flags="S"):
        return path.rename(self.folder(folder) / f"cur/{path.name.split(':')[0]}:2,{flags}")

    def train(self, *sources, **options):
        return spamnb.train(self.root, sources, warn=self.warnings.append, **options)

    def gain(self):
        """What the model holds beyond the first 30 of each class."""
        return {c: n - 30 for c, n in self.train().classes.items() if n != 30}


@pytest.fixture
def empty(home):
    account = Account(home / "Maildir")
    account.folder("")
    return account


@pytest.fixture
def account(empty):
    """It has 30 old good mails in the inbox and 30 spam in Junk, all learned."""
    empty.old = empty.fill("", "ham")
    empty.fill(".Junk", "spam", flags=None)
    assert empty.train().classes == {"ham": 30, "spam": 30}
    return empty


@pytest.fixture
def later(monkeypatch):
    real = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: real() + days * DAY)


def test_good_folders_are_ham_and_the_others_teach_nothing_in_silence(account):
    for folder in (".Archive", ".Lists.x", ".Trash", ".Drafts", ".Sent"):
        account.fill(folder, "work", 6)
    write(account.root / ".Trash/cur/odd:2,S", b"\0" * 99)
    done = run("train", account.root)
    assert (done.stdout, done.stderr, classes()) == (b"", b"", {"ham": 42, "spam": 30})


def test_a_dry_run_lists_the_roles_and_writes_nothing(empty, home):
    for folder, mails in (("", 3), (".Spamverdacht", 2), (".Papierkorb", 1), (".Sent", 4)):
        empty.fill(folder, "ham", mails)
    rows = [line.split()[:3] for line in output("train", empty.root, "--dry-run").splitlines()]
    for row in ("INBOX inbox 3", "Spamverdacht junk 2", "Papierkorb skipped 1", "Sent sent 4"):
        assert row.split() in rows
    assert os.listdir(home) == ["Maildir"]


def test_a_run_reads_only_what_is_new(account, model_path, monkeypatch):
    read, names = reading.read, []
    monkeypatch.setattr(reading, "read", lambda m: names.append(m.name) or read(m))
    before = model_path.read_bytes()
    assert account.train().known == 60
    assert (names, model_path.read_bytes()) == ([], before)
    account.move(account.old[0], ".Archive", "RS")
    new = account.add("", "ham")
    assert (account.gain(), names) == ({"ham": 1}, [str(new)])


def test_a_forgotten_folder_is_learned_again(account):
    spamnb.forget([account.root / ".Junk"])
    assert account.train().learned == {"spam": 30}


def test_a_correction_made_while_a_run_reads_is_kept(account):
    account.add(".Junk", "spam")
    summary = account.train(
        progress=lambda _: spamnb.train(sources=[("work", about("work", 1))]), jobs=1
    )
    assert summary.classes == {"ham": 30, "spam": 31, "work": 1}


@pytest.mark.parametrize("target", ["", ".Archive", ".Lists.x"])
@pytest.mark.parametrize("run_between", [True, False])
def test_a_rescue_into_any_good_folder_is_a_correction(account, target, run_between):
    path, _ = (account.add(".Junk", "spam", None, top="X-Spamnb: spam; x\n") for _ in range(2))
    if run_between:
        assert account.gain() == {}
    path = account.move(path, target, flags="")
    assert account.gain() == {"ham": 1}
    path.unlink()
    assert account.gain() == {"ham": 1}


@pytest.mark.parametrize("how", ["trash", "expunge", "flag"])
def test_what_is_soon_thrown_away_is_no_ham_but_old_mail_stays(account, how):
    paths = [account.add("", "ham", days=1), *account.old[:5]]
    assert account.gain() == {"ham": 1}
    for path in paths:
        if how == "expunge":
            path.unlink()
        else:
            account.move(path, ".Trash" if how == "trash" else "", "S" if how == "trash" else "ST")
    assert account.gain() == {}


def test_old_spam_that_the_first_run_took_for_ham_goes_once_it_is_trashed(empty):
    empty.fill("", "ham")
    empty.fill(".Junk", "spam")
    path = empty.add("", "spam", days=60)
    empty.train()
    empty.move(path, ".Trash")
    assert empty.gain() == {}


def test_read_mail_that_may_be_spam_waits_for_a_sign_that_it_is_wanted(account, later):
    answered, _ = account.add("", "spam"), account.add("", "spam")
    assert account.train().waiting == 2
    account.move(answered, "", "RS")
    later(30)
    assert account.gain() == {"ham": 1}


def test_a_known_senders_doubtful_mail_is_learned_once_it_has_stayed_a_week(account, later):
    account.add("", spam_from("ann@example.com"))
    account.add("", "spam")
    assert account.gain() == {}
    later(8)
    assert account.gain() == {"ham": 1}


def test_unread_mail_in_a_synced_inbox_is_no_ham(account, later):
    path = account.add("", "ham", None, days=20)
    assert account.gain() == {}
    account.move(path, "")
    assert account.gain() == {"ham": 1}


def test_one_who_reads_nothing_still_gets_a_filter(empty):
    empty.fill("", "ham", flags=None)
    empty.fill("", "spam", 3, flags=None, days=0)
    empty.fill(".Junk", "spam", flags=None)
    assert empty.gain() == {}
    assert spamnb.Classifier().classify(about("spam", 999)).verdict == "spam"


@pytest.mark.parametrize("flags", [None, "S"])
def test_a_backlog_of_spam_in_the_inbox_is_no_ham(empty, flags):
    empty.fill("", "ham", flags=flags)
    empty.fill("", "spam", 8, flags=flags)
    empty.fill(".Junk", "spam", flags=None)
    assert empty.gain() == empty.gain() == {}


@pytest.mark.parametrize(
    "stamp",
    [
        "X-Spamnb: spam; probability=0.99\n",
        "X-Spam-Flag: YES\nX-Spam-Status: Yes, score=8.2 required=5.0\n\ttests=SPAMNB_SPAM\n",
        "X-Spamnb: ham; forged\nX-Spam-Status: Yes, score=8.2 required=5.0 tests=SPAMNB_SPAM\n",
        "X-Spam-Flag: YES\nX-Spam-Score: 8.2\n",
    ],
)
def test_our_verdict_teaches_nothing_read_or_unread(account, stamp):
    path = account.add(".Junk", "spam", None, below=stamp)
    account.add(".Junk", "spam", None, below="X-Spam-Flag: YES\nX-Spam-Status: Yes, tests=URIBL\n")
    assert account.gain() == {"spam": 1}
    account.move(path, ".Junk")
    assert account.gain() == {"spam": 1}


def test_what_sort_moved_is_not_learned_even_by_a_fresh_start_or_by_evaluate(account):
    account.add("", "spam", None)
    run("sort", account.root)
    assert len(list(account.root.glob(".Junk/*/*"))) == 31
    assert account.train(fresh=True).classes == {"ham": 30, "spam": 30}
    report = json.loads(output("evaluate", account.root, "--format", "json"))
    assert report["classes"] == {"ham": 30, "spam": 30}


def test_a_mail_that_sort_moved_in_two_accounts_is_rescued_in_either(account, home):
    account.add("", "spam", None)
    old = set(account.root.glob(".Junk/*/*"))
    shutil.copytree(account.root, home / "other")
    run("sort", account.root, home / "other")
    assert account.gain() == {}
    (moved,) = set(account.root.glob(".Junk/*/*")) - old
    account.move(moved, "", flags="")
    assert account.gain() == {"ham": 1}


@pytest.mark.parametrize("verdict", ["spam", "ham"])
@pytest.mark.parametrize("flags", [None, "", "S"])
def test_a_forged_verdict_does_not_make_spam_ham(account, verdict, flags):
    path = account.add("", "spam", flags, below=f"X-Spamnb: {verdict}; x\n")
    assert account.gain() == {}
    account.move(path, ".Junk", "")
    assert account.gain() == {"spam": 1}


def test_on_a_host_that_stamps_all_mail_a_stamp_below_received_shows_a_rescue(account):
    for _ in range(20):
        account.add("", "ham", None, below="X-Spamnb: ham; x\n")
    account.add(".Junk", "spam", None, below="X-Spamnb: spam; x\n")
    account.add("", "spam", below="X-Spamnb: spam; x\n")
    assert account.gain() == {"ham": 1}


def test_a_mail_in_several_folders_takes_the_first_role(account):
    for folder in (".Junk", ".Trash", ".Sent", ".Drafts"):
        shutil.copy(account.add(folder, "work"), account.folder(".All Mail") / "cur")
    shutil.copy(account.add("", "work", ""), account.folder(".All Mail") / "cur")
    assert (account.gain(), account.warnings) == ({"spam": 1}, [])


def test_a_mail_that_reaches_all_mail_before_the_inbox_is_not_taken_as_filed(account, later):
    account.folder(".All Mail")
    account.train()
    path, _ = account.add(".All Mail", "spam", ""), account.add(".All Mail", "ham", "")
    assert account.gain() == {}
    shutil.copy(path, account.root / "cur")
    later(1)
    assert account.gain() == {"ham": 1}


def test_a_takeout_file_may_be_given_as_both_classes_every_night(home):
    labelled = [b"X-Gmail-Labels: Inbox\n" + about("ham", 1), b"X-Gmail-Labels: Spam\n" + SPAM]
    box = write(home / "takeout.mbox", mbox(*labelled))
    for number in range(3):
        sources = [("ham", box), ("spam", box), ("work", about("work", number))]
        summary = spamnb.train(sources=sources)
        assert (summary.classes["ham"], summary.classes["spam"], summary.skipped) == (1, 1, 0)


@pytest.mark.parametrize("first_run", [True, False])
def test_folders_of_unknown_name_that_are_mostly_spam_are_not_ham(empty, first_run):
    empty.fill("", "ham")
    empty.fill(".Junk", "spam")
    if not first_run:
        empty.train()
    empty.fill(".Projects", "work", 10)
    for name in (".Yuck", ".Blech"):
        empty.fill(name, "spam", 10)
    assert empty.gain() == empty.gain() == {"ham": 10}
    assert sorted(warning.split()[2] for warning in empty.warnings) == ["Blech", "Yuck"]
    empty.train(("spam", "Yuck"), ("ham", empty.root / ".Blech"))
    assert empty.gain() == {"ham": 20, "spam": 10}


def test_a_folder_that_fills_with_spam_is_taken_out_again(account):
    account.fill(".Yuck", "spam", 3)
    assert account.gain() == {"ham": 3}
    account.fill(".Yuck", "spam", 3)
    assert account.gain() == {}


def test_with_no_junk_folder_the_user_is_told_and_strangers_mail_is_not_ham(empty):
    empty.fill("", "ham")
    for number in range(25):
        empty.add(".Yuck", about("spam", number))
    assert empty.train().classes == {"ham": 30}
    assert "Yuck is mostly spam" in empty.warnings[0]
    assert "no junk folder" in empty.warnings[1] and "junk = " in empty.warnings[1]


def test_a_class_given_to_a_folder_outranks_its_role_and_stays(account):
    account.fill(".work", "work", 5)
    account.fill(".Trash", "spam", 2)
    account.train(("work", account.root / ".work"), ("spam", account.root / ".Trash"))
    account.add(".work", "work")
    assert account.train().classes == {"ham": 30, "spam": 32, "work": 6}
    assert account.train(("ham", account.root / ".work")).classes == {"ham": 36, "spam": 32}


def test_an_account_is_named_in_the_config_file(account, home):
    account.fill(".Yuck", "spam", 2)
    account.fill(".Reports.daily", "work", 2)
    account.fill(".Receipts", "work", 3)
    settings = '[accounts.home]\npath = "~/Maildir"\njunk = "Yuck"\nskip = ["Reports/*"]\n'
    config = write(home / ".config/spamnb/config.toml", settings + 'classes = {paid = "Receipts"}')
    assert spamnb.train("home").classes == {"ham": 30, "paid": 3, "spam": 32}
    config.write_text(settings)
    assert spamnb.train("home").classes == {"ham": 33, "spam": 32}


def test_the_second_match_of_a_pattern_is_not_learned_as_ham(account):
    for second in (".Junk.2002", ".Junkyard"):
        account.fill(second, "spam", 2)
    run("train", "--spam", account.root / ".Junk", account.root / ".Junk.2002")
    assert classes() == {"ham": 30, "spam": 32}
    line = failure("train", "--spam", account.root / ".Junk", account.root / ".Junkyard", status=2)
    assert "put --spam before" in line


def test_a_junk_folder_is_no_account(account):
    with pytest.raises(spamnb.SpamnbError, match="junk folder"):
        spamnb.train(account.root / ".Junk")


def test_evaluate_does_not_take_our_verdicts_as_the_truth(account):
    account.add(".Junk", "ham", None, top="X-Spamnb: spam; x\n")
    account.add("", "spam", None)
    account.fill(".Archive", "ham", 3)
    report = json.loads(output("evaluate", account.root, "--format", "json"))
    assert report["classes"] == {"ham": 33, "spam": 30}


def test_an_mbox_account_follows_flags_and_moves(home):
    old, new = [b"Status: RO\n" + about("ham", n) for n in range(3)], about("ham", 9)
    write(home / "mail/Junk", mbox(about("spam", 1), about("spam", 2)))
    write(home / "mail/Inbox", mbox(*old, new))
    assert spamnb.train("mail").classes == {"ham": 3, "spam": 2}
    write(home / "mail/Inbox", mbox(*old[1:], b"Status: RO\n" + new))
    write(home / "mail/Junk", mbox(old[0]))
    assert spamnb.train("mail").classes == {"ham": 3, "spam": 3}


def sent_to(address):
    return f"From: me@example.net\nTo: Someone <{address}>\nSubject: Hi\n\nHello.\n".encode()


def spam_from(sender, headers=""):
    raw = about("spam", 999).replace(b"Ann <x999@example.com>", sender.encode())
    return headers.encode() + raw


def verdict(raw):
    return spamnb.Classifier().classify(raw).verdict


def test_people_you_have_written_to_are_at_worst_unsure(account, model_path):
    for address in ("Bob@Example.org", "me@example.net", "alias@example.net"):
        account.add(".Sent", sent_to(address))
    assert account.gain() == {}
    assert b"example.org" not in model_path.read_bytes().lower()
    decision = spamnb.Classifier().classify(spam_from("Bob <bob@example.org>"))
    assert (decision.label, decision.verdict) == ("spam", "unsure")
    assert "written to" in decision.reason
    results = (
        "Authentication-Results: mx.example.net; spf=pass;\n\tdmarc={} header.from=example.org\n"
    )
    assert verdict(spam_from("bob@example.org", results.format("pass"))) == "unsure"
    for raw in (
        spam_from("bob@example.org", results.format("fail")),
        spam_from("bob@example.org", results.format("fail") + results.format("pass")),
        spam_from('"bob@example.org" <eve@example.com>'),
        spam_from("eve@example.com, bob@example.org"),
        spam_from("me@example.net"),
        spam_from("alias@example.net", "Delivered-To: alias@example.net\n"),
    ):
        assert verdict(raw) == "spam"


def test_junking_two_of_their_mails_stops_a_correspondent_until_one_is_rescued(account):
    account.add(".Sent", sent_to("bob@example.org"), days=9)
    theirs = mail().replace(b"ann@example.com", b"bob@example.org")
    account.add(".Junk", b"Authentication-Results: mx; dmarc=fail\n" + theirs + b"forged")
    paths = [account.add("", theirs + b"%d" % number) for number in range(2)]
    probe = spam_from("bob@example.org")
    for at, folder, expected in (
        (0, "", "unsure"),
        (0, ".Junk", "unsure"),
        (1, ".Junk", "spam"),
        (0, ".Archive", "unsure"),
    ):
        paths[at] = account.move(paths[at], folder)
        account.train()
        assert verdict(probe) == expected
