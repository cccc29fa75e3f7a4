"""The IMAP account at each provider: the account suite, refusals, and what a server adds."""

import re

import pytest
from helpers import HAM, SPAM, about
from imap_providers import IN_INBOX, SUBJECT_OF_STUBS, only_at, stub
from mailbox_suite import MovingSuite, folder, held, identities, listed

from spamnb.errors import SpamnbError, Unlisted, Unreadable
from spamnb.mailboxes.imap import client, connection
from spamnb.mailboxes.message import Flags
from spamnb.mailboxes.protocol import Role

pytest_plugins = ["imap_fixtures"]
MAILS = [about("ham", number) for number in range(25)]
HOUR = 3600


def error_of(provider, deed):
    with provider.open() as account, pytest.raises(SpamnbError) as caught:
        deed(account)
    assert "\n" not in str(caught.value)
    return caught.value


def contents(provider, name="INBOX"):
    with provider.open() as account:
        return [m.content for m in account.fetch(folder(account, name), listed(account, name))]


def move_to_junk(account):
    message = listed(account, "INBOX")[0]
    return account.move(folder(account, "INBOX"), message, folder(account, "Junk"))


class TestProvider(MovingSuite):
    @pytest.fixture
    def store(self, provider):
        return provider


@pytest.mark.parametrize("command", ["^LOGIN", "^LIST", "^EXAMINE", "RFC822.SIZE", "BODY", "MOVE"])
def test_a_short_refusal_is_outwaited(provider, command):
    provider.add("INBOX", SPAM)
    answer = provider.profile.busy_login if "LOGIN" in command else provider.profile.throttled
    provider.refuse(command, answer, times=2)
    with provider.open() as account:
        assert held(account, "INBOX") == identities(SPAM) and move_to_junk(account)
    assert provider.user.mails(provider.name("Junk")) == [(SPAM, [])]


def test_a_busy_login_is_no_wrong_password_and_is_told_once_it_has_lasted(provider, later):
    def is_passing():
        error = error_of(provider, lambda account: account.folders())
        assert "busy" in str(error)
        return error.is_passing

    provider.refuse("^LOGIN", provider.profile.busy_login)
    assert is_passing() and is_passing()
    later(HOUR + 1)
    assert not is_passing()
    refusal = provider.refusals.pop()
    assert contents(provider) == []
    provider.refusals.append(refusal)
    assert is_passing()


def test_a_wrong_password_is_tried_once_and_told_at_once(provider):
    for _ in range(2):
        with pytest.raises(SpamnbError, match="refused the login") as caught:
            provider.user.account(provider.url, "echo hunter2").folders()
        assert not caught.value.is_passing
    assert len(provider.asked("^LOGIN")) == 1


@only_at("gmail")
def test_a_refusal_that_cannot_be_noted_is_told_at_once(provider, home):
    (home / ".local").write_text("in the way")
    provider.refuse("^LOGIN", provider.profile.busy_login)
    assert not error_of(provider, lambda account: account.folders()).is_passing


@only_at("gmail")
@pytest.mark.parametrize(
    ("farewell", "is_passing"),
    [
        ("* BYE [OVERQUOTA] Account exceeded command or bandwidth limits.", True),
        ("* BYE Session invalidated - AccessTokenExpired", True),
        ("* BYE [UNAVAILABLE] Temporary System Error", True),
        ("* BYE", False),
    ],
)
def test_a_farewell_ends_the_run_and_passes_if_the_server_says_so(provider, farewell, is_passing):
    provider.refuse("^EXAMINE", farewell)
    error = error_of(provider, lambda account: listed(account, "INBOX"))
    assert error.is_passing is is_passing and not isinstance(error, Unlisted)


@pytest.mark.parametrize("command", ["^EXAMINE .Archive", "RFC822.SIZE"])
def test_a_folder_that_is_refused_is_unlisted_and_never_empty(provider, command, later):
    provider.add("Archive", HAM)
    provider.refuse(command, provider.profile.busy)
    error = error_of(provider, lambda account: listed(account, "Archive"))
    assert isinstance(error, Unlisted) and error.is_passing and "Archive" in str(error)
    later(HOUR + 1)
    assert not error_of(provider, lambda account: listed(account, "Archive")).is_passing


@only_at("gmail")
def test_a_folder_that_is_closed_to_us_is_told_at_once(provider):
    provider.refuse("^EXAMINE", "NO [NOPERM] Permission denied")
    error = error_of(provider, lambda account: account.sync_token(folder(account, "Archive")))
    assert isinstance(error, Unlisted) and not error.is_passing


@pytest.mark.parametrize("kind", ["busy", "throttled"])
def test_a_server_that_sends_no_mail_blames_none_and_is_not_hammered(provider, kind, later):
    for raw in MAILS[:8]:
        provider.add("INBOX", raw)
    provider.refuse("BODY", getattr(provider.profile, kind))
    for is_passing in (True, False):
        provider.commands.clear()
        assert error_of(provider, lambda account: held(account, "INBOX")).is_passing is is_passing
        assert len(provider.asked("BODY")) < 10
        later(HOUR + 1)
    provider.refusals.clear()
    assert identities(*contents(provider)) == identities(*MAILS[:8])


