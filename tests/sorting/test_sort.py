"""`spamnb sort`, over IMAP and on the Maildir of a running Dovecot, whose client is the user."""

import signal
import subprocess
import time
from email.utils import formatdate

import pytest
from dovecot import PASSWORD, Dovecot
from helpers import (
    HAM,
    SPAM,
    SPAMNB,
    about,
    code_blocks,
    failure,
    mail,
    make_maildir,
    mbox,
    program,
    write,
)
from imap_helpers import PASSWORD_COMMAND, Relay, User, cut_at, mbsync_mirror

from spamnb.cli.main import cli
from spamnb.mail.canonical import canonical
from spamnb.mailboxes.imap import connection
from spamnb.mailboxes.imap import content as imap_content
from spamnb.sorting import mover
from spamnb.store.file import ModelFile

pytest_plugins = ["imap_fixtures"]
SEEN = ["\\Seen"]
SPAM_2, SPAM_3 = about("spam", 1001), about("spam", 1002)
ON_EACH_SERVER = pytest.mark.parametrize("dovecot", ["full", "no-move", "plain"], indirect=True)


def sort(*arguments, status=0):
    command = ["sort", *map(str, arguments), "--jobs", "1"]
    if any(str(argument).startswith("imap") for argument in arguments):
        command += ["--password-command", PASSWORD_COMMAND]
    assert cli.main(command, standalone_mode=False) == status


def with_history(user, spam=30, ham=30):
    for number in range(ham):
        user.add("Archive", about("ham", number), SEEN, days_old=50)
    for number in range(spam):
        user.add("Junk", about("spam", number), SEEN, days_old=50)
    return user


@pytest.fixture
def ann(user):
    return with_history(user)


@pytest.fixture(params=["imap", "maildir"])
def account(request, user):
    return user.url if request.param == "imap" else user.server.maildir(user.name)


def inbox(user):
    return sorted(raw for raw, flags in user.mails("INBOX") if "\\Deleted" not in flags)


def junked(user):
    """What has come to junk since `with_history`."""
    history = [about("spam", number) for number in range(30)]
    return [
        raw for raw, flags in user.mails("Junk") if raw not in history and flags != ["\\Deleted"]
    ]


@pytest.fixture
def learned(model_path):
    def label(raw):
        entry = ModelFile(str(model_path)).ledger().entries.get(canonical(raw).identity())
        return entry and entry.label

    return label


def received(raw, days_old=0):
    return (
        f"Received: by example.com; {formatdate(time.time() - days_old * 86400)}\n".encode() + raw
    )


def test_spam_moves_unaltered_in_silence_and_is_not_learned(
    ann, account, learned, model_path, capfd
):
    unsure = mail("zebra quartz", "xylophone")
    for raw in (HAM, SPAM, unsure):
        ann.add("INBOX", raw, ["Label"])
    sort(account)
    sort(account)
    model = model_path.read_bytes()
    sort(account)
    assert model_path.read_bytes() == model
    assert ann.mails("INBOX") == sorted([(HAM, ["Label"]), (unsure, ["Label"])])
    assert (SPAM, ["Label"]) in ann.mails("Junk")
    assert [learned(raw) for raw in (HAM, SPAM, unsure)] == [None] * 3
    assert capfd.readouterr() == ("", "")
    assert PASSWORD.encode() not in model and "Error" not in ann.server.log()


def test_the_first_run_sorts_only_recent_unread_mail_and_later_ones_all_new(ann, account):
    spams = [received(about("spam", 2000 + number), days_old=1) for number in range(7)]
    newly_synced = received(SPAM, days_old=400)
    ann.add("INBOX", newly_synced)
    ann.add("INBOX", spams[0], days_old=30)
    ann.add("INBOX", spams[1], SEEN)
    ann.add("INBOX", spams[2], ["\\Flagged"])
    ann.add("INBOX", spams[3], days_old=3)
    sort(account)
    assert junked(ann) == [spams[3]]
    ann.add("INBOX", spams[4], SEEN)
    ann.add("INBOX", spams[5], ["\\Answered"])
    ann.add("INBOX", spams[6], ["$NotJunk"])
    sort(account)
    assert junked(ann) == sorted(spams[3:5])


def test_read_spam_that_we_move_is_learned_as_nothing(ann, account, learned):
    sort(account)
    ann.add("INBOX", SPAM, SEEN)
    sort(account)
    sort(account)
    assert junked(ann) == [SPAM] and learned(SPAM) is None


