"""A sender's reputation, and the verdict that follows from it."""

from functools import reduce

import pytest
from helpers import about, failure, make_maildir, write

import spamnb
from spamnb.bayes.counts import Counts, Features
from spamnb.classifier import Classifier
from spamnb.config import read_accounts, read_config
from spamnb.errors import SpamnbError
from spamnb.history.apply import apply
from spamnb.history.events import Delivered, Marked, Moved, Sent
from spamnb.history.record import INBOX, SENT, History
from spamnb.history.table import HISTORIES, Histories
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.report.headers import verdict_value
from spamnb.scoring.fitted import VERSION, Fit
from spamnb.senders.arrivals import arrivals
from spamnb.senders.book import ModelMail, Senders
from spamnb.senders.sender import sender_of, vouched_by
from spamnb.store.ledger import Entry, Ledger
from spamnb.store.model import Model, Settings
from spamnb.store.records import Records, pack_records

DAY = 86_400
BOB = "bob@example.org"
PASS, NONE, FAIL = (f"Authentication-Results: mx; dmarc={r}\n" for r in ("pass", "none", "fail"))


def sender(address=BOB, headers="", body="Hello"):
    parsed = canonical(f"{headers}From: {address}\nTo: me@example.net\n\n{body}\n".encode())
    return sender_of(parsed, Mail(parsed))


def events_of(action, at):
    """The class that the mail ends up in, and what happens to it."""
    in_inbox, in_junk = Delivered(at, INBOX), Delivered(at, "spam")
    return {
        "unread": (None, [in_inbox]),
        "kept": ("ham", [in_inbox]),
        "filed": ("work", [Delivered(at, "work")]),
        "read": (None, [in_inbox, Marked(at, INBOX, None, is_read=True)]),
        "read in junk": (None, [in_junk, Marked(at, "spam", None, is_read=True)]),
        "answered": ("ham", [in_inbox, Marked(at, INBOX, None, is_answered=True)]),
        "junked": ("spam", [in_inbox, Moved(at, INBOX, "spam", None)]),
        "rescued": ("ham", [in_junk, Moved(at, "spam", INBOX, None)]),
        "filtered": ("spam", [in_junk]),
    }[action]


class Past:
    """What a model holds of the mail so far. Each mail comes a day after the last."""

    def __init__(self):
        self.ledger, self.day = Ledger(), 0
        self.mail = ModelMail(self.ledger.histories, self.ledger.label_of)

    def _put(self, label, events):
        key = f"mail {len(self.ledger.histories.keys())}"
        if label:
            self.ledger.entries[key] = Entry(label, "", self.day * DAY, False, "", b"")
        self.ledger.histories.put(key, reduce(apply, events, History()))

    def add(self, action, who=None, days_later=1):
        self.day += days_later
        label, events = events_of(action, self.day * DAY)
        self._put(label, [*events, (who or sender()).identified()])

    def write(self, to=BOB, author="me@example.net"):
        self.day += 1
        mine = canonical(f"To: Cy <cy@example.com>, {to}\nMessage-ID: <1@me>\n".encode())
        events = [Delivered(self.day * DAY, SENT), sender(author).identified()]
        self._put(None, [*events, Sent(vouched_by(mine))])

    def reputation(self, who=None, senders=None):
        who, senders = who or sender(), senders or Senders(self.mail)
        reputation = senders.reputation(who, senders.effective_check(who))
        assert senders.may_be_junked(who) or not reputation.is_junked
        return "junked" if reputation.is_junked else "known" if reputation.is_known else "stranger"

    def decide(self, who, words="cash", **options):
        """The word cash passes the cut."""
        counts = Counts()
        for label, word in [("spam", "cash"), ("ham", "rota")] * 3:
            counts.learn(label, Features({"word": {word}}, {}))
        model = Model(Settings(), counts, Fit(VERSION, cut=1.0, scale=5.0))
        classifier = Classifier.of(model, Senders(self.mail), spamnb.Options(**options))
        decision = classifier.decide(Features({"word": words.split()}, {}), who)
        assert "spam" not in verdict_value(decision).removeprefix("spam")
        return decision


@pytest.fixture
def past():
    return Past()


@pytest.fixture
def configure(home):
    return lambda text: write(home / ".config/spamnb/config.toml", text)


