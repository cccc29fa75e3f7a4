"""A sender's standing, and the verdict that follows from it."""

import pytest
from helpers import about, write

import spamnb
from spamnb.bayes.counts import Counts, Features
from spamnb.classifier import Classifier
from spamnb.config import read_accounts, read_config
from spamnb.errors import SpamnbError
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.report.headers import verdict_value
from spamnb.scoring.fitted import VERSION, Arrival, Fit
from spamnb.senders.book import SENDERS, Deed, Senders
from spamnb.senders.sender import hashed, sender_of
from spamnb.senders.standing import arrivals
from spamnb.store.ledger import Entry, Ledger
from spamnb.store.model import Model, Settings
from spamnb.store.records import Records, pack_records

DAY = 86_400
BOB = "bob@example.org"
PASS, NONE, FAIL = (f"Authentication-Results: mx; dmarc={r}\n" for r in ("pass", "none", "fail"))


def sender(address=BOB, headers="", body="Hello"):
    parsed = canonical(f"{headers}From: {address}\n\n{body}\n".encode())
    return sender_of(parsed, Mail(parsed))


class Past:
    """What a model holds of the mail so far. Each mail comes a day after the last."""

    def __init__(self):
        self.ledger, self.day = Ledger(), 0

    @property
    def senders(self):
        return Senders(self.ledger.records)

    def add(self, label=None, deed=Deed.NONE, who=None, days_later=1):
        self.day += days_later
        key = f"mail {len(self.ledger.records(SENDERS))} of day {self.day}"
        if label:
            self.ledger.entries[key] = Entry(label, "", self.day * DAY, False, "", b"")
        self.senders.note(key, who or sender(), self.day * DAY, is_sent=deed == Deed.SENT)
        self.senders.mark(key, deed, self.day * DAY)
        return key

    def write(self, to=BOB):
        mine = sender("me@example.net", f"To: Cy <cy@example.com>, {to}\nMessage-ID: <1@me>\n")
        return self.add(deed=Deed.SENT, who=mine)

    def knows(self, who=None):
        return bool(self.senders.why_vouched(who or sender()))

    def decide(self, who, words="cash", **options):
        """The word cash scores 1.2, which passes the cut but not an open sender's."""
        counts = Counts()
        for label, word in [("spam", "cash"), ("ham", "rota")] * 3:
            counts.learn(label, Features({"word": {word}}, {}))
        model = Model(Settings(), counts, Fit(VERSION, cut=1.0, scale=5.0))
        classifier = Classifier.of(model, self.ledger.records, spamnb.Options(**options))
        decision = classifier.decide(Features({"word": words.split()}, {}), who)
        assert "spam" not in verdict_value(decision).removeprefix("spam")
        return decision


@pytest.fixture
def past():
    return Past()


@pytest.fixture
def configure(home):
    return lambda text: write(home / ".config/spamnb/config.toml", text)


KEPT, READ, JUNKED = ("ham", Deed.NONE), (None, Deed.READ), ("spam", Deed.JUNKED)
RESCUED, ANSWERED, FILTERED = ("ham", Deed.RESCUED), (None, Deed.ANSWERED), ("spam", Deed.NONE)


@pytest.mark.parametrize(
    ("mails", "is_known"),
    [
        ([], False),
        ([(None, Deed.NONE)] * 3, False),
        ([KEPT], True),
        ([("work", Deed.NONE)], True),
        ([READ], False),
        ([READ, READ], True),
        ([(None, Deed.RESCUED)], True),
        ([KEPT, FILTERED, FILTERED], True),
        ([KEPT] + [FILTERED] * 10, False),
        ([KEPT, JUNKED], False),
        ([RESCUED, JUNKED, KEPT, READ, READ], False),
        ([JUNKED, RESCUED], True),
        ([JUNKED, ANSWERED], True),
    ],
)
def test_who_is_known(past, mails, is_known):
    for mail in mails:
        past.add(*mail)
    assert past.knows() == past.senders.is_known(past.add()) == is_known
    assert not past.knows(sender("eve@example.org"))


def test_two_mails_read_on_one_day_are_not_enough(past):
    past.add(*READ)
    past.add(*READ, days_later=0)
    assert not past.knows()


def test_writing_to_someone_makes_them_known_until_their_mail_is_junked(past):
    past.write()
    assert past.knows() and past.knows(sender("cy@example.com"))
    junked = past.add(*JUNKED)
    assert not past.knows()
    past.senders.forget(junked)
    assert past.knows() and junked not in past.senders