@ON_EACH_SERVER
@pytest.mark.parametrize("folder", ["INBOX", "Archive"])
def test_a_rescue_stays_and_is_a_correction(ann, folder, learned):
    ann.add("INBOX", SPAM)
    sort(ann.url)
    ann.move(SPAM, "Junk", folder)
    sort(ann.url)
    assert junked(ann) == [] and learned(SPAM) == "ham"


def test_junking_a_mail_teaches_and_takes_its_untouched_twins_along(ann, account, learned):
    offers = [
        mail("timeshare villa resort", f"Villa {number}").replace(b"ann@", b"v%d@" % number)
        for number in range(12)
    ]
    twin, read, old, *missed = offers
    ann.add("INBOX", old, days_old=4)
    for raw in (twin, read, *missed):
        ann.add("INBOX", raw)
    sort(account)
    assert inbox(ann) == sorted(offers)
    ann.flag(read, "INBOX", "\\Seen")
    for raw in missed:
        ann.move(raw, "INBOX", "Junk")
    sort(account)
    assert (learned(missed[0]), learned(twin)) == ("spam", None)
    assert inbox(ann) == sorted([read, old]) and twin in junked(ann)
    sort(account, "--undo")
    ann.move(old, "INBOX", "Junk")
    sort(account)
    assert inbox(ann) == sorted([read, twin])


def test_a_dry_run_shows_the_moves_and_changes_nothing(ann, account, home, model_path, capsys):
    ann.add("INBOX", hostile := SPAM.replace(b"Subject: ", b"Subject: \x1b[2J"))
    sort(account, "--dry-run")
    shown = capsys.readouterr().out
    assert "Would move 1 to Junk" in shown and "x1000@example" in shown and "\x1b" not in shown
    assert inbox(ann) == [hostile] and list(home.iterdir()) == []
    sort(account)
    ann.add("INBOX", SPAM_2)
    model = model_path.read_bytes()
    sort(account, "--dry-run")
    assert model_path.read_bytes() == model and inbox(ann) == [SPAM_2]


def test_undo_takes_back_the_last_moves_for_good_and_teaches_nothing(ann, account, learned):
    ann.add("INBOX", SPAM)
    sort(account)
    ann.add("INBOX", SPAM_2)
    ann.add("INBOX", SPAM_3)
    sort(account)
    sort(account)
    ann.move(SPAM_3, "Junk", "Trash")
    ann.renumber("Junk")
    sort(account, "--undo", "--dry-run")
    assert inbox(ann) == []
    for arguments in (["--undo"], [], ["--undo"], []):
        sort(account, *arguments)
        assert ann.mails("INBOX") == [(SPAM_2, [])] and junked(ann) == [SPAM]
    assert learned(SPAM_2) is None


def test_a_missing_junk_folder_is_made_and_mail_waits_until_it_can_be_judged(user, account, capsys):
    user.client.select_folder("INBOX")
    sort(account)
    with_history(user, spam=0).add("INBOX", SPAM)
    sort(account)
    assert "Junk" in [name for *_, name in user.client.list_sub_folders()]
    (told_once,) = capsys.readouterr().err.splitlines()
    assert "move spam to the junk folder" in told_once
    user.add("Junk", mail("timeshare villa"), SEEN)
    sort(account)
    assert inbox(user) == [SPAM]
    with_history(user, ham=0)
    sort(account)
    assert inbox(user) == []


def test_the_config_names_accounts_and_class_folders_and_one_failure_stops_no_other(
    ann, home, learned, capsys
):
    bob = User(ann.server)
    for number in range(30):
        ann.add("Job", about("work", number), SEEN)
    for raw in (SPAM, work := about("work", 1000)):
        ann.add("INBOX", raw)
    bob.add("INBOX", SPAM)
    login = f'password_command = "{PASSWORD_COMMAND}"'
    config = f"""
        [accounts.gone]
        path = "~/typo"
        [accounts.ann]
        url = "{ann.url}"
        {login}
        classes = {{ work = "Job" }}
        [accounts.bob]
        url = "{bob.url}"
        {login}
        junk = "Rubbish"
    """
    write(home / ".config/spamnb/config.toml", config)
    sort(status=1)
    assert "typo" in capsys.readouterr().err
    sort("ann", "bob")
    assert (work, []) in ann.mails("Job") and junked(ann) == [SPAM]
    assert bob.mails("Rubbish") == [(SPAM, [])]
    assert learned(work) is learned(SPAM) is None
    bob.client.logout()