def test_one_mail_that_stays_unavailable_waits_and_is_then_unreadable(provider, later):
    for raw in MAILS[:3]:
        provider.add("INBOX", raw)
    provider.refuse(r"FETCH \S*2\S* \(BODY", provider.profile.busy)
    assert identities(*contents(provider)) == identities(MAILS[0], MAILS[2])
    later(HOUR + 1)
    assert [type(content) for content in contents(provider)] == [bytes, Unreadable, bytes]


@only_at("gmail")
def test_on_gmail_views_are_ignored_and_an_archived_mail_keeps_its_stamp(provider):
    provider.add("INBOX", HAM)
    provider.label(HAM, "INBOX", "[Gmail]/All Mail", is_in_inbox=True)
    with provider.open() as account:
        ignored = [(f.name, f.role, f.special_use) for f in account.folders() if f.is_ignored]
        assert sorted(ignored) == [
            ("[Gmail]/Important", Role.SKIPPED, "view"),
            ("[Gmail]/Starred", Role.SKIPPED, "view"),
        ]
        (in_inbox,) = listed(account, "INBOX")
        assert not listed(account, "All Mail")
    provider.user.client.remove_flags([provider.user.uid("[Gmail]/All Mail", HAM)], [IN_INBOX])
    with provider.open() as account:
        assert [message.fingerprint for message in listed(account, "All Mail")] == [
            in_inbox.fingerprint
        ]


@only_at("gmail")
def test_a_shared_namespace_may_have_the_empty_prefix(provider):
    namespaces = '* NAMESPACE (("INBOX/" "/")) (("user/" "/")) (("" "/"))\r'
    provider.change_answer = lambda _, answer: re.sub(r"\* NAMESPACE.*\r", namespaces, answer)
    for name in ("INBOX/Own", "user/bob"):
        provider.user.client.create_folder(name)
    with provider.open() as account:
        assert {f.name for f in account.folders() if f.special_use != "shared"} == {
            "INBOX",
            "INBOX/Own",
        }


@only_at("gmail")
def test_a_folder_with_a_name_in_raw_utf8_is_opened(provider):
    raw_name = "Reçus".encode().decode("latin-1")
    provider.change_answer = lambda _, answer: answer.replace('"Archive"', f'"{raw_name}"')
    provider.refuse(f'^EXAMINE "{raw_name}"', "OK [READ-ONLY] It is empty")
    with provider.open() as account:
        assert listed(account, "Reçus") == []


@only_at("exchange")
def test_exchanges_items_are_known_in_any_language_and_sampled_once_a_day(provider):
    provider.add("Calendar", stub())
    provider.add("Kontakte", stub("Fehler beim Abrufen mit dem IMAP4-Protokoll: 3"))
    forged = b"Received: by example.com\n" + stub()
    for raw in (HAM, forged, stub()):
        provider.add("Garden", raw)
    for _ in range(2):
        provider.commands.clear()
        with provider.open() as account:
            assert {f.name for f in account.folders() if f.special_use == "items"} == {
                "Calendar",
                "Kontakte",
            }
    assert not provider.asked("EXAMINE")
    _, kept, stray = contents(provider, "Garden")
    assert SUBJECT_OF_STUBS.encode() in kept and isinstance(stray, Unreadable)


def test_id_is_sent_before_a_folder_is_opened_and_may_be_refused(provider):
    provider.refuse("^ID", "BAD Not today")
    assert contents(provider) == []
    assert provider.asked("^(ID|EXAMINE)")[0] == 'ID ("name" "spamnb")'


def test_flags_that_come_unasked_go_to_no_other_mail(provider):
    for raw in (SPAM, HAM, MAILS[0]):
        provider.add("INBOX", raw)
    provider.user.move(SPAM, "INBOX", "Archive")  # so that mail number 2 is not UID 2

    def with_news(command, answer):
        news = "* 2 FETCH (FLAGS (\\Flagged))\r\n" if "FETCH" in command else ""
        return re.sub(r"(?m)^(?=\w+ OK )", lambda _: news, answer)

    provider.change_answer = with_news
    with provider.open() as account:
        first, _ = listed(account, "INBOX")
        assert first.flags == account.flags(folder(account, "INBOX"), first) == Flags()
        assert held(account, "INBOX") == identities(HAM, MAILS[0])


def test_late_news_of_the_folder_before_is_not_taken_for_this_ones(provider):
    provider.add("INBOX", HAM)
    late = "* 0 EXISTS\r\n* OK [CLOSED] Done with that\r\n"
    provider.change_answer = lambda command, said: late + said if "EXAMINE" in command else said
    assert identities(*contents(provider)) == identities(HAM)


