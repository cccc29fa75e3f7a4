"""`status` and `review`, for those who use `sort` and those who deliver through `filter`."""

import json
import os
import time
from email.utils import formatdate

import pytest
from dovecot import PASSWORD, Dovecot
from helpers import SPAM, about, failure, mail, make_maildir, output, run, write
from maildirs import sort

import spamnb
from spamnb.cli.main import cli
from spamnb.mailboxes.local.account import LocalAccount

DAY = 86_400
CONFIG = ".config/spamnb/config.toml"


def put(path, raw, days_old=0):
    os.utime(write(path, raw), (time.time() - days_old * DAY,) * 2)


def fill(maildir, ham=40, spam=40):
    make_maildir(maildir)
    for number in range(ham):
        put(maildir / f"cur/h{number}:2,S", about("ham", number), 30)
    for number in range(spam):
        put(maildir / f".Junk/cur/s{number}:2,S", about("spam", number), 30)
    return maildir


@pytest.fixture
def maildir(home):
    """Not ~/Maildir, so that only the model can tell where it is."""
    spamnb.train(fill(home / "mail"))
    return home / "mail"


def status(*arguments, **options):
    done = run("status", "--format", "json", *arguments, **options)
    return json.loads(done.stdout)


def problems(*arguments, **options):
    return [problem["code"] for problem in status(*arguments, status=1, **options)["problems"]]


def train_days_ago(days, monkeypatch, *arguments):
    then = time.time() - days * DAY
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        spamnb.train(*arguments)


def test_a_working_filter_is_described_and_nothing_is_written(maildir, model_path):
    before = model_path.read_bytes()
    facts = status()
    assert facts["ok"] and facts["classes"] == {"ham": 40, "spam": 40}
    assert facts["ham_lost"] < 0.05 and facts["spam_caught"] > 0.5 and facts["last_learned"]
    (account,) = facts["accounts"]
    folders = [(folder["name"], folder["role"], folder["mails"]) for folder in account["folders"]]
    assert folders == [("INBOX", "inbox", 40), ("Junk", "junk", 40)]
    text = output("status", maildir)
    assert "40 ham, 40 spam" in text and text.endswith("Nothing needs you.\n")
    assert model_path.read_bytes() == before


def test_what_sort_moved_and_what_filter_delivered_is_counted(maildir):
    put(maildir / "new/a", SPAM)
    run("sort", maildir)
    put(maildir / "new/b", run("filter", stdin=about("ham", 77)).stdout)
    (account,) = status()["accounts"]
    assert (account["moved"], account["delivered"]) == ({"Junk": 1}, {"ham": 1})
    assert "1 to Junk in the last 7 days" in output("status")


def test_a_move_that_keeps_failing(maildir, monkeypatch):
    def refuse(*_):
        raise spamnb.SpamnbError("the disk is full")

    put(maildir / "new/a", SPAM, days_old=3)
    then = time.time() - 2 * DAY
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: then)
        patch.setattr(LocalAccount, "move", refuse)
        assert cli.main(["sort", str(maildir)], standalone_mode=False) == 1
    assert problems() == ["moves_failing"]
    run("sort", maildir)
    assert (maildir / ".Junk/new/a").exists() and status()["ok"]


def test_over_imap_and_with_a_wrong_password(monkeypatch):
    with Dovecot() as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        fill(server.maildir("ann"))
        put(server.maildir("ann") / ".Junk/new/lost", about("ham", 77))
        server.hand_over(server.maildir("ann"))
        login = server.url("ann"), "--password-command", f"echo {PASSWORD}"
        run("train", *login)
        (account,) = status(*login)["accounts"]
        assert {"INBOX": 40, "Junk": 41}.items() <= {
            folder["name"]: folder["mails"] for folder in account["folders"]
        }.items()
        assert len(reviewed(*login)["junk"]) == 1
        assert problems(*login[:2], "echo wrong") == ["unreachable_account"]

        assert problems() == ["account_left_out"]
        assert f"spamnb setup {login[0]}" in failure("why", "example")
        assert status(*login[1:])["ok"] and "lies in Junk" in output("why", "example", *login[1:])


def test_a_model_without_any_account_needs_nothing(model):
    assert status()["accounts"] == []
    assert "name one" in failure("review")


def test_a_missing_or_damaged_model(home, model_path):
    fill(home / "Maildir")
    assert problems() == ["no_model"]
    assert f"spamnb train {home}/Maildir" in run("status", status=1).stdout.decode()
    assert not model_path.parent.exists()
    write(model_path, "not a model")
    assert problems() == ["bad_model"]


