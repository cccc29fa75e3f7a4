"""Every command sees the same mail in what it is given."""

import gzip
import os
import subprocess
import sys
import threading

import pytest
from helpers import (
    ENVELOPE,
    HAM,
    ROOT,
    SPAM,
    SPAMNB,
    about,
    classes,
    mbox,
    run,
    write,
)

from spamnb.errors import SpamnbError
from spamnb.mail.compression import EncryptedStore
from spamnb.mailboxes.named import open_named
from spamnb.mailboxes.reading import read

TAKEOUT = ROOT / "tests/mails/takeout-french.mbox"


def seen(corpus, *sources):
    """Each folder's name, given class and number of mails, and each single mail's class."""
    with open_named(corpus, sources) as (folders, singles):
        found = [(f.name, given, len([*account.list(f)])) for account, f, given in folders]
        return found + [single.label for single in singles]


@pytest.fixture
def maildir(home):
    for number, name in enumerate(["", ".Junk", ".Junk.2019", ".Junkyard"]):
        topic = "spam" if name in (".Junk", ".Junk.2019") else "ham"
        write(home / "M" / name / "cur/1:2,S", about(topic, number))
    return home / "M"


@pytest.mark.parametrize("name", ["a.eml", "a.txt", "12", "2024", "missed.spam", "a.eml.gz"])
def test_a_file_named_like_a_mail_is_a_single_one(home, name):
    write(home / name, ENVELOPE + HAM)
    assert seen(None, ("Junk", name)) == ["spam"]


@pytest.mark.parametrize("name", ["caught", "caught2024", "a.b.mbox", "a.MBX", "caught.gz"])
def test_an_mbox_of_one_mail_is_a_folder(home, name):
    write(home / name, ENVELOPE + HAM)
    assert seen(None, ("spam", name)) == [(name, "spam", 1)]
    write(home / name, HAM)
    assert seen(None, ("spam", name)) == ["spam"]


def test_numbered_mails_that_begin_like_an_mbox_are_no_folders_of_an_account(home):
    for name in ("inbox/mail1", "inbox/mail2", "INBOX.Work.mbox", "INBOX.Sent"):
        write(home / "mail" / name, ENVELOPE + HAM)
    assert seen("mail") == [("INBOX.Sent", None, 1), ("INBOX.Work", None, 1), ("inbox", None, 2)]


def test_a_pipe_is_read_once_and_has_no_token(home):
    os.mkfifo("pipe")
    writer = threading.Thread(target=write, args=(home / "pipe", mbox(HAM, SPAM)))
    writer.start()
    with open_named(None, [("ham", "pipe")]) as ([(account, folder, given)], singles):
        assert (folder.id, account.sync_token(folder), given) == (str(home / "pipe"), "", "ham")
        assert len([*account.list(folder)]) == 2 and not singles
    writer.join()


def test_without_a_class_an_account_is_what_train_sees(maildir):
    assert seen(None, (None, "M")) == seen("M")
    assert [name for name, _, _ in seen("M")] == ["INBOX", "Junk", "Junk/2019", "Junkyard"]
    assert seen(None, (None, str(TAKEOUT))) == seen(str(TAKEOUT))
    assert seen(None, (None, "M/.Junk")) == [("Junk", None, 1)]
    assert seen(None, (None, "M/cur")) == [("M/cur", None, 1)]


def test_without_a_class_a_folder_is_a_corpus_unless_mail_lies_beside_its_classes(home):
    for name in ("c/work/a.eml", "c/sport/b.eml", "c/trash/c.eml"):
        write(home / name, HAM)
    write(home / "c/README", "Two classes.")
    assert seen(None, (None, "c")) == seen("c") == [("c/sport", "sport", 1), ("c/work", "work", 1)]
    write(home / "c/loose.eml", SPAM)
    assert seen(None, (None, "c")) == [("c", None, 5)]


def test_a_folder_of_the_account_is_given_a_class_by_name_or_path(maildir, home):
    write(home / "box", mbox(HAM, SPAM))
    found = seen("M", ("spam", "junkyard"), ("old", "M/.Junk.2019"), ("ham", "box"))
    assert found[2:] == [("Junk/2019", "old", 1), ("Junkyard", "spam", 1), ("box", "ham", 2)]


@pytest.mark.parametrize(
    ("corpus", "sources", "cause"),
    [
        (None, [], "no mail was named"),
        (None, [("ham", "-"), ("spam", "-")], "only once"),
        (None, [(None, "nowhere")], "no such file"),
        ("M", [("spam", "nowhere")], "no such file"),
        ("M", [("spam", "Junkyard"), ("ham", "M/.Junkyard")], "two classes"),
        ("M/.Junk", [], "junk folder and no account"),
        (None, [("unsure", "M")], "cannot name a class"),
    ],
)
def test_what_cannot_be_meant_is_an_error(maildir, corpus, sources, cause):
    with pytest.raises(SpamnbError, match=cause):
        seen(corpus, *sources)


