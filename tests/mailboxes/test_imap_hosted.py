"""`spamnb sort` at each provider, through everything that a hosted server is known to do."""

import re
import signal
import subprocess
import time

import pytest
from helpers import HAM, SPAM, SPAMNB, about
from imap_helpers import PASSWORD_COMMAND
from imap_providers import only_at, stub

from spamnb.cli.main import cli
from spamnb.mailboxes.imap import client
from spamnb.mailboxes.message import Flags
from spamnb.store.file import ModelFile

pytest_plugins = ["imap_fixtures"]
SEEN = Flags(seen=True)
OLD_HAM = [about("ham", number) for number in range(30)]
OLD_SPAM = [about("spam", number) for number in range(30)]
HISTORY = {"ham": 30, "spam": 30}


@pytest.fixture(autouse=True)
def history(provider):
    for folder, mails in (("Archive", OLD_HAM), ("Junk", OLD_SPAM)):
        for raw in mails:
            provider.add(folder, raw, SEEN, days_old=50)


@pytest.fixture
def sort(provider, capfd):
    """Runs it as cron does, and returns the lines that it prints."""

    def run(status=0):
        provider.commands.clear()
        command = ["sort", provider.url, "--password-command", PASSWORD_COMMAND, "--jobs", "1"]
        assert cli.main(command, standalone_mode=False) == status
        return "".join(capfd.readouterr()).splitlines()

    return run


@pytest.fixture
def learned(model_path):
    return lambda: ModelFile(str(model_path)).model().counts.mails


def junked(provider):
    return [mail for mail in provider.user.mails(provider.name("Junk")) if mail[0] not in OLD_SPAM]


def downloads(provider):
    return provider.asked(r"BODY\.PEEK\[\]")


def test_spam_moves_unread_and_unaltered_and_a_rescue_holds(provider, sort, learned):
    for raw in (HAM, SPAM):
        provider.add("INBOX", raw)
    assert sort() == [] and learned() == HISTORY
    assert (provider.user.mails("INBOX"), junked(provider)) == ([(HAM, [])], [(SPAM, [])])
    provider.user.move(SPAM, provider.name("Junk"), "INBOX")
    assert sort() == sort() == [] and not junked(provider)
    assert not provider.asked("FETCH|^SELECT")


@pytest.mark.parametrize("kind", ["busy", "throttled"])
@pytest.mark.parametrize("command", ["BODY", "UID MOVE"])
def test_a_busy_server_is_told_only_once_it_has_lasted_and_leaves_no_trace(
    provider, sort, command, kind, later
):
    sort()
    provider.add("INBOX", SPAM)
    provider.refuse(command, getattr(provider.profile, kind))
    assert sort() == sort() == []
    later(3601)
    assert len(sort(status=1)) == len(sort(status=1)) == 1
    provider.refusals.clear()
    assert sort() == []
    assert (provider.user.mails("INBOX"), junked(provider)) == ([], [(SPAM, [])])


def test_one_mail_that_is_refused_for_a_while_is_judged_in_a_later_run(provider, sort):
    sort()
    provider.add("INBOX", SPAM)
    provider.add("INBOX", other := about("spam", 1001))
    provider.refuse(r"FETCH (\S*,)?1(,\S*)? \(BODY", provider.profile.busy)
    assert sort() == [] and junked(provider) == [(other, [])]
    provider.refusals.clear()
    assert sort() == [] and len(junked(provider)) == 2


def test_a_busy_login_shuts_nothing_out(provider, sort):
    sort()
    provider.add("INBOX", SPAM)
    provider.refuse("^LOGIN", provider.profile.busy_login, times=3)
    assert sort() == [] and not junked(provider)
    assert sort() == [] and junked(provider)


def test_a_folder_that_is_refused_keeps_all_that_is_known_of_it(provider, sort, learned, later):
    sort()
    provider.add("INBOX", SPAM)
    provider.refuse('^EXAMINE "Archive', "NO [UNAVAILABLE] Try again")
    assert sort() == [] and junked(provider) and learned() == HISTORY
    later(3601)
    (line,) = sort(status=1)
    assert "Archive" in line and learned() == HISTORY
    provider.refusals.clear()
    assert sort() == [] and not downloads(provider) and learned() == HISTORY


@only_at("gmail")
def test_gmails_views_say_nothing_of_a_mails_role(provider, sort, learned):
    for raw in OLD_HAM[:5]:
        provider.label(raw, "Archive", "[Gmail]/Important")
    sort()
    provider.label(OLD_HAM[9], "Archive", "[Gmail]/Starred")
    sort()
    assert learned() == HISTORY and not provider.asked("Important|Starred")


def test_a_shared_folder_is_never_opened(provider, sort, learned):
    shared = '* NAMESPACE (("" "/")) NIL (("Shared/" "/"))\r'
    provider.change_answer = lambda _, answer: re.sub(r"\* NAMESPACE.*\r", shared, answer)
    provider.add("Shared/Team", HAM, SEEN)
    assert sort() == [] and learned() == HISTORY and not provider.asked("Shared")