@pytest.mark.parametrize(
    ("actions", "if_proven", "if_unchecked", "if_unproven"),
    [
        ([], "stranger", "stranger", "stranger"),
        (["unread"] * 3, "stranger", "stranger", "stranger"),
        (["kept"], "known", "known", "known"),
        (["filed"], "known", "known", "known"),
        (["read"], "stranger", "stranger", "stranger"),
        (["read", "read"], "known", "known", "known"),
        (["read in junk"] * 2, "stranger", "stranger", "stranger"),
        (["rescued"], "known", "known", "known"),
        (["filtered"] * 3, "stranger", "stranger", "stranger"),
        (["kept", "filtered", "filtered"], "known", "known", "known"),
        (["kept"] + ["filtered"] * 10, "stranger", "stranger", "stranger"),
        (["junked"], "junked", "stranger", "stranger"),
        (["junked", "unread", "filtered"], "junked", "stranger", "stranger"),
        (["junked", "read"], "stranger", "stranger", "stranger"),
        (["junked", "junked"], "junked", "junked", "stranger"),
        (["read", "read", "junked"], "junked", "stranger", "stranger"),
        (["kept"] * 12 + ["junked"], "known", "known", "known"),
        (["kept", "kept", "junked", "junked"], "junked", "junked", "known"),
        (["kept", "junked", "kept", "junked"], "known", "known", "known"),
        (["junked", "junked", "rescued"], "known", "known", "known"),
        (["junked", "junked", "answered"], "known", "known", "known"),
        (["rescued", "junked", "junked"], "junked", "junked", "known"),
    ],
)
def test_a_senders_reputation(actions, if_proven, if_unchecked, if_unproven):
    for headers, expected in ((PASS, if_proven), ("", if_unchecked), (NONE, if_unproven)):
        past, who = Past(), sender(headers=headers)
        for action in actions:
            past.add(action, who)
        assert past.reputation(who) == expected, headers
        assert past.reputation(sender("eve@example.org", headers)) == "stranger"


def test_two_mails_read_on_one_day_are_not_enough(past):
    past.add("read")
    past.add("read", days_later=0)
    assert past.reputation() == "stranger"


def test_writing_to_someone_makes_them_known_and_ends_a_junking(past):
    proven = sender(headers=PASS)
    past.write()
    assert past.reputation(sender("cy@example.com")) == past.reputation(sender("Bob+x@example.org"))
    for expected in ("known", "junked"):
        past.add("junked", proven)
        assert past.reputation(proven) == expected
    past.write()
    assert past.reputation(proven) == "known"


def test_the_users_own_address_is_known_only_when_it_is_proven(past):
    me, alias = "me@example.net", "alias@example.net"
    past.write(to=alias)
    past.write(to=me)
    assert (past.reputation(sender(me)), past.reputation(sender(me, PASS))) == ("stranger", "known")
    assert past.reputation(sender(alias, f"Delivered-To: {alias}\n")) == "stranger"


@pytest.mark.parametrize(("own", "strays"), [(0, 1), (1, 1), (30, 3)])
def test_a_few_stray_mails_in_sent_do_not_make_a_friend_the_user(past, own, strays):
    past.add("kept")
    for author in ["me@example.net"] * own + [BOB] * strays:
        past.write("dan@example.com", author)
    assert past.reputation() == "known"


def test_a_mail_that_fails_its_checks_says_nothing_of_proven_mail(past):
    proven, unproven, forged = (sender(headers=headers) for headers in (PASS, NONE, FAIL))
    past.add("kept", forged)
    assert past.reputation(proven) == "stranger"
    past.add("kept", proven)
    for who in [forged, unproven] * 12:
        past.add("junked", who)
    assert past.reputation(proven) == "known"


def test_a_forged_mail_from_a_known_sender_is_never_ham_until_one_is_rescued(past):
    forged = sender(headers=FAIL)
    assert past.decide(forged, "rota").verdict == "ham"
    past.add("kept", sender(headers=PASS))
    for words, verdict in (("rota", "unsure"), ("cash", "spam")):
        decision = past.decide(forged, words)
        assert decision.verdict == verdict and "forged" in decision.reason
    assert past.decide(sender(headers=NONE)).verdict == "unsure"
    past.add("rescued", forged)
    assert [past.decide(forged, words).verdict for words in ("rota", "cash")] == ["ham", "unsure"]


def test_a_junked_senders_mail_is_spam_unless_it_answers_the_user(past):
    past.write("dan@example.com")
    past.add("junked", sender(headers=PASS))
    decision = past.decide(sender(headers=PASS), "rota")
    assert (decision.label, decision.verdict) == ("ham", "spam") and "junked" in decision.reason
    assert past.decide(sender(headers=f"{PASS}In-Reply-To: <1@me>\n"), "rota").verdict == "ham"


def test_many_questions_get_the_answers_of_the_first(past):
    past.add("junked", sender(headers=PASS))
    past.add("kept", sender("cy@example.com"))
    for _ in range(60):
        assert (past.reputation(), past.reputation(sender("cy@example.com"))) == ("junked", "known")


def test_one_sender_is_found_without_reading_the_others(past):
    past.add("answered")
    stored = pack_records(past.ledger.records(HISTORIES).texts()) + b"\n\xff is no line"
    senders = Senders(ModelMail(Histories(Records(stored)), lambda _: None))
    assert past.reputation(senders=senders) == "known"


