"""A rescue needs evidence that a person did it."""

import json
import os
import shutil
import time

import pytest
from helpers import about, classes, output, run, write
from maildirs import sort

import spamnb

BEFORE = {"ham": 30, "spam": 30}
TAG = b"X-Spamnb: spam; probability=0.99\n"


def spam(number=0, delivery="a"):
    return f"Received: by mx.example id {delivery}\n".encode() + about("spam", 1000 + number)


def is_known(number=0):
    other_mail = about("spam", 1000 + number) + b"casino"
    return spamnb.Classifier().classify(other_mail).is_vouched


def later(path):
    os.utime(path, (time.time() + 60,) * 2)


@pytest.mark.parametrize("copy", [shutil.copy2, shutil.copy, os.link])
@pytest.mark.parametrize("deletes", [True, False])
def test_mail_that_a_backup_brings_back_is_no_rescue(ann, home, copy, deletes):
    for number in range(3):
        ann.add(spam(number))
    shutil.copytree(ann.root, home / "backup", copy_function=copy)
    sort(ann)
    if deletes:
        shutil.rmtree(ann.root)
    for part in ("new", ".Junk", ".Archive") if deletes else ("new",):
        shutil.copytree(
            home / "backup" / part, ann.root / part, dirs_exist_ok=True, copy_function=copy
        )
    ann.folder("")
    sort(ann)
    assert spamnb.train(ann.root).classes == BEFORE and not is_known()
    assert len(ann.mails("")) == 3


def test_a_restored_spam_that_is_read_is_still_no_rescue(ann, home):
    kept = shutil.copy2(path := ann.add(spam()), home / "backup")
    sort(ann)
    ann.find(spam()).unlink()
    os.rename(kept, path)
    sort(ann)
    ann.move(path, "", "S")
    sort(ann)
    assert classes() == BEFORE and not is_known()


def test_a_file_that_is_moved_back_unopened_is_a_rescue_once_it_is_read(ann):
    path = ann.add(spam())
    sort(ann)
    ann.find(spam()).rename(path)
    sort(ann)
    assert ann.mails("") == [spam()] and classes() == BEFORE
    ann.move(path, "", "S")
    sort(ann)
    assert classes()["ham"] == 31 and is_known()


@pytest.mark.parametrize("run_between", [True, False])
@pytest.mark.parametrize("flags", ["", "S"])
def test_where_no_rule_files_spam_opening_it_is_no_rescue(ann, run_between, flags):
    paths = [ann.add(TAG + spam(number)) for number in range(6)]
    if run_between:
        spamnb.train(ann.root)
    for path in paths[1:]:
        ann.move(path, "", flags)
    ann.move(paths[0], ".Junk", "S")
    assert spamnb.train(ann.root).classes == {"ham": 30, "spam": 30 + run_between}
    assert not is_known(1)


def test_dragging_a_rescue_back_undoes_it(ann):
    ann.add(spam())
    sort(ann)
    for folder, ham in (("", 31), (".Junk", 30)):
        ann.move(ann.find(spam()), folder, "S")
        sort(ann)
        assert classes() == {"ham": ham, "spam": 30}
    assert not is_known()


@pytest.mark.parametrize("has_hook", [True, False])
def test_a_rescue_into_the_folder_of_a_class_teaches_that_class(ann, home, has_hook):
    settings = '[accounts.a]\npath = "~/Maildir"\nclasses = { receipts = "Receipts" }'
    write(home / ".config/spamnb/config.toml", settings)
    ann.add(spam())
    sort()
    ann.move(ann.find(spam()), ".Receipts")
    if has_hook:
        run("moved", "Receipts", stdin=spam())
        assert classes()["receipts"] == 1
    sort()
    assert classes() == BEFORE | {"receipts": 1}


def test_a_rescue_by_copy_that_lies_unread_stays(ann):
    ann.add(spam())
    sort(ann)
    later(path := ann.add(spam()))
    sort(ann)
    assert ann.mails("") == [spam()] and classes() == BEFORE
    ann.move(path, "", "S")
    sort(ann)
    assert classes()["ham"] == 31


@pytest.mark.parametrize("flags", [None, ""])
def test_a_second_delivery_is_judged_and_is_no_rescue(ann, flags):
    ann.add(spam())
    sort(ann)
    ann.add(spam(delivery="b"), flags=flags)
    sort(ann)
    assert ann.mails("") == [] and classes() == BEFORE


@pytest.mark.parametrize("delivery", ["a", "b"])
def test_a_second_copy_is_judged_when_the_first_is_in_the_trash(ann, delivery):
    ann.add(spam())
    sort(ann)
    ann.move(ann.find(spam()), ".Trash", "S")
    sort(ann)
    ann.add(spam(delivery=delivery))
    sort(ann)
    assert ann.mails("") == [] and classes() == BEFORE


def test_marking_a_mail_in_junk_as_not_junk_unlearns_it(ann):
    write(ann.root / ".Junk/dovecot-keywords", "0 $NotJunk\n")
    path = ann.find(about("spam", 0))
    for flags, learned in (("Sa", 29), ("S", 30)):
        path = ann.move(path, ".Junk", flags)
        sort(ann)
        assert classes()["spam"] == learned


def test_a_mail_programs_routine_mark_does_not_keep_junked_mail_from_teaching(ann):
    for folder in ("", ".Junk"):
        write(ann.root / folder / "dovecot-keywords", "0 $NotJunk\n")
    path = ann.add(spam(), flags="a")
    sort(ann)
    ann.move(path, ".Junk", "a")
    sort(ann)
    assert classes()["spam"] == 31


def test_rescues_from_the_unsure_folder_are_on_record(ann, home):
    settings = 'threshold = 1\n[accounts.a]\npath = "~/Maildir"\nunsure = "Maybe"'
    write(home / ".config/spamnb/config.toml", settings)
    for number in range(3):
        ann.add(spam(number))
    sort()
    for number in range(3):
        ann.move(ann.find(spam(number)), "")
    sort()
    assert json.loads(run("status", "--format", "json", status=1).stdout)["record"]["rescued"] == 3


def test_a_forwarded_mail_is_not_answered(ann):
    path = ann.add(spam(), flags="PS")
    sort(ann)
    ann.move(path, ".Trash", "PS")
    sort(ann)
    assert classes() == BEFORE and not is_known()


def test_why_tells_the_senders_reputation_its_cause_and_what_would_change_it(ann):
    proven = b"Authentication-Results: mx; dmarc=pass\n"
    issues = [proven + about("ham", n).replace(b"ann@", b"news@") for n in range(500, 503)]
    ann.add(issues[0])
    sort(ann)
    assert "a stranger" in output("why", "news@")
    ann.move(ann.find(issues[0]), ".Junk")
    ann.add(issues[1])
    sort(ann)
    text = " ".join(output("why", "news@").split())
    assert f"junked the sender's last mail ({time.strftime('%Y-%m-%d')})" in text
    assert "Rescue or answer" in text and ann.mails("") == []
    assert classes() == {"ham": 30, "spam": 31}
    ann.move(ann.find(issues[1]), "")
    ann.add(issues[2])
    sort(ann)
    reputation = json.loads(output("why", "news@", "--format", "json"))["reputation"]
    assert (reputation["kind"], reputation["check"]) == ("known", "proven")
    assert ann.mails("") == sorted(issues[1:])
