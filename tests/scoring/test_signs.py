"""The sender's signs as terms of the score."""

import pytest

import spamnb
from spamnb.scoring import signs
from spamnb.scoring.signs import FREE_REPLY_TO, GOOD_SIGNS, LINK, NAME, NO_FROM, NO_TO, Shown


def total(bits, fields=0.0, has_failed_checks=False, is_spam_domain=False):
    shown = Shown(bits, "shop", has_failed_checks)
    return sum(signs.terms(shown, fields, 10.0, is_spam_domain).values())


def test_each_sign_weighs_a_share_of_a_typical_spam():
    assert [total(sign.bit) for sign in signs.SIGNS] == pytest.approx([-7, -4, -3, 4, 4, 2])


def test_failed_checks_weaken_the_good_signs_alone():
    assert total(GOOD_SIGNS | NO_TO.bit, has_failed_checks=True) == pytest.approx(-14 * 0.4 + 2)


def test_a_domain_that_sends_spam_gains_nothing():
    assert total(GOOD_SIGNS | NO_FROM.bit | FREE_REPLY_TO.bit, is_spam_domain=True) == 8


def test_the_words_of_a_sender_who_goes_by_its_own_name_count_as_a_typical_spam_at_most():
    assert 25 + total(NAME.bit, fields=25) == pytest.approx(10 - 7)
    assert 25 + total(LINK.bit, fields=25) == pytest.approx(25 - 3)


def written(name, domain, text, number):
    head = f"From: {name} <n{number}@{domain}>\nTo: me@home.example\nSubject: note {number}\n"
    return f"{head}\n{text} https://{domain}/{number}\n".encode()


def test_a_shops_first_mail_stays_where_the_same_words_from_a_stranger_are_junked(home):
    offer, talk = "discount voucher order shipping today", "patch review kernel driver merge"
    mails = [("ham", written("Bob", "gmail.com", talk, n)) for n in range(100)]
    mails += [("spam", written("Deals", f"x{n}q.example", offer, n)) for n in range(80)]
    mails += [("spam", written("Pill Barn", "pillbarn.example", offer, n)) for n in range(20)]
    spamnb.train(sources=mails)
    classify = spamnb.Classifier().classify
    assert classify(written("Seed Barn", "seedbarn.example", offer, 900)).verdict != "spam"
    assert classify(written("Seed Barn", "gmail.com", offer, 900)).verdict == "spam"
    assert classify(written("Pill Barn", "pillbarn.example", offer, 900)).verdict == "spam"