@pytest.mark.parametrize("label", ["ham", "spam"])
def test_too_little_of_a_class(home, label):
    spamnb.train(fill(home / "mail", **{label: 3}))
    assert problems() == [f"too_little_{label}"]


def test_an_account_without_junk_and_one_that_is_missing(home, maildir):
    (maildir / ".Junk").rename(maildir / ".Stuff")
    write(home / CONFIG, '[accounts.a]\npath = "~/mail"\n[accounts.b]\npath = "~/gone"\n')
    assert problems() == ["no_junk_folder", "unreachable_account"]


def test_weeks_without_training_end_with_a_run_that_finds_nothing_new(home, monkeypatch):
    train_days_ago(25, monkeypatch, fill(home / "mail"))
    assert problems() == ["no_training"]
    spamnb.train(home / "mail")
    facts = status()
    assert facts["last_learned"] < facts["last_run"]


def test_one_account_of_two_is_no_longer_trained(home, monkeypatch):
    train_days_ago(25, monkeypatch, fill(home / "old"))
    spamnb.train(fill(home / "new"))
    (problem,) = status(status=1)["problems"]
    assert f"{home}/old for 25 days" in problem["text"]


def test_a_model_that_only_the_shell_finds(home):
    spamnb.train(fill(home / "mail"), model="mine")
    shell = os.environ | {"SPAMNB_MODEL": "mine"}
    assert problems(env=shell) == ["model_not_found_by_deliveries"]
    assert status("--model", "mine")["ok"]
    write(home / CONFIG, 'model = "~/mine"')
    assert status(env=shell)["ok"]


def test_a_model_under_xdg_data_home_is_found_without_it(home):
    shell = os.environ | {"XDG_DATA_HOME": str(home / "data")}
    run("train", fill(home / "mail"), env=shell)
    assert status(env=shell)["ok"] and status()["ok"]


def test_a_threshold_of_ones_own_is_shown_beside_the_estimates(maildir, home):
    write(home / CONFIG, "threshold = 0.9999")
    assert "the config file sets 0.9999" in output("status")


def told_on_days(days, monkeypatch, capsys, *command):
    """The days on which a cron line would send mail."""
    start, told = time.time(), []
    for day in days:
        monkeypatch.setattr(time, "time", lambda day=day: start + day * DAY)
        cli.main([*map(str, command), "--jobs", "1"], standalone_mode=False)
        if "little will be caught" in capsys.readouterr().err:
            told.append(day)
    return told


@pytest.mark.parametrize("command", ["sort", "train"])
def test_cron_hears_weekly_of_a_model_that_catches_nothing(home, command, monkeypatch, capsys):
    maildir = fill(home / "mail")
    for number in range(40):
        put(maildir / f".Archive/cur/s{number}:2,S", about("spam", 100 + number), 30)
    assert told_on_days([0, 1, 8, 9, 16], monkeypatch, capsys, command, maildir) == [8, 16]
    assert problems() == ["poor_catch"]


@pytest.mark.parametrize("command", ["sort", "train"])
def test_cron_hears_at_once_of_an_empty_junk_folder(home, command, monkeypatch, capsys):
    maildir = fill(home / "mail", spam=0)
    assert told_on_days([0, 1, 8], monkeypatch, capsys, command, maildir) == [0, 8]


def test_a_filter_that_misses_what_it_expects_to_catch_says_so_once(maildir, home, capsys):
    write(home / CONFIG, "threshold = 1")
    for number in range(20):
        put(maildir / f"new/m{number}", about("spam", 100 + number))
    sort(maildir)
    for path in [*maildir.glob("new/m*")]:
        path.rename(maildir / f".Junk/cur/{path.name}:2,S")
    sort(maildir)
    sort(maildir, at=time.time() + DAY)
    assert capsys.readouterr().err.count("missed 20 of your last 20 spam, though it expects") == 1
    assert problems() == ["spam_missed"]
    assert "so it has caught 0% of the spam" in run("status", status=1).stdout.decode()


def test_cron_hears_at_once_of_a_catch_that_has_collapsed(maildir, capsys):
    for number in range(25):
        put(maildir / f"new/c{number}", about("spam", 100 + number))
    sort(maildir)
    assert status()["ok"] and not capsys.readouterr().err
    for number in range(30):
        put(maildir / f"cur/wrong{number}:2,FS", about("spam", 200 + number), 30)
    sort(maildir)
    assert "has been catching 100% of your spam, but now expects" in capsys.readouterr().err
    assert "catch_collapsed" in problems()


def test_a_sort_that_could_judge_nothing_yet_has_left_a_sign(home):
    sort(fill(home / "mail", spam=0))
    text = run("status", status=1).stdout.decode()
    assert "`sort` has run" in text and "no sign" not in text and "learned no spam" in text


