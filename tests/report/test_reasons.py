"""The explanation by word: in the API, the JSON, the text and spamd's report."""

import json
import math
import re

import pytest
from helpers import HAM, SPAM, TOPICS, about, mail, output
from hypothesis import given, settings
from hypothesis import strategies as st

import spamnb
from spamnb import reasons
from spamnb.features.fields import FIELDS
from spamnb.report.cells import width
from spamnb.report.jsonline import decision_json
from spamnb.report.text import decision_text, report_text

RECEIVED = "Received: from relay.example.net ([192.0.2.7]) by mx.example.org\n"
OFFER = mail(
    "Click here, you will get the Jackpot: http://www.example.net/win !!!", "Casinos", RECEIVED
)
CHINESE = mail("本公司代开发票，价格优惠。", "发票")
LINKED = mail('<a href="http://example.net/voucher"><img></a>', "", "Content-Type: text/html\n")


def trained(path, topics=("ham", "spam"), extra=(OFFER, CHINESE, LINKED), **options):
    sources = [(topic, about(topic, n)) for topic in topics for n in range(15)]
    sources.append(("ham", mail(headers="Received: from home.test by mx.test\n")))
    spamnb.train(sources=[*sources, *(("spam", raw) for raw in extra)], model=path, **options)
    return path


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    many = trained(folder / "many")
    folders = [(f"list {n}", mail(f"garden topic{n} minutes", f"List {n}")) for n in range(48)]
    spamnb.train(sources=folders, model=many)
    return {
        "two": trained(folder / "two"),
        "three": trained(folder / "three", TOPICS),
        "fifty": many,
        "no spam": trained(folder / "good", ("ham", "work"), ()),
        "one": trained(folder / "one", ("ham",), ()),
        "fixed": trained(folder / "fixed", vocabulary=["casino", "cas*", "garden", "unseen"]),
    }


def decided(model, raw, **options):
    return spamnb.Classifier(model, spamnb.Options(**options)).classify(raw)


def words_of(decision, top=None):
    return {reason.name: reason for reason in decision.reasons(top) if reason.kind == "word"}


def weight(row):
    return row.log_likelihood["spam"] - row.log_likelihood["ham"]


PIECES = [*" ".join(TOPICS.values()).split()[::3], *"Casinos the YOU 发票 !!! a@b.c zzz".split()]


@settings(max_examples=150)
@given(
    name=st.sampled_from(["two", "three", "fifty", "no spam", "one", "fixed"]),
    options=st.sampled_from([{}, {"alpha": 1}, {"alpha": 0}, {"measurements": "diagonal"}]),
    top=st.sampled_from([0, 3, 15, None]),
    pieces=st.lists(st.sampled_from(PIECES), max_size=30),
)
def test_the_reasons_add_up_and_fit_the_screen(models, name, options, top, pieces):
    raw = mail(" ".join(pieces[2:]), " ".join(pieces[:2]), RECEIVED)
    decision = decided(models[name], raw, **options)
    rows, prior = decision.reasons(top), decision.explain(0).prior
    for label, score in decision.scores.items():
        listed = math.fsum(row.log_likelihood[label] for row in rows)
        assert prior[label] + listed == pytest.approx(score, abs=1e-6)

    words = [row for row in rows if row.kind == "word"]
    known = [c for c in decision.explain(None).contributions if c.field == "word" and c.present]
    assert len(words) == len(known[:top]) and len(rows) - len(words) <= 8
    assert all(row.name in raw.decode() for row in words)
    text = decision_text(decision, top)
    assert max(map(width, text.split("\n"))) <= 80 and not re.search(r"\bnan\b", text)
    assert text.startswith(f"{decision.label} ")


@pytest.mark.parametrize("options", [{}, {"alpha": 1}])
def test_a_words_row_is_the_one_term_that_its_counts_belong_to(models, options):
    decision = decided(models["two"], OFFER, **options)
    terms = {c.term: c for c in decision.explain(None).contributions if c.field == "word"}
    words = words_of(decision)
    assert words["Casinos"].stem == "casino" and "here" not in words
    for word in words.values():
        term = terms[word.stem]
        assert (word.log_likelihood, word.mails) == (term.log_likelihood, term.mails)


def test_the_weightiest_words_speak_for_the_label(models):
    decision = decided(models["two"], OFFER + b" garden")
    weights = {name: weight(word) for name, word in words_of(decision).items()}
    assert decision.label == "spam" and weights["garden"] < 0
    for_spam = [name for name in weights if name != "garden"]
    assert (decision.weightiest_words(99), decision.weightiest_words(2)) == (for_spam, for_spam[:2])
    good = decided(models["two"], HAM + b" casino").weightiest_words(99)
    assert good and "casino" not in good