def test_read_mail_is_judged_before_it_is_learned_as_ham(ann, home, learned):
    for number in range(30):
        ann.add("Job", about("work", number), SEEN)
    login = f'url = "{ann.url}"\npassword_command = "{PASSWORD_COMMAND}"'
    write(home / ".config/spamnb/config.toml", f'[accounts.a]\n{login}\nclasses.work = "Job"')
    sort()
    ann.add("INBOX", work := about("work", 1000), SEEN)
    ann.add("INBOX", HAM, SEEN)
    sort()
    assert inbox(ann) == [HAM] and learned(work) is None
    sort()
    assert (learned(work), learned(HAM)) == (None, "ham")


def test_spam_that_came_to_two_accounts_leaves_both(ann):
    bob = User(ann.server)
    for user in (ann, bob):
        user.add("INBOX", SPAM)
    sort(ann.url)
    sort(bob.url)
    assert junked(ann) == junked(bob) == [SPAM]
    sort(ann.url)
    ann.move(SPAM, "Junk", "INBOX")
    sort(ann.url)
    assert inbox(ann) == [SPAM]


def test_a_rescue_holds_when_the_account_is_given_in_a_new_way(ann):
    ann.add("INBOX", SPAM)
    sort(ann.url)
    ann.move(SPAM, "Junk", "INBOX")
    sort(ann.url)
    sort(ann.server.maildir(ann.name))
    assert inbox(ann) == [SPAM]


def test_spam_that_is_delivered_again_is_moved_again(ann, account):
    copies = [received(SPAM, days_old) for days_old in (0.2, 0.1)]
    for raw in copies:
        ann.add("INBOX", raw)
        sort(account)
    assert junked(ann) == sorted(copies)


def test_a_mail_program_that_marks_everything_as_not_junk_stops_nothing(ann, account):
    sort(account)
    for raw in (SPAM, *(about("ham", 500 + number) for number in range(5))):
        ann.add("INBOX", raw, ["NonJunk"])
    sort(account)
    assert junked(ann) == [SPAM]


def test_one_account_reached_in_two_ways(ann, learned):
    maildir = ann.server.maildir(ann.name)
    ann.add("INBOX", SPAM)
    sort(ann.url, maildir)
    assert junked(ann) == [SPAM] and learned(SPAM) is None
    ann.move(SPAM, "Junk", "INBOX")
    sort(maildir, ann.url)
    assert inbox(ann) == [SPAM] and learned(SPAM) == "ham"


@ON_EACH_SERVER
def test_a_new_uidvalidity_moves_and_learns_nothing_again(ann, learned, model_path):
    ann.add("INBOX", SPAM)
    ann.add("INBOX", SPAM_2)
    sort(ann.url)
    ann.move(SPAM, "Junk", "INBOX")
    ann.renumber("INBOX")
    ann.renumber("Junk")
    ann.add("INBOX", SPAM_3)
    sort(ann.url)
    assert inbox(ann) == [SPAM] and junked(ann) == sorted([SPAM_2, SPAM_3])
    assert ModelFile(str(model_path)).model().counts.mails == {"ham": 31, "spam": 30}


@ON_EACH_SERVER
@pytest.mark.parametrize("new_mails", [2, 6, 9])
def test_new_mail_is_judged_though_a_restored_server_gives_it_old_uids(ann, home, new_mails):
    ann.add("INBOX", HAM)
    sort(ann.url)
    ann.back_up(home / "backup")
    for number in range(5):
        ann.add("INBOX", about("ham", 2000 + number))
    sort(ann.url)
    ann.restore(home / "backup")
    spams = sorted(about("spam", 2000 + number) for number in range(new_mails))
    for raw in spams:
        ann.add("INBOX", raw)
    sort(ann.url)
    assert (inbox(ann), junked(ann)) == ([HAM], spams)


@pytest.mark.parametrize(
    ("dovecot", "cut"),
    [
        ("full", {"to_server": b"UID MOVE"}),
        ("full", {"to_client": b"COPYUID"}),
        ("no-move", {"to_server": b"UID STORE"}),
        ("no-move", {"to_server": b"UID EXPUNGE"}),
        ("plain", {"to_server": b"UID STORE"}),
    ],
    indirect=["dovecot"],
)
@pytest.mark.parametrize("then_undo", [False, True])
def test_a_run_that_is_cut_off_loses_and_doubles_nothing(ann, cut, then_undo, learned):
    ann.add("INBOX", SPAM)
    ann.add("INBOX", SPAM_2)
    with Relay(ann.server, **{side: cut_at(word) for side, word in cut.items()}) as relay:
        url = relay.url(ann.name)
        sort(url, status=1)
        if then_undo:
            sort(url, "--undo")
        sort(url)
        sort(url)
    both = sorted([SPAM, SPAM_2])
    assert (inbox(ann), junked(ann)) == ((both, []) if then_undo else ([], both))
    assert learned(SPAM) is learned(SPAM_2) is None