def test_a_sorted_account_that_the_config_file_lacks_is_looked_at_too(home, maildir):
    sort(maildir)
    write(home / CONFIG, f'[accounts.a]\npath = "{fill(home / "other")}"\n')
    assert [account["name"] for account in status()["accounts"]] == ["a", str(maildir)]


def reviewed(*arguments):
    lists = json.loads(output("review", "--format", "json", *arguments))
    return {name: [os.path.basename(m["source"]) for m in mails] for name, mails in lists.items()}


def test_review_is_silent_when_all_lies_where_it_belongs(maildir):
    put(maildir / "new/a", about("ham", 77))
    put(maildir / ".Junk/new/b", SPAM)
    assert output("review") == output("review", "--format", "json") == ""


def test_review_lists_recent_mail_that_seems_misplaced(maildir):
    put(maildir / "new/missed", SPAM)
    put(maildir / "cur/flagged:2,FS", about("spam", 77))
    put(maildir / ".Junk/new/lost", about("ham", 77))
    put(maildir / ".Junk/new/older", about("ham", 78), days_old=10)
    put(maildir / ".Junk/cur/junked:2,S", b"X-Spamnb: ham\n" + about("ham", 79))
    assert reviewed() == {"junk": ["lost"], "inbox": ["missed"]}
    assert sorted(reviewed(maildir, "--days", "11")["junk"]) == ["lost", "older"]


def test_review_leaves_out_blatant_spam_under_a_high_cut_and_blocked_senders(maildir, home):
    write(home / CONFIG, 'threshold = 1\nblock = ["@loud.example"]')
    put(maildir / ".Junk/new/blatant", SPAM)
    put(maildir / ".Junk/new/blocked", b"From: a@loud.example\n\ngarden compost tomato")
    assert output("review") == ""


@pytest.mark.parametrize(
    "subject",
    [
        "=?windows-1252?Q?Caf=E9_open??=",
        "=?windows-1252?Q?Caf=E9_open?",
        "=?utf-8?Q?=3D=3Fwindows-1252=3FQ=3FCaf=3DE9=5Fopen=3D3F=3F=3D?=",
    ],
)
def test_review_shows_the_probability_and_a_badly_encoded_subject(maildir, subject):
    put(maildir / ".Junk/new/lost", mail("garden compost tomato", subject))
    _, _, shown_subject, grounds, *_ = map(str.strip, output("review").splitlines())
    assert shown_subject == "Café open?" and "% spam: " in grounds


def test_review_takes_no_old_mail_for_new_because_it_was_just_synced(maildir):
    put(maildir / "new/old,U=1", SPAM)
    today = f"Received: by example.com; {formatdate()}\n".encode()
    put(maildir / "new/new,U=2", today + about("spam", 77))
    assert reviewed()["inbox"] == ["new,U=2"]


def test_a_mail_that_was_learned_from_junk_does_not_vouch_for_itself(maildir):
    words = " ".join(f"w{number}x" for number in range(300))
    raw = mail(words + " garden compost tomato")
    put(maildir / ".Junk/cur/lost:2,S", raw)
    spamnb.train(maildir)
    assert spamnb.Classifier().classify(raw).label == "spam"
    assert reviewed()["junk"] == ["lost:2,S"]


def test_review_leaves_out_what_the_user_rescued(maildir):
    put(maildir / "new/a", SPAM)
    run("sort", maildir)
    (maildir / ".Junk/new/a").rename(maildir / "cur/a:2,S")
    assert output("review") == ""
    spamnb.train(maildir)
    assert output("review") == ""


def test_review_is_short_and_its_text_stays_text(maildir):
    sender = b"From: " + b"Your bank " * 30 + b"<a@example.com>\n"
    subject = "Subject: =?utf-8?q?=1B[2J=0A.=0AFrom_x=E2=80=AE?=" + "!" * 200 + "\n"
    for number in range(15):
        body = about("spam", 100 + number).partition(b"\n\n")[2]
        put(maildir / f"new/{number}", sender + subject.encode() + b"\n" + body)
    lines = output("review").splitlines()
    assert all(line.isprintable() and len(line) <= 80 for line in lines)
    assert sum("<a@example.com>" in line for line in lines) == 10
    assert sum(r"\x1b[2J . From x\u202e!" in line for line in lines) == 10
    assert output("review", "--format", "json").strip().isprintable()


@pytest.mark.parametrize("command", ["status", "review", "train", "evaluate", "sort"])
def test_a_password_in_a_url_is_never_repeated(model, command):
    done = run(command, "imaps://ann:s3cret@127.0.0.1:1", status=1)
    assert b"take the password out" in done.stderr and b"s3cret" not in done.stdout + done.stderr