def test_bare_text_gets_no_weight_for_headers(models):
    rows = decided(models["two"], b"Is the garden meeting on, or the casino?\n").reasons()
    assert {row.name for row in rows if row.kind == "other"} <= {
        "1 other word",
        "its spelling and punctuation",
        "its pairs of words",
        "its subject and opening",
    }


def test_the_counts_are_the_mails_that_held_the_word(models):
    spam = [about("spam", n) for n in range(15)]
    expected = sum(b"jackpot" in raw for raw in spam) + 1
    word = words_of(decided(models["two"], OFFER))["Jackpot"]
    assert word.mails == {"ham": 0, "spam": expected}


def test_other_evidence_is_named_in_plain_words(models):
    rows = decided(models["two"], OFFER + b"qqq").reasons(2)
    names = [row.name for row in rows if row.kind == "other"]
    assert re.fullmatch(r"\d+ other words", names[0]) and rows[2].note == "1 of them new"
    assert re.fullmatch(r"\d+ other pairs", names[1])
    assert {"the servers it came through", "who sent it, and to whom"} <= {*names}


def test_boilerplate_is_not_called_new(home):
    notice = " This message came from outside the company. Never open unexpected attachments."
    mails = [("spam", about("spam", n) + notice.encode()) for n in range(40)]
    mails += [("ham", about("ham", n) + notice.encode() * (n < 4)) for n in range(40)]
    spamnb.train(sources=mails, model="m")
    (row, *_) = decided("m", mail(f"garden qqq {notice}", "")).reasons(0)
    assert (row.name, row.note) == ("10 other words", "1 of them new, 8 of them boilerplate")


def test_every_field_has_a_row():
    summed = {field for fields in reasons._ROWS.values() for field in fields}
    assert FIELDS.keys() - summed == {"pair"}


def test_a_pair_is_listed_with_its_counts_and_its_own_log_odds(home):
    ham = [("ham", mail(f"here we click {n}", "")) for n in range(5)]
    spam = [("spam", mail(f"we click here {n}", "")) for n in range(5)]
    spamnb.train(sources=ham + spam, model="m")
    found = json.loads(output("classify", "--format", "json", "--model", "m", stdin=b"click here"))
    pair, word = found["reasons"][:2]
    assert (pair["kind"], pair["name"], pair["mails"]) == (
        "pair",
        "click here",
        {"ham": 0, "spam": 5},
    )
    assert pair["log_odds"] == pytest.approx(math.log(5.0274 / 0.0274), abs=0.01)
    assert (word["kind"], word["name"], word["log_odds"]) == ("word", "click", 0)


def test_each_sign_is_a_row_in_plain_words_and_the_rows_add_up(models):
    raw = (
        b"From: Seed Barn <news@seedbarn.example>\nTo: me@x.org\n\ncasino http://seedbarn.example/"
    )
    decision = decided(models["two"], raw)
    weights = {row.name: weight(row) for row in decision.reasons()}
    name = weights["the sender's name matches its domain"]
    assert name < 0 and weights["a link goes to the sender's domain"] == pytest.approx(name * 3 / 7)
    prior = decision.prior[1] - decision.prior[0]
    assert prior + sum(weights.values()) == pytest.approx(decision.spam_log_odds)
    text = decision_text(decision, 15)
    assert "(the sender's name matches its domain)" in text and "--scoring textbook" in text


@pytest.mark.parametrize(
    ("raw", "word", "note"),
    [
        (OFFER, "example", "in www.example.net"),
        (CHINESE, "公", "in 本公司代"),
        (LINKED, "voucher", "link to example.net"),
        (mail("www.example.net, for Example"), "Example", ""),
    ],
)
def test_a_word_that_does_not_stand_alone_says_where_it_is(models, raw, word, note):
    assert words_of(decided(models["two"], raw))[word].note == note


def test_where_a_word_stands_is_a_row_of_its_own(home):
    ham = [("ham", mail(f"{'filler ' * 30} today {n}", "Rota")) for n in range(5)]
    spam = [("spam", mail(f"{'filler ' * 30} {n}", "today")) for n in range(5)]
    spamnb.train(sources=ham + spam, model="m")
    rows = {row.name: row for row in decided("m", mail("", "today")).reasons()}
    assert rows["today"].mails == {"ham": 5, "spam": 5} and abs(weight(rows["today"])) < 0.1
    place = rows["its subject, as written"]
    assert weight(place) > 0.5 and place.note == 'like "today"'