@only_at("yahoo")
def test_a_server_that_wants_id_first(provider, sort, learned):
    def relent_at_id(command, answer):
        if command.startswith("ID "):
            provider.refusals.clear()
        return answer

    provider.refuse("^(EXAMINE|SELECT)", "NO SELECT Unsafe Login")
    provider.change_answer = relent_at_id
    assert sort() == [] and learned() == HISTORY


@only_at("exchange")
def test_exchanges_items_are_not_learned_nor_is_a_stray_one(provider, sort, learned):
    for name in ("Calendar", "Calendar/Birthdays", "Contacts", "Aufgaben"):
        provider.add(name, stub(), SEEN)
    assert sort() == []
    provider.add("Archive", stub(), SEEN)
    assert len(sort()) == 1 and sort() == [] and learned() == HISTORY


def test_flags_that_come_unasked_save_no_spam(provider, sort):
    def with_news(command, answer):
        news = "* 2 FETCH (FLAGS (\\Flagged))\r\n" if "FETCH" in command else ""
        return re.sub(r"(?m)^(?=\w+ OK )", lambda _: news, answer)

    for raw in (stub(), SPAM, HAM):
        provider.add("INBOX", raw)
    provider.user.move(stub(), "INBOX", provider.name("Trash"))  # so that mail 2 is not UID 2
    provider.change_answer = with_news
    sort()
    assert junked(provider) == [(SPAM, [])]


@only_at("gmail")
def test_with_condstore_only_the_changes_are_asked_for(provider, sort):
    sort()
    provider.add("Archive", HAM, SEEN)
    sort()
    listings = provider.asked("FETCH.*FLAGS")
    assert listings and all(
        re.search("CHANGEDSINCE|FETCH (30:30|31:31)", asked) for asked in listings
    )


@only_at("gmail")
def test_a_server_that_only_says_it_is_still_here_holds_no_run_up(provider, sort, monkeypatch):
    provider.add("INBOX", SPAM)
    provider.drip("^EXAMINE", "* OK still here\r\n")
    with monkeypatch.context() as patch:
        patch.setattr(client, "SILENT_SECONDS", 0.5)
        (line,) = sort(status=1)
    provider.drips.clear()
    assert "did not answer" in line and sort() == [] and junked(provider)


def test_a_read_only_inbox_is_named(provider, sort):
    provider.add("INBOX", SPAM)
    provider.change_answer = lambda _, answer: answer.replace("READ-WRITE", "READ-ONLY")
    (line,) = sort(status=1)
    assert "read-only" in line and provider.user.mails("INBOX") == [(SPAM, [])]


@only_at("gmail")
def test_watch_outlives_a_busy_first_login_and_sorts_what_came_as_idle_began(provider):
    def deliver_once(command, answer):
        if command == "IDLE" and len(provider.asked("^IDLE")) == 1:
            provider.add("INBOX", SPAM)
            return f"{answer}* 1 EXISTS\r\n"
        return answer

    provider.is_mute_in_idle, provider.change_answer = True, deliver_once
    provider.refuse("^LOGIN", provider.profile.busy_login, times=1)
    command = [SPAMNB, "sort", provider.url, "--watch", "--password-command", PASSWORD_COMMAND]
    watching, deadline = subprocess.Popen(command, stderr=subprocess.PIPE), time.monotonic() + 120
    try:
        while len(provider.asked("^IDLE")) < 2:
            assert time.monotonic() < deadline and watching.poll() is None
            time.sleep(0.05)
    finally:
        watching.send_signal(signal.SIGTERM)
        _, errors = watching.communicate(timeout=60)
    assert errors == b"" and junked(provider) == [(SPAM, [])]


@pytest.mark.parametrize("item", ["RFC822.SIZE", "BODY"])
def test_a_new_mail_that_is_left_out_of_an_answer_is_judged_later(provider, sort, later, item):
    def without_second(command, answer):
        if item not in command:
            return answer
        return re.sub(r"(?ms)^\* 2 FETCH .*?\)\r\n(?=\* |\w+ OK )", "", answer)

    provider.add("INBOX", HAM)
    sort()
    provider.add("INBOX", SPAM)
    provider.change_answer = without_second
    assert sort() == sort() == [] and not junked(provider)
    provider.change_answer = lambda _, answer: answer
    later(600)
    assert sort() == [] and junked(provider) == [(SPAM, [])]
    sort()
    later(600)
    assert sort() == [] and not provider.asked("FETCH.*CHANGEDSINCE|RFC822.SIZE|BODY")


@only_at("exchange")
@pytest.mark.parametrize("command", ["^LIST", "^EXAMINE"])
def test_an_account_that_has_never_worked_says_so_at_once(provider, sort, command):
    provider.refuse(command, "BAD User is authenticated but not connected.")
    (line,) = sort(status=1)
    assert "token is for another account" in line
    refusal = provider.refusals.pop()
    assert sort() == []
    provider.refusals.append(refusal)
    assert sort() == []
