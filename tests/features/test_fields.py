"""The terms of each field."""

import pytest
from helpers import mail

import spamnb
from spamnb.features.extract import Extractor
from spamnb.features.fields import FIELDS
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail

LETTER = b"""Received: from mx.example.org ([192.0.2.7]) by in.example.net
From: Ann <ann@example.org>
Date: Mon, 5 Jan 2026 10:00:00 +0100
Message-ID: <A1@pc.example.org>
X-Mailer: Quill 12.4
Subject: Hi!
Content-Type: text/plain; charset=utf-8

Watering
the beds...
"""
TERMS = {
    "word": {"hi", "water", "bed"},
    "pair": {"hi watering", "watering the", "the beds"},
    "plain": {"the"},
    "spelling": {"Hi!", "Watering", "beds..."},
    "opening": {"Hi!_Watering_the_beds..."[at : at + 4] for at in range(21)},
    "prefix": {"hi", "water", "the", "beds"},
    "line": {"Watering", "the beds"},
    "subject": {"Hi!"},
    "symbol": {"!", "..."},
    "length": {"under 8 words", "a subject of under 10 characters"},
    "origin": {"mx.example.org", "example.org", "org", "192", "192.0", "192.0.2"}
    | {"in.example.net", "example.net", "net"},
    "address": {"from ann", "from example.org"}
    | {"message-id pc.example.org", "message-id example.org", "message-id org"},
    "form": {"from Aa <a@a.a>", "date Aa, 9 Aa 9 9:9:9 +9", "zone +0100", "message-id <A9"}
    | {"part text/plain utf-8"},
    "header": {"x-mailer quill 9.9"},
    "hidden": set(),
}
HTML = "Content-Type: text/html\n"
UTF8 = "Content-Type: text/plain; charset=utf-8\n"


def read(raw):
    return Mail(canonical(raw))


def terms(raw, vocabulary=()):
    return Extractor(vocabulary=vocabulary).features(read(raw)).terms


def hiding(words):
    hidden = " ".join(f"garden{n}" for n in range(words))
    return mail(f'<div style="display:none">{hidden}</div><p>Win cash</p>', headers=HTML)


@pytest.mark.parametrize("field", FIELDS)
def test_the_terms_of_each_field(field):
    assert terms(LETTER)[field] == TERMS[field]


@pytest.mark.parametrize("field", sorted(FIELDS.keys() - {"hidden", "length"}))
def test_each_field_speaks_in_the_verdict(field):
    other = b"Received: from a.test by b.test\nFrom: x@y.test\nX-Mailer: Z\nSubject: No\n\ngo away?"
    spamnb.train(sources=[("spam", LETTER), ("ham", other)])
    listed = spamnb.Classifier().explain(LETTER, None).contributions
    assert sum(term.log_likelihood["spam"] for term in listed if term.field == field) > 0


def test_only_much_hidden_text_is_a_term_and_its_words_are_none():
    plain = terms(mail("<p>Win cash</p>", headers=HTML))
    assert terms(hiding(40)) == plain
    assert terms(hiding(200)) == plain | {"hidden": {"much text is hidden"}}


@pytest.mark.parametrize("disguised", ["Wаtеring the bеds", "W\u200batering the be\u00adds"])
def test_disguised_letters_give_the_same_terms(disguised):
    assert terms(mail(disguised, headers=UTF8)) == terms(mail("Watering the beds", headers=UTF8))


@pytest.mark.parametrize(
    ("text", "is_disguised"),
    [
        ("ᴡɪɴ ᴄᴀꜱʜ ɴᴏᴡ " * 5, True),
        ("Wіn cаsh nоw " * 5, True),
        ("ᴡɪɴ ᴄᴀꜱʜ ɴᴏᴡ", False),
        ("Поливайте грядки утром " * 9, False),
        ("Tưới cây vào buổi sáng " * 9, False),
        ("News for the garden " + "\u200c\u00a0" * 90, False),
    ],
)
def test_disguising_most_words_is_a_term(text, is_disguised):
    assert bool(terms(mail(text, headers=UTF8))["hidden"]) == is_disguised


def test_blanks_before_the_text_change_no_term():
    assert terms(mail(" \n" * 50_000 + "Win cash!")) == terms(mail("Win cash!"))


def test_both_ends_of_a_long_text_are_read_and_all_of_its_words():
    filler = " ".join(f"w{n}" for n in range(2000))
    found = terms(mail(f"Dear Sir {filler} marigolds {filler} Kind regards"))
    assert {"dear sir", "kind regards"} <= found["pair"]
    assert "marigold" in found["word"]
    assert sum(len(held) for field, held in found.items() if field != "word") < 500


def test_no_term_holds_a_control_code():
    raw = mail("a\x07b \x9b! c\x00d\te", "s\x07t", f"{UTF8}X-Mailer: q\x07\nTo: \x07@x\n")
    assert all(term.isprintable() for held in terms(raw).values() for term in held)


def test_a_fixed_vocabulary_lets_no_other_word_count():
    found = terms(LETTER, vocabulary=["water"])
    assert {f for f in found if FIELDS[f].is_made_of_words} == {"word"}
    assert found["word"] == {"water"}


def test_measurements():
    measured = Extractor().features(read(b"Subject: x\n\nWIN 20 now!")).measurements
    assert (measured["capitals"], measured["digits"]) == (250, 167)  # of 11 characters, plus one
    assert measured["log-words"] == 1609  # log(1 + 4)
    assert Extractor().features(read(LETTER), measured=False).measurements == {}