def test_a_fixed_vocabulary_lists_its_entries_as_written(models):
    rows = decided(models["fixed"], mail("Casinos unseen zzz"), alpha=1).reasons()
    assert {(row.name, row.note) for row in rows} == {
        ("Casinos", ""),
        ("Casinos", "as cas*"),
        ("unseen", ""),
        ("the words it lacks", ""),
    }


def test_what_is_no_mail_has_reasons_too(models):
    assert decided(models["two"], b"%PDF-1.4").reasons() == []
    (row,) = decided(models["two"], b"%PDF-1.4", alpha=1).reasons()
    assert row.name == "the words it lacks"


@pytest.mark.parametrize("options", [{}, {"alpha": 1}])
def test_spam_is_always_the_positive_side(models, options):
    for raw in (SPAM + b"garden", HAM + b"casino"):
        text = decision_text(decided(models["two"], raw, **options), 30)
        assert re.search(r"^casino .* \+\d", text, re.M)
        assert not re.search(r"^garden .* \+\d", text, re.M)


def test_the_folder_has_a_column_of_its_own(models):
    text = decision_text(decided(models["three"], about("work", 99)), 5)
    assert "word or pair for for in in in L spam work spam ham work" in " ".join(text.split())
    text = decision_text(decided(models["fifty"], SPAM), 5)
    assert text.split("\n")[3].split() == "word or pair weight in spam in all others L".split()


def test_long_class_names_get_letters(home):
    names = [f"a long name number {n}" for n in range(2)]
    spamnb.train(sources=[("spam", SPAM), (names[0], HAM), (names[1], about("work", 1))])
    text = decision_text(decided(None, HAM), 5)
    assert "word or pair for for in in in L spam A spam A B" in " ".join(text.split())
    assert text.endswith(f"A is {names[0]}\nB is {names[1]}")


def test_the_names_of_sums_stay_whole_with_many_classes(models):
    decision = decided(models["fifty"], HAM)
    text = decision_text(decision, 5)
    assert all(f"({row.name})" in text for row in decision.reasons(5) if row.kind == "other")


def test_the_first_line_gives_one_answer(models):
    sure = decision_text(decided(models["two"], SPAM, threshold=0.5), 0).split("\n")
    assert re.fullmatch(r"spam \(.*% likely\)", sure[0]) and sure[1] == "verdict: spam"
    unsure = decision_text(decided(models["two"], b"casino", threshold=1), 0).split("\n")
    assert re.fullmatch(r"spam is the best guess \(.*%\), but the filter is unsure", unsure[0])
    assert unsure[1].startswith("verdict: unsure, because")


@pytest.mark.parametrize(
    ("verdict", "but"), [("unsure", "the filter is unsure"), ("ham", "the sender decides")]
)
def test_near_certainty_comes_only_after_the_cause_of_another_verdict(models, verdict, but):
    decision = decided(models["two"], SPAM, alpha=1)._replace(verdict=verdict, reason="of Ann")
    assert report_text(decision).split("\n")[:2] == [
        f"spam is the best guess, but {but}",
        f"verdict: {verdict}, because of Ann (spam: over 99.99%)",
    ]


@pytest.mark.parametrize("name", ["two", "three"])
def test_the_total_needed_is_where_the_verdict_turns(models, name):
    at_the_cut = decided(models[name], OFFER).probabilities["spam"]
    text = " ".join(decision_text(decided(models[name], OFFER, threshold=at_the_cut), 0).split())
    total, needed = re.search(r"\(total\) (\S+) .* a total of (\S+)\.", text).groups()
    assert total == needed


def test_every_view_has_the_same_rows(models):
    classifier = spamnb.Classifier(models["two"])
    decision, rows = classifier.classify(OFFER), classifier.reasons(OFFER)
    listed = json.loads(decision_json("-", decision, 15))["reasons"]
    assert [(r["kind"], r["name"], r["log_likelihood"], r.get("mails")) for r in listed] == [
        row[:4] for row in rows
    ]
    text = output("classify", "--model", models["two"], stdin=OFFER)
    for view in (text, report_text(decision)):
        for row, line in zip(rows, view.split("\n")[5:]):
            assert row.name in line and f"{weight(row):+.3f}" in line
    assert report_text(classifier.classify(CHINESE)).isascii()