@pytest.mark.parametrize("dovecot", ["no-move"], indirect=True)
@pytest.mark.parametrize("command", [b"UID COPY", b"UID STORE", b"UID EXPUNGE"])
def test_an_undo_that_is_cut_off_is_finished_by_the_next_run(ann, command, learned):
    ann.add("INBOX", SPAM)
    with Relay(ann.server) as relay:
        url = relay.url(ann.name)
        sort(url)
        relay.to_server = cut_at(command)
        sort(url, "--undo", status=1)
        sort(url)
    assert ann.mails("INBOX") == [(SPAM, [])] and len(ann.mails("Junk")) == 30
    assert learned(SPAM) is None


def test_a_run_killed_between_a_move_and_its_record_is_settled(ann, account, learned, monkeypatch):
    ann.add("INBOX", SPAM)
    with monkeypatch.context() as patch:
        patch.setattr(mover.Mover, "_record", lambda *_: None)
        sort(account)
    sort(account)
    assert junked(ann) == [SPAM] and learned(SPAM) is None
    ann.move(SPAM, "Junk", "INBOX")
    sort(account)
    assert inbox(ann) == [SPAM] and learned(SPAM) == "ham"


@pytest.mark.parametrize("deed", ["flag", "archive"])
def test_what_the_user_does_during_a_run_stands(ann, account, deed, monkeypatch):
    carry_out = mover.Mover.carry_out

    def after_the_user(*arguments):
        if deed == "flag":
            ann.flag(SPAM, "INBOX", "\\Flagged")
        else:
            ann.move(SPAM, "INBOX", "Archive")
        carry_out(*arguments)

    ann.add("INBOX", SPAM)
    with monkeypatch.context() as patch:
        patch.setattr(mover.Mover, "carry_out", after_the_user)
        sort(account)
    sort(account)
    assert junked(ann) == []


@pytest.mark.parametrize("dovecot", ["no-move"], indirect=True)
def test_overlapping_runs_move_each_mail_once(ann):
    spams = sorted(about("spam", 2000 + number) for number in range(10))
    for raw in spams:
        ann.add("INBOX", raw)
    command = [SPAMNB, "sort", ann.url, "--password-command", PASSWORD_COMMAND]
    runs = [subprocess.Popen(command) for _ in range(3)]
    assert [process.wait(120) for process in runs] == [0] * 3
    assert (inbox(ann), junked(ann)) == ([], spams)


def test_the_documented_cron_line_sorts_in_silence(ann, home):
    config = code_blocks("docs/sorting.md", "toml")[0]
    write(
        home / ".config/spamnb/config.toml", config.replace("imaps://ann@imap.example.com", ann.url)
    )
    write(home / ".config/spamnb/password", f"{PASSWORD}\n")
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/spamnb").symlink_to(SPAMNB)
    ann.add("INBOX", SPAM)
    line = code_blocks("docs/sorting.md", "cron")[0].split(maxsplit=5)[5]
    bare = {"HOME": home, "PATH": "/usr/bin:/bin", "SSL_CERT_FILE": ann.server.certificate}
    done = subprocess.run(line, shell=True, env=bare, capture_output=True)
    assert (done.returncode, done.stdout + done.stderr, junked(ann)) == (0, b"", [SPAM])


def test_odd_mail_stops_nothing(ann, account):
    odd = [b"\n", b"no headers at all\n", b"Subject: \xff\xfe\nContent-Type: multipart/x\n\n--\n"]
    for raw in [*odd, SPAM]:
        ann.add("INBOX", raw)
    sort(account)
    assert (inbox(ann), junked(ann)) == (sorted(odd), [SPAM])


def test_later_runs_fetch_only_what_is_new(ann):
    with Relay(ann.server) as relay:
        sort(relay.url(ann.name))
        relay.sent.clear()
        sort(relay.url(ann.name))
        assert b"FETCH" not in relay.sent
        ann.add("INBOX", HAM)
        sort(relay.url(ann.name))
        fetches = [line.split()[3] for line in bytes(relay.sent).splitlines() if b"BODY" in line]
        assert set(fetches) == {b"1"} and b" SELECT " not in relay.sent


def test_the_budget_takes_the_newest_first_lets_new_mail_by_and_goes_on_next_day(
    user, learned, monkeypatch
):
    monkeypatch.setattr(connection, "BYTES_A_DAY", 50_000)
    with_history(user, ham=0)
    hams = [about("ham", number) for number in range(260)]
    for number, raw in enumerate(hams):
        user.add("Archive", raw, SEEN, days_old=number + 2)
    sort(user.url)
    user.add("INBOX", SPAM)
    sort(user.url)
    assert (learned(hams[0]), learned(hams[-1]), junked(user)) == ("ham", None, [SPAM])
    tomorrow = time.time() + 86400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    sort(user.url)
    assert learned(hams[-1]) == "ham"