def test_the_sites_senders_count_unless_the_user_has_junked_them(past):
    site = Past()
    site.add("kept")
    assert past.reputation(senders=Senders(past.mail, site.mail)) == "known"
    past.add("junked")
    past.add("junked")
    assert past.reputation(senders=Senders(past.mail, site.mail)) == "junked"


def test_a_fit_sees_each_sender_as_they_stood_then(past):
    past.add("kept", sender(headers="List-Post: <x>\n"))
    past.add("filtered")
    past.add("kept", sender("a@shop.example"))
    found = arrivals(past.ledger.histories.all(), past.ledger.entries.labels())
    assert [arrival.was_known() for arrival in found] == [False, True, False]
    assert [arrival.is_first for arrival in found] == [False, False, True]


def test_a_known_sender_or_an_answer_is_at_worst_unsure(past):
    stranger = past.decide(sender())
    past.write()
    reply = sender("eve@example.com", "References: <0@x> <1@me>\n")
    for who, reason in ((sender(), "written to"), (reply, "answers")):
        decision = past.decide(who)
        assert (stranger.verdict, decision.verdict, decision.label) == ("spam", "unsure", "spam")
        assert decision.is_vouched and reason in decision.reason
        assert decision.scores == stranger.scores
    assert past.decide(sender(), "rota").verdict == "ham"
    assert past.decide(sender("eve@example.com", "In-Reply-To: <2@me>\n")).verdict == "spam"


@pytest.mark.parametrize(
    ("address", "headers", "words", "verdict"),
    [
        ("Boss@Work.example", "", "cash", "ham"),
        ("boss+x@work.example.", "", "cash", "ham"),
        ("boss@work.example", NONE, "cash", "unsure"),
        ("boss@work.example", NONE, "rota", "ham"),
        ("boss@work.example", FAIL, "rota", "unsure"),
        ("boss@work.example, a@bank.example", "", "cash", "ham"),
        ("boss@work.example, eve@example.com", "", "cash", "spam"),
        ("boss@work.example, other@work.example", "", "rota", "spam"),
        ("a@xn--mller-bau-q9a.example", "", "cash", "ham"),
        ("other@work.example", "", "rota", "spam"),
        ("a@mail.bank.example", "", "cash", "ham"),
        ("a@bank.example", FAIL, "cash", "spam"),
        ("a@ads.bank.example", "", "rota", "spam"),
        ("a@notbank.example", "", "cash", "spam"),
        ("a@bank.example.org", "", "cash", "spam"),
    ],
)
def test_allow_and_block(past, configure, address, headers, words, verdict):
    configure(
        'allow = ["boss@work.example", "@Bank.example", "@Müller-bau.example"]\n'
        'block = ["@work.example", "@ads.bank.example"]'
    )
    assert past.decide(sender(address, headers), words).verdict == verdict


def test_a_blocked_mail_keeps_its_label_and_says_why(model, configure):
    configure('block = "@example.com"\nscoring = "textbook"')
    decision = spamnb.Classifier().classify(about("ham", 999))
    assert (decision.label, decision.verdict, decision.scoring) == ("ham", "spam", "textbook")
    assert "block" in decision.reason


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('allow = ["bank.example"]', "@example.com"),
        ('block = ["@"]', "block holds"),
        ('block = [""]', "block holds"),
        ("allow = 3", "allow holds"),
        ('scoring = "bayes"', "textbook"),
        ("threshold = true", "must be a number"),
        ("threshold = nan", "must be a number"),
        ('model = "a\\u0000b"', "must be a path"),
        pytest.param(f"allow = {'[' * 5000}{']' * 5000}", "nest too deeply", id="deep"),
        ('[accounts.home]\npath = "x"\nallow = ["a@b.example"]', "above the first"),
    ],
)
def test_a_slip_in_the_settings_stops_every_verdict(configure, text, problem):
    configure(text)
    with pytest.raises(SpamnbError, match=problem):
        read_config()


def test_an_account_may_name_a_folder_for_unsure_mail(configure):
    configure('[accounts.a]\npath = "a"\nunsure = "Maybe"\n[accounts.b]\npath = "b"')
    assert [account.unsure for account in read_accounts()] == ["Maybe", None]


@pytest.mark.parametrize(
    ("setting", "problem"),
    [
        ('unsure = "Trash"', "your trash folder"),
        ('unsure = "Sent"', "your sent folder"),
        ('unsure = "INBOX"', "your inbox folder"),
        ('unsure = "Junk"', "your junk folder"),
        ('unsure = "Trash/Maybe"', "your trash folder"),
        ('junk = "Sent Items"', "your sent folder"),
        ('classes = { old = "Papierkorb" }', "your trash folder"),
        ('skip = "a\\u0000"', "folder's name"),
        ('password_command = "a\\u0000"', "NUL"),
    ],
)
def test_a_folder_that_would_hide_mail_is_refused(home, configure, setting, problem):
    make_maildir(home / "Maildir")
    configure(f'[accounts.a]\npath = "~/Maildir"\n{setting}')
    assert problem in failure("sort")
