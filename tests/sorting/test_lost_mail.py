"""Someone misses a mail: `why`, `review --all`, `--undo --days`, the unsure folder, and rescues."""

import json
import time

import pytest
from dovecot import PASSWORD
from helpers import HAM, SPAM, about, classes, failure, mail, output, run, write
from maildirs import DAY, sort

import spamnb

pytest_plugins = ["imap_fixtures"]
CONFIG = ".config/spamnb/config.toml"


def from_shop(number):
    return about("spam", number).replace(b"x%d@example.com" % number, b"orders@shop.example")


def as_json(*arguments, **options):
    return json.loads(run(*arguments, "--format", "json", **options).stdout)


def test_a_rescue_saves_the_senders_next_mail_and_reading_in_junk_teaches_nothing(ann):
    ann.add(from_shop(1001))
    sort(ann)
    path = ann.move(ann.find(from_shop(1001)), ".Junk", "S")
    sort(ann)
    assert classes() == {"ham": 30, "spam": 30}
    path = ann.move(path, "", "S")
    ann.add(from_shop(1002))
    sort(ann)
    assert ann.mails("") == sorted([from_shop(1001), from_shop(1002)])
    ann.move(path, ".Junk")
    ann.add(from_shop(1003))
    sort(ann)
    assert from_shop(1003) in ann.mails(".Junk")


def test_a_sender_whose_mail_was_read_on_two_days_and_deleted_is_known(ann):
    for days in (3, 5):
        assert spamnb.Classifier().classify(from_shop(1000)).verdict == "spam"
        undated = from_shop(1000 + days).replace(b"Date:", b"X-Date:")
        ann.add(undated, ".Trash", "S", days_old=days)
        sort(ann)
    assert spamnb.Classifier().classify(from_shop(1000)).verdict == "unsure"


def test_status_shows_the_record_and_several_rescues_need_the_user(ann, capsys):
    lost = [about("spam", 1000 + number) for number in range(4)]
    for raw in (*lost, HAM):
        ann.add(raw)
    sort(ann)
    for raw in lost[:2]:
        ann.move(ann.find(raw), "")
    ann.move(ann.find(HAM), ".Junk")
    sort(ann)
    assert as_json("status")["record"] == {"days": 30, "moved": 4, "rescued": 2, "missed": 1}
    assert "too few new senders" in output("status") and capsys.readouterr().err == ""
    ann.move(ann.find(lost[2]), ".Archive")
    sort(ann)
    assert "rescued 3" in capsys.readouterr().err
    assert "many_rescues" in [p["code"] for p in as_json("status", status=1)["problems"]]


def test_why_tells_what_was_done_and_explains_the_newest(ann):
    ann.add(from_shop(1001), days_old=2)
    sort(ann)
    ann.add(from_shop(1002))
    sort(ann)
    ann.move(ann.find(from_shop(1001)), ".Archive")
    sort(ann)
    found = as_json("why", "SHOP.example")
    assert [match["folder"] for match in found["matches"]] == ["Junk", "Archive"]
    assert (found["folder"], found["label"]) == ("Junk", "spam") and found["reasons"]
    assert "moved it to Junk" in found["done"][0]["what"] and found["done"][0]["time"]
    text = output("why", "<1001@example.com>", ann)
    assert all(part in text for part in ("orders@shop.example", "you rescued it", "verdict:"))
    assert "moved it to Junk" in output("why", "shop.example", "--format", "html")
    assert output("why", "<1002@", "--format", "label") == "spam\n"
    assert "no mail" in failure("why", "<7@example.com>")
    assert "learned as spam" in output("why", "x7@", "--days", 100)


def test_review_all_lists_every_move_with_its_words(ann):
    for number in range(12):
        ann.add(about("spam", 1000 + number))
    sort(ann)
    ann.move(ann.find(SPAM), ".Archive")
    sort(ann)
    lists = as_json("review", "--all")
    assert (len(lists["junk"]), [one["folder"] for one in lists["inbox"]]) == (11, ["Archive"])
    assert all(one["words"] and one["spam_probability"] > 0.9 for one in lists["junk"])
    assert output("review", "--all").count("% spam: ") == 12


def test_undo_reaches_back_so_many_days(ann):
    for days in (9, 4, 1):
        ann.add(about("spam", 1000 + days), days_old=days)
        sort(ann, at=time.time() - days * DAY + 60)
    run("sort", "--undo", "--days", 5)
    sort(ann)
    assert ann.mails("") == sorted([about("spam", 1001), about("spam", 1004)])
    assert "--undo" in failure("sort", ann, "--days", 5, status=2)


def test_a_dry_run_gives_each_moves_probability_and_words(ann):
    ann.add(SPAM)
    words = ", ".join(spamnb.Classifier().classify(SPAM).weightiest_words(5))
    assert f"% spam: {words}" in output("sort", ann, "--dry-run")


@pytest.mark.parametrize(("target", "learned"), [("", (31, 30)), (".Junk", (30, 31))])
def test_the_unsure_folder_teaches_nothing_until_a_mail_leaves_it(ann, home, target, learned):
    write(home / CONFIG, 'threshold = 1\n[accounts.a]\npath = "~/Maildir"\nunsure = "Maybe"')
    doubtful = mail("casino jackpot bonus", "prize").replace(b"ann@", b"x@")
    for raw in (doubtful, HAM, known := doubtful.replace(b"x@", b"ann@")):
        ann.add(raw)
    sort()
    assert (ann.mails(".Maybe"), ann.mails("")) == ([doubtful], sorted([HAM, known]))
    path = ann.move(ann.find(doubtful), ".Maybe", "S")
    sort()
    assert classes() == {"ham": 30, "spam": 30}
    ann.move(path, target)
    sort()
    assert tuple(classes().values()) == learned and doubtful in ann.mails(target)