def test_a_first_run_that_loses_the_server_goes_on_where_it_stopped(ann, monkeypatch):
    monkeypatch.setattr(imap_content, "BATCH_MAILS", 10)
    batches = []

    def failing(data):
        if b"BODY" in data:
            batches.append(data)
        if len(batches) == 4 and is_down:
            raise ConnectionResetError
        return data

    with Relay(ann.server, failing) as relay:
        is_down = True
        sort(relay.url(ann.name), status=1)
        is_down = False
        sort(relay.url(ann.name))
    assert len(batches) == 4 + 3


def test_a_full_quota_gets_one_line_and_the_move_is_made_later(monkeypatch):
    with Dovecot("IMAP4rev1 UIDPLUS", quota=40) as server:
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
        user = with_history(User(server))
        user.add("INBOX", large := SPAM + b"casino\n" * 1200)
        user.add("Trash", mail("x" * 8000))
        line = failure("sort", user.url, "--password-command", PASSWORD_COMMAND)
        assert "quota" in line and "empty the trash" in line and inbox(user) == [large]
        user.client.select_folder("INBOX")
        user.client.delete_folder("Trash")
        sort(user.url)
        assert junked(user) == [large]
        user.client.logout()


@pytest.mark.parametrize(
    "sorted_on", [["mirror"], ["server"], ["mirror", "server"], ["server", "mirror"]]
)
def test_mbsync_carries_moves_and_rescues_and_doubles_nothing(ann, home, learned, sorted_on):
    mirror = mbsync_mirror(ann, home)
    accounts = [mirror if place == "mirror" else ann.url for place in sorted_on]

    def sync_and_sort():
        for _ in range(2):
            done = subprocess.run([program("mbsync"), "-qq", "mail"], capture_output=True)
            assert (done.returncode, done.stderr) == (0, b"")
            sort(*accounts)

    for raw in (HAM, SPAM, SPAM_2):
        ann.add("INBOX", raw)
    sync_and_sort()
    assert (inbox(ann), junked(ann)) == ([HAM], sorted([SPAM, SPAM_2]))
    assert learned(SPAM) is learned(SPAM_2) is None
    ann.move(SPAM, "Junk", "INBOX")
    sync_and_sort()
    assert (inbox(ann), junked(ann)) == (sorted([HAM, SPAM]), [SPAM_2])
    assert (learned(SPAM), learned(SPAM_2)) == ("ham", None)
    assert len(list(home.glob("Mail/*/[cn]*/*"))) == 63


def test_watch_sorts_mail_as_it_comes_and_outlives_a_lost_connection(ann, home):
    def wait_until(is_done):
        deadline = time.monotonic() + 120
        while not is_done():
            assert time.monotonic() < deadline and watching.poll() is None
            time.sleep(0.05)

    maildir = make_maildir(home / "Maildir")
    with Relay(ann.server, to_client=cut_at(b"Idle completed")) as relay:
        accounts = [relay.url(ann.name), maildir]
        command = [SPAMNB, "sort", *accounts, "--watch", "--password-command", PASSWORD_COMMAND]
        watching = subprocess.Popen(command, stderr=subprocess.PIPE)
        try:
            wait_until(lambda: b"IDLE" in relay.sent)
            ann.add("INBOX", SPAM)
            write(maildir / "tmp/1", SPAM_2).rename(maildir / "new/1")
            wait_until(lambda: junked(ann) and list(maildir.glob(".Junk/new/*")))
        finally:
            watching.send_signal(signal.SIGTERM)
            _, errors = watching.communicate(timeout=60)
    assert watching.returncode == 0 and errors.count(b"still watching") == 1


@pytest.mark.parametrize(
    ("arguments", "cause", "status"),
    [
        ("sort", "give an ACCOUNT", 2),
        ("sort typo", "typo", 1),
        ("sort corpus", "no inbox", 1),
        ("sort mboxes", "Maildir or over IMAP", 1),
        ("sort mboxes --watch --undo", "--watch", 2),
        ("sort imap://a@localhost imap://b@localhost --password-command false", "one IMAP", 1),
    ],
)
def test_a_mistake_gets_one_line(home, arguments, cause, status):
    write(home / "corpus/ham/1.eml", HAM)
    write(home / "mboxes/Inbox", mbox(HAM))
    assert cause in failure(*arguments.split(), status=status)