@pytest.mark.parametrize("source", ["-", "a.eml"])
def test_a_single_mail_imports_nothing_that_folders_need(home, source):
    write(home / "a.eml", HAM)
    script = f"""
import sys
from spamnb.mailboxes.named import open_named
with open_named(None, [("spam", "{source}")]) as (_, [single]):
    print(*sys.modules)
"""
    done = subprocess.run(
        [sys.executable, "-c", script], input=HAM, capture_output=True, check=True
    )
    modules = set(done.stdout.decode().split())
    assert not modules & {"tomllib", "spamnb.mailboxes.local", "spamnb.mailboxes.protocol"}


def test_an_account_is_walked_once_and_again_for_each_later_look(maildir, monkeypatch):
    scanned, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: scanned.append(path) or scandir(path))
    with open_named("M", []) as (folders, _):
        for account, folder, _ in folders:
            assert account.sync_token(folder) and [*account.list(folder)]
        assert len(scanned) == len(folders)
        write(maildir / ".New/cur/1:2,S", HAM)
        assert account.folders()[-1].name == "New"


@pytest.mark.parametrize("place", ["mail/cur/1:2,S", "mail/INBOX/u.1", "mail/inbox"])
@pytest.mark.parametrize("raw", [b"CRYPTED\x03\x07\x02\0\0", b"Dovecot-LZ4\x0d\x2a\x9b\xc5"])
def test_mail_that_dovecot_sealed_is_an_account_and_says_what_it_is(home, place, raw):
    write(home / place, raw)
    write(home / "mail/inbox.sbd/x/note.txt", "so that the inbox is not taken for an empty one")
    with open_named("mail", []) as ([(account, folder, _)], _):
        (message,) = account.list(folder)
    with pytest.raises(EncryptedStore):
        read(message)


def test_one_option_takes_all_the_files_of_a_glob(home):
    spam = [write(home / f"{n}/a.eml", about("spam", n)) for n in range(3)]
    ham = [write(home / f"h{n}", mbox(about("ham", n), about("ham", n + 5))) for n in range(2)]
    run("train", "--spam", *spam, "--ham", *ham)
    assert classes() == {"ham": 4, "spam": 3}


@pytest.mark.parametrize("words", ["M --spam M/.Junkyard", "--spam M/.Junkyard M"])
def test_the_account_may_come_before_or_after_the_option(maildir, words):
    run("train", *words.split())
    assert classes() == {"ham": 1, "spam": 3}


def test_a_takeout_or_a_corpus_after_the_option_is_no_further_source(home):
    write(home / "a.eml", about("spam", 1))
    write(home / "takeout.mbox", gzip.compress(TAKEOUT.read_bytes()))
    write(home / "spam/ham/1.eml", HAM)
    run("train", "--spam", "a.eml", "spam")
    assert classes() == {"ham": 1, "spam": 1}
    assert b"Corbeille" in run("train", "--spam", "a.eml", "takeout.mbox", "--dry-run").stdout


@pytest.mark.parametrize("part", ["", "/", "/cur"])
def test_a_second_match_is_never_learned_as_ham(maildir, model_path, part):
    junk, older, yard = (f"{path}{part}" for path in sorted(maildir.glob(".Junk*")))
    assert b"name it first" in run("train", "--spam", junk, older, yard, status=2).stderr
    assert not model_path.exists()
    run("train", "--spam", junk, older)
    assert classes() == {"spam": 2}


def test_a_second_match_is_never_learned_as_a_corpus_nor_an_index_as_mail(home):
    write(home / "Junk", mbox(about("spam", 1)))
    write(home / "Junk.sbd/Old", mbox(about("spam", 2)))
    write(home / "Junk.msf", "// <!-- <mdb:mork -->")
    run("train", "--spam", "Junk", "Junk.msf", "Junk.sbd")
    assert classes() == {"spam": 2}


@pytest.mark.parametrize("inbox", ["mail/inbox", "spool/ann"])
def test_an_inbox_after_the_option_is_not_learned_as_spam(home, model_path, inbox):
    write(home / "mail/junk", mbox(SPAM))
    write(home / inbox, mbox(HAM))
    run("train", "--spam", "mail/junk", inbox, status=1)
    assert not model_path.exists()


def test_a_bare_option_reads_stdin_unless_that_is_a_terminal(home):
    run("train", "--spam", stdin=SPAM)
    run("train", "--ham", "--jobs", "1", stdin=HAM)
    assert classes() == {"ham": 1, "spam": 1}
    ours, theirs = os.openpty()
    done = subprocess.run(
        [SPAMNB, "train", "--spam"], stdin=theirs, capture_output=True, timeout=60
    )
    os.close(ours), os.close(theirs)
    assert done.returncode == 2 and b"needs a SOURCE" in done.stderr