def test_all_of_it_works_over_imap(user, home):
    for number in range(30):
        user.add("Archive", about("ham", number), ["\\Seen"], days_old=50)
        user.add("Junk", about("spam", number), ["\\Seen"], days_old=50)
    user.add("INBOX", SPAM)
    user.add("INBOX", doubtful := mail("casino jackpot", "x").replace(b"ann@", b"x@"))
    login = f'url = "{user.url}"\npassword_command = "echo {PASSWORD}"'
    write(home / CONFIG, f'threshold = 0.98\n[accounts.a]\n{login}\nunsure = "Maybe"')
    run("sort")
    assert user.mails("Maybe") == [(doubtful, [])]
    assert as_json("why", "x1000@")["folder"] == "Junk"
    assert [one["folder"] for one in as_json("review", "--all")["junk"]] == ["Maybe", "Junk"]
    run("sort", "--undo", "--days", 1)
    assert user.mails("INBOX") == sorted([(SPAM, []), (doubtful, [])])


@pytest.mark.parametrize(("command", "status"), [("status", 1), ("review", 1), ("sort --undo", 1)])
def test_a_bare_command_says_that_it_leaves_out_an_imap_account(user, model_path, command, status):
    user.add("Archive", HAM)
    run("sort", user.url, "--password-command", f"echo {PASSWORD}")
    done = run(*command.split(), status=status)
    assert f"spamnb setup {user.url}" in (done.stdout + done.stderr).decode()
    assert PASSWORD.encode() not in model_path.read_bytes()


def test_a_forwarded_spam_is_learned_and_the_note_around_it_is_not(model):
    parts = b"--b\n\nIs this spam?\n--b\nContent-Type: message/rfc822\n\n%b\n--b--\n" % SPAM
    forward = mail("", "Fwd", "Content-Type: multipart/mixed; boundary=b\n") + parts
    run("train", "--spam", "-", "--attached", stdin=forward)
    assert spamnb.forget([forward]).forgotten == 0 and spamnb.forget([SPAM]).forgotten == 1
    assert "no mail attached" in failure("train", "--ham", "-", "--attached", stdin=HAM)


def is_known(number):
    return spamnb.Classifier().classify(from_shop(number)).is_vouched


def test_deleting_a_spam_from_junk_does_not_rescue_its_copy_in_a_list(ann):
    ann.add(from_shop(1001))
    ann.add(b"X-Spamnb: spam; x\n" + from_shop(1001), ".Lists")
    sort(ann)
    next(ann.root.glob(".Junk/new/*")).unlink()
    sort(ann)
    assert classes() == {"ham": 30, "spam": 30} and not is_known(1002)


def test_a_copy_out_of_junk_is_a_rescue_and_is_not_undone_twice(ann):
    ann.add(from_shop(1001))
    sort(ann)
    ann.add(from_shop(1001), flags="")
    sort(ann, "--undo")
    assert ann.mails("") == [from_shop(1001)] and is_known(1002)


@pytest.mark.parametrize("route", [[""], [".Trash", ""]])
def test_a_rescue_of_a_delivered_verdict_saves_a_mail_that_came_meanwhile(ann, route):
    path = ann.add(b"X-Spamnb: spam; x\n" + from_shop(1001), ".Junk")
    for folder in route:
        sort(ann)
        path = ann.move(path, folder)
    ann.add(from_shop(1002))
    sort(ann)
    assert from_shop(1002) in ann.mails("")


def test_a_fresh_start_keeps_a_rescue(ann):
    path = ann.add(from_shop(1001), ".Junk")
    sort(ann)
    ann.move(path, "")
    sort(ann)
    run("train", ann, "--fresh")
    sort(ann)
    assert ann.mails("") == [from_shop(1001)] and is_known(1002)


def test_a_blocked_senders_mail_teaches_nothing_though_train_sees_it_first(ann, home):
    write(home / CONFIG, 'block = ["@loud.example"]')
    ann.add(HAM.replace(b"ann@example.com", b"y@loud.example"), flags="S")
    run("train", ann)
    sort(ann)
    assert classes() == {"ham": 30, "spam": 30} and ann.mails("") == []


def test_spam_is_not_moved_into_a_junk_folder_that_lies_in_the_trash(ann):
    (ann.root / ".Junk").rename(ann.root / ".Trash.Junk")
    ann.add(SPAM)
    sort(ann)
    assert ann.mails(".Junk") == [SPAM]


def test_over_imap_an_unread_rescue_of_a_delivered_verdict_stays(user):
    login = user.url, "--password-command", f"echo {PASSWORD}"
    for number in range(30):
        user.add("Archive", about("ham", number), ["\\Seen"], days_old=50)
        user.add("Junk", about("spam", number), ["\\Seen"], days_old=50)
    user.add("Junk", b"X-Spamnb: spam; x\n" + SPAM)
    sort(*login)
    user.add("INBOX", rescued := b"X-Spamnb: spam; x\n" + from_shop(1001))
    sort(*login)
    assert user.mails("INBOX") == [(rescued, [])] and is_known(1002)