def test_the_users_own_addresses_are_never_known(past):
    me, alias = sender("me@example.net"), "alias@example.net"
    past.add(*KEPT, who=me)
    past.write(to=alias)
    assert not past.knows(me)
    assert not past.knows(sender(alias, f"Delivered-To: {alias}\n"))


def test_a_forged_mail_gets_no_pass_and_changes_no_standing(past):
    past.add(*RESCUED, who=sender(headers=FAIL))
    assert not past.knows()
    past.add(*KEPT, who=sender(headers=NONE))
    assert past.knows(sender(headers=NONE)) and not past.knows(sender(headers=FAIL))
    past.add(*KEPT, who=sender(headers=PASS))
    assert not past.knows(sender(headers=NONE))
    assert not past.senders.is_known(past.add(*JUNKED, who=sender(headers=NONE)))
    assert past.knows() and past.knows(sender(headers=PASS))


def test_a_deed_is_noted_once_and_outlasts_a_second_reading(past):
    key = past.add(*RESCUED)
    before = past.senders.get(key)
    past.senders.note(key, sender(), 0)
    for deed in (Deed.RESCUED, Deed.READ, Deed.NONE):
        past.senders.mark(key, deed, 99 * DAY)
    past.senders.mark("no such mail", Deed.READ, 0)
    assert past.senders.get(key) == before and "no such mail" not in past.senders


def test_of_mail_that_is_long_gone_only_what_matters_stays(past):
    keys = [past.add(*READ, who=sender(headers=PASS)) for _ in range(9)]
    keys += [past.add(who=sender(f"{n}@example.com", PASS)) for n in range(60)]
    keys.append(past.write("dan@example.com"))
    past.senders.drop_unneeded(keys)
    assert len(past.ledger.records(SENDERS)) == 4
    assert past.knows() and past.knows(sender("dan@example.com"))
    assert not past.knows(sender(headers=NONE))


def test_one_sender_is_found_without_reading_the_others(past):
    past.add(*RESCUED)
    stored = pack_records(past.ledger.records(SENDERS).texts()) + b"\n\xff is no line"
    assert Senders(lambda name: Records(stored if name == SENDERS else b"")).why_vouched(sender())


def test_the_sites_senders_count_unless_the_user_has_junked_them(past):
    site = Past()
    site.add(*KEPT)
    assert Senders(past.ledger.records, site.senders).why_vouched(sender())
    past.add(*JUNKED)
    assert not Senders(past.ledger.records, site.senders).why_vouched(sender())


def test_the_tables_of_release_2_0_count(past):
    records = past.ledger.records
    records("written to").update({hashed(BOB): 1, hashed("me@example.net"): 1})
    records("own addresses")[hashed("me@example.net")] = 1
    assert past.knows() and not past.knows(sender("me@example.net"))
    records("junked senders")[hashed(BOB) + "key"] = 1
    for label in ("ham", "spam"):
        past.ledger.entries["key"] = Entry(label, "", 1, False, "", b"")
        assert past.knows() == (label == "ham")
    past.add(*RESCUED)
    assert past.knows()


def test_a_fit_sees_each_sender_as_they_stood_then(past):
    shop, listed = sender("a@shop.example", body="The shop"), sender(headers="List-Post: <x>\n")
    mails = [(KEPT, listed), (RESCUED, sender()), (FILTERED, shop), (KEPT, shop)]
    keys = {past.add(*mail, who=who): mail[0] for mail, who in mails}
    assert [a for _, a in arrivals({k: (past.senders.get(k), c) for k, c in keys.items()})] == [
        Arrival(),
        Arrival(is_known=True, is_rescued=True),
        Arrival(is_open=True, is_first=True),
        Arrival(is_first=True),
    ]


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


def test_an_open_stranger_gets_a_higher_cut_until_the_domain_sends_spam(past):
    shop = sender("a@shop.example", PASS, "The shop")
    decision = past.decide(shop)
    assert (decision.verdict, decision.is_vouched) == ("unsure", False)
    assert decision.threshold_log_odds == pytest.approx(5 * (1 + 2.5))
    assert past.decide(shop, scoring="textbook", threshold=0.9).verdict == "spam"
    past.add(*FILTERED, who=sender("b@shop.example", NONE))
    assert past.decide(shop).verdict == "unsure"
    past.add(*FILTERED, who=sender("b@mail.shop.example", PASS))
    assert past.decide(shop).verdict == "spam"


@pytest.mark.parametrize(
    ("address", "headers", "words", "verdict"),
    [
        ("Boss@Work.example", "", "cash", "ham"),
        ("boss@work.example", FAIL, "rota", "spam"),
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
        'allow = ["boss@work.example", "@Bank.example"]\n'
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
