"""What goes wrong around a run must not change what the model knows."""

import json
import os
import shutil
import time

import numpy
import pytest
from helpers import HAM, SPAM, about, classes, failure, output, run
from maildirs import DAY, Maildir, sort

from spamnb.cli.main import cli
from spamnb.errors import Unlisted, Unreadable
from spamnb.learning import reading
from spamnb.mailboxes.local.account import LocalAccount
from spamnb.store import opened


def rescued_from_the_providers_junk(ann):
    path = ann.add(SPAM, ".Junk")
    sort(ann)
    ann.move(path, "")
    for number in range(3):
        ann.add(about("ham", 500 + number), flags="S")
    sort(ann)
    assert classes() == {"ham": 34, "spam": 30}


def test_a_run_that_finds_the_maildir_empty_changes_nothing(ann, home):
    rescued_from_the_providers_junk(ann)
    ann.root.rename(home / "unmounted")
    Maildir(ann.root)
    sort(ann)
    assert classes() == {"ham": 34, "spam": 30}
    assert sorted(os.listdir(ann.root)) == ["cur", "new", "tmp"]
    shutil.rmtree(ann.root)
    (home / "unmounted").rename(ann.root)
    sort(ann)
    assert classes() == {"ham": 34, "spam": 30} and SPAM in ann.mails("")


@pytest.mark.parametrize("name", ["INBOX", "Junk", "Archive"])
def test_a_folder_that_cannot_be_listed_fails_each_run_and_changes_nothing(ann, name, monkeypatch):
    def refusing(method):
        def call(account, folder, *more):
            if folder.name == name:
                raise Unlisted(f"cannot list {name}")
            return method(account, folder, *more)

        return call

    rescued_from_the_providers_junk(ann)
    with monkeypatch.context() as patch:
        for method in ("sync_token", "list"):
            patch.setattr(LocalAccount, method, refusing(getattr(LocalAccount, method)))
        for _ in range(2):
            sort(ann, status=1)
            assert cli.main(["status"], standalone_mode=False) == 1
    assert classes() == {"ham": 34, "spam": 30}
    monkeypatch.setattr(reading, "read", None)
    sort(ann)
    assert classes() == {"ham": 34, "spam": 30} and SPAM in ann.mails("")


def test_mail_that_is_filed_in_a_folder_out_of_sight_is_not_taken_as_deleted(ann, monkeypatch):
    path, _ = ann.add(HAM, flags="S"), ann.add(about("ham", 501), flags="S")
    sort(ann)
    ann.move(path, ".Archive")
    (ann.root / ".Archive/new").rmdir()
    sort(ann, status=1)
    assert classes()["ham"] == 32


def test_later_runs_work_after_a_first_whose_clock_was_ahead(home, monkeypatch):
    ann = Maildir(home / "Maildir").with_past()
    sort(ann, at=time.time() + 30 * DAY)
    ann.add(SPAM)
    sort(ann)
    assert ann.mails("") == []


def test_undo_takes_the_last_run_whatever_the_clock_said(ann):
    ann.add(SPAM, days_old=-5)
    sort(ann, at=time.time() + 5 * DAY)
    ann.add(last := about("spam", 1001))
    sort(ann)
    sort(ann, "--undo")
    assert ann.mails("") == [last]


def test_undo_over_two_accounts_takes_only_the_last_run(ann, home):
    bob = Maildir(home / "bob")
    bob.add(SPAM, days_old=30)
    sort(ann, bob, at=time.time() - 30 * DAY)
    ann.add(last := about("spam", 1001))
    sort(ann, bob)
    sort(ann, bob, "--undo")
    assert (ann.mails(""), bob.mails("")) == ([last], [])


@pytest.mark.parametrize("name", [".Archive.2026", ".Stuff"])
def test_junk_that_is_renamed_is_left_out_and_not_rescued(ann, name, capsys):
    (ann.root / ".Junk").rename(ann.root / name)
    ann.add(SPAM)
    for _ in range(2):
        sort(ann)
    assert "is mostly spam" in capsys.readouterr().err
    assert classes() == {"ham": 30, "spam": 30} and ann.mails(".Junk") == [SPAM]


def test_an_unreadable_mail_is_named_once_and_judged_when_it_can_be_read(ann, monkeypatch, capsys):
    def denied(message):
        raise Unreadable("Permission denied")

    ann.add(SPAM)
    with monkeypatch.context() as patch:
        patch.setattr(reading, "read", denied)
        patch.setattr(os, "access", lambda path, mode: mode != os.R_OK)
        for _ in range(3):
            sort(ann)
    assert capsys.readouterr().err.count("Permission denied") == 1
    sort(ann)
    assert ann.mails("") == []


@pytest.mark.parametrize("command", ["sort", "train"])
def test_a_store_that_dovecot_has_encrypted_is_one_line(home, command):
    ann = Maildir(home / "Maildir")
    for folder in ("", "", ".Junk", ".Archive"):
        ann.add(b"CRYPTED\x03\x07\x02" + os.urandom(300), folder, flags="S")
    for _ in range(2):
        assert "IMAP" in failure(command, ann.root)


def test_a_role_that_was_given_once_holds_for_every_command(home):
    ann = Maildir(home / "Maildir").with_past(junk=".Rubbish")
    run("train", ann.root, "--spam", "Rubbish")
    run("moved", "Rubbish", stdin=about("spam", 77))
    assert classes() == {"ham": 30, "spam": 31}
    ann.add(SPAM)
    sort(ann)
    assert SPAM in ann.mails(".Rubbish") and not (ann.root / ".Junk").exists()
    report = json.loads(output("evaluate", ann.root, "--format", "json"))
    assert report["classes"] == {"ham": 30, "spam": 30}
    run("preprocess", ann.root, "--matrix", "x.npz")
    assert sorted(numpy.load("x.npz")["labels"]) == ["ham"] * 30 + ["spam"] * 30
    run("forget", ann.root)
    assert classes() == {"spam": 1}


def test_a_run_opens_the_model_once_and_reads_a_new_mail_once(ann, monkeypatch):
    opens, reads = [], []
    open_file, read = opened.OpenFile.__init__, reading.read
    monkeypatch.setattr(opened.OpenFile, "__init__", lambda *a: opens.append(a) or open_file(*a))
    monkeypatch.setattr(reading, "read", lambda message: reads.append(message) or read(message))
    ann.add(SPAM)
    sort(ann)
    assert (len(opens), len(reads), ann.mails("")) == (1, 1, [])
    sort(ann)
    assert len(reads) == 1


def test_a_spam_that_comes_again_after_it_was_deleted_is_no_rescue(ann):
    ann.add(SPAM, days_old=1)
    sort(ann, at=time.time() - DAY + 60)
    ann.move(ann.find(SPAM), ".Trash")
    sort(ann, at=time.time() - DAY + 120)
    ann.add(SPAM)
    sort(ann)
    assert classes() == {"ham": 30, "spam": 30}


def test_a_small_junk_folder_that_is_renamed_is_no_rescue(ann):
    for path in ann.root.glob(".Junk/cur/*"):
        path.unlink()
    ann.add(SPAM)
    sort(ann)
    (ann.root / ".Junk").rename(ann.root / ".Stuff")
    sort(ann)
    assert classes() == {"ham": 30, "spam": 30}