@only_at("yahoo")
def test_a_folder_past_the_message_limit_is_listed_and_fetched_whole(provider):
    for raw in MAILS:
        provider.add("INBOX", raw)
    assert identities(*contents(provider)) == identities(*MAILS)
    provider.user.move(MAILS[3], "INBOX", "Archive")
    provider.user.flag(MAILS[0], "INBOX", "\\Seen")
    with provider.open() as account:
        assert held(account, "INBOX") == identities(*MAILS[:3], *MAILS[4:])
        assert listed(account, "INBOX")[0].flags.seen


def test_only_headers_are_fetched_on_request_and_nothing_is_marked_read(provider):
    provider.add("INBOX", HAM)
    with provider.open() as account:
        (message,) = account.fetch_headers(folder(account, "INBOX"), listed(account, "INBOX"))
    assert message.content.replace(b"\r", b"") == HAM[: HAM.index(b"\n\n") + 2]
    assert provider.user.mails("INBOX") == [(HAM, [])]


def test_a_read_only_inbox_is_named_and_the_connection_goes_on(provider):
    provider.add("INBOX", SPAM)
    provider.change_answer = lambda _, answer: answer.replace("READ-WRITE", "READ-ONLY")
    with provider.open() as account:
        for _ in range(2):
            with pytest.raises(SpamnbError, match=r"(?i)INBOX: it is read-only"):
                move_to_junk(account)
    assert len(provider.asked("^LOGIN")) == 1 and provider.user.mails("INBOX") == [(SPAM, [])]


@only_at("exchange")
def test_no_copy_is_made_of_a_mail_that_we_may_not_delete(provider):
    provider.add("INBOX", SPAM)
    provider.change_answer = lambda _, answer: answer.replace(" MOVE", "").replace("\\Deleted", "")
    assert "read-only" in str(error_of(provider, move_to_junk))
    assert not provider.asked("COPY")


@only_at("gmail")
@pytest.mark.parametrize("verb", ["MOVE", "COPY"])
def test_a_move_that_is_made_and_yet_refused_doubles_nothing(provider, verb):
    def change(command, answer):
        if verb in command and len(provider.asked(verb)) == 1:
            return re.sub(r"(?m)^(\w+) OK .*", "\\1 NO [UNAVAILABLE] Timed out\r", answer)
        return answer if verb == "MOVE" else answer.replace(" MOVE", "")

    provider.add("INBOX", SPAM)
    provider.change_answer = change
    if verb == "COPY":
        assert error_of(provider, move_to_junk).is_passing
    with provider.open() as account:
        assert [move_to_junk(account).fingerprint] == [
            m.fingerprint for m in listed(account, "Junk")
        ]
    assert provider.user.mails("INBOX") == []


@pytest.mark.parametrize("answer", ["OK Done", "NO [TRYCREATE] No such folder"])
def test_a_move_that_was_not_made_raises(provider, answer):
    provider.add("INBOX", SPAM)
    provider.refuse("MOVE", answer)
    assert "move mail to" in str(error_of(provider, move_to_junk))


@only_at("gmail")
@pytest.mark.parametrize("drop", ["* OK still here\r\n", "x"])
@pytest.mark.parametrize("command", ["CAPABILITY", "LOGIN", "LIST"])
def test_a_server_that_drips_meets_a_deadline(provider, command, drop, monkeypatch):
    monkeypatch.setattr(client, "SILENT_SECONDS", 0.3)
    provider.drip(f"^{command}", drop)
    assert "did not answer" in str(error_of(provider, lambda account: account.folders()))


@only_at("gmail")
@pytest.mark.parametrize("place", ["before the go-ahead", "with the go-ahead", "nowhere"])
def test_idle_tells_of_mail_that_came_as_it_began(provider, place):
    news = {"before the go-ahead": "* 1 EXISTS\r\n{}", "with the go-ahead": "{}* 1 EXISTS\r\n"}
    form = news.get(place, "* 0 EXISTS\r\n{}")
    provider.change_answer = lambda command, said: form.format(said) if command == "IDLE" else said
    with provider.open() as account:
        account.sync_token(folder(account, "INBOX"))
        idle, has_news = account.start_idle()
        assert idle and has_news is (place in news)
        account.stop_idle()
        assert listed(account, "INBOX") == []


@only_at("exchange")
def test_all_traffic_counts_in_the_days_budget(provider, monkeypatch, later):
    def list_and_ask():
        with provider.open() as account:
            listed(account, "INBOX")
            return account.is_spent()

    assert not list_and_ask()
    monkeypatch.setattr(connection, "BYTES_A_DAY", 10_000)
    provider.received = 0
    while not list_and_ask():
        assert provider.received < 10_000
    later(24 * HOUR)
    assert not list_and_ask()


def test_a_dry_run_writes_no_file(provider, home):
    provider.add("INBOX", HAM)
    with provider.open() as account:
        account.is_dry_run = True
        assert held(account, "INBOX") == identities(HAM)
    assert not [*home.iterdir()]
