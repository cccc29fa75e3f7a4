"""Text that is added to many senders' mail is not scored, and a campaign's text is."""

import random

import pytest
from helpers import write

import spamnb
from spamnb.features.extract import Extractor
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.scoring.boilerplate import find_boilerplate
from spamnb.scoring.fitted import VERSION, Fit
from spamnb.scoring.held_out import held_out_log_odds
from spamnb.scoring.judge import Judge
from spamnb.store.ledger import Entry
from spamnb.store.recount import Recount
from spamnb.store.terms import pack_features

WARNING = (
    "CAUTION: This email originated from outside of the organization. Do not click links or "
    "open attachments unless you recognize the sender and know the content is safe."
)
GERMAN = "ACHTUNG: Diese E-Mail stammt von einem externen Absender. Öffnen Sie keine Anhänge."
CHINESE = "注意：此邮件来自组织外部。除非您认识发件人并确认内容安全，否则请勿点击链接或打开附件。"
SCANNED = "This message has been scanned for viruses and dangerous content, and seems to be clean."
PITCH = "Your parcel is held at customs. Pay the small release fee today, or it will be destroyed."
NOTE = "See you at noon."


def words(kind, chance, size):
    """Made-up words: a hundred of each kind, and half of a text is of the kind that all use."""
    kinds = chance.choices([kind, "com"], k=size)
    return " ".join(k + "".join(chance.choices("bdgkmnprtz", k=2)) for k in kinds)


def written(text, subject="Today", number=0, top="", bottom="", tag="", html=False):
    body = f"{top}\n\n{text}\n\n{bottom}".strip()
    if html:
        body = f'<div style="background:yellow"><b>{top}</b></div><p>{text}</p><p>{bottom}</p>'
    return (
        f"From: someone{number}@example.com\nSubject: {tag}{subject}\n"
        f"Content-Type: text/{'html' if html else 'plain'}; charset=utf-8\n\n{body}\n"
    ).encode()


def about(label, number, **added):
    chance = random.Random(f"{label}{number}")
    text, subject = words(label, chance, 50), words(label, chance, chance.randint(1, 6))
    return written(text, subject, f"{label}{number}", **added)


def train(folder, ham, spam):
    for label, mails in (("ham", ham), ("spam", spam)):
        for number, raw in enumerate(mails):
            write(folder / "mail" / label / f"{number:03}.eml", raw)
    spamnb.train(folder / "mail", model=folder / "model")
    return spamnb.Classifier(folder / "model")


def with_added(folder, in_ham, in_spam, **added):
    """A model of 100 good mails and 60 spam, of which so many have the text."""
    html = {"html": added.get("html", False)}
    ham = [about("ham", n, **(added if n < in_ham else html)) for n in range(100)]
    spam = [about("spam", n, **(added if n < in_spam else html)) for n in range(60)]
    return train(folder, ham, spam)


def score(classifier, raw):
    """What the text adds to the log-odds of spam."""
    scores = classifier.classify(raw).scores
    return scores["spam"] - scores["ham"]


@pytest.mark.parametrize(
    ("in_ham", "in_spam", "added"),
    [
        (4, 60, {"top": WARNING}),
        (4, 60, {"top": WARNING, "html": True}),
        (0, 60, {"top": WARNING}),
        (0, 36, {"top": GERMAN}),
        (2, 12, {"top": GERMAN}),
        (4, 60, {"top": CHINESE}),
        (4, 60, {"bottom": SCANNED}),
        (4, 60, {"bottom": SCANNED, "html": True}),
        (4, 60, {"tag": "[EXTERNAL] "}),
        (20, 55, {"tag": "[EXT] ", "top": WARNING, "bottom": SCANNED}),
    ],
)
def test_added_text_does_not_junk_a_short_note(tmp_path, in_ham, in_spam, added):
    classifier = with_added(tmp_path, in_ham, in_spam, **added)
    assert classifier.classify(written(NOTE, **added)).verdict != "spam"
    assert score(classifier, written(NOTE, **added)) < score(classifier, written(NOTE)) + 1
    verdicts = [classifier.classify(about("spam", n, **added)).verdict for n in range(100, 120)]
    assert verdicts == ["spam"] * 20


def test_a_lists_footer_does_not_excuse_the_spam_that_it_passes_on(tmp_path):
    classifier = with_added(tmp_path, 60, 2, bottom=SCANNED)
    text = words("spam", random.Random(1), 12)
    plain = score(classifier, written(text))
    assert score(classifier, written(text, bottom=SCANNED)) == pytest.approx(plain, abs=1)


@pytest.mark.parametrize(
    ("copies", "misfiled", "padding"), [(20, 0, 0), (50, 0, 0), (20, 2, 0), (40, 0, 40)]
)
def test_a_campaign_that_repeats_its_text_is_caught(tmp_path, copies, misfiled, padding):
    def copy(number):
        return written(f"{PITCH} {words('ham', random.Random(number), padding)}", number=number)

    ham = [about("ham", n) for n in range(100)] + [copy(100 + n) for n in range(misfiled)]
    spam = [about("spam", n) for n in range(60 - copies)] + [copy(n) for n in range(copies)]
    random.Random(0).shuffle(spam)
    classifier = train(tmp_path, ham, spam)
    assert not classifier.file.model().fit.boilerplate
    assert classifier.classify(copy(200)).label == "spam"


def test_a_warning_is_told_from_a_campaign_that_fills_the_junk_folder(tmp_path):
    ham = [about("ham", n, top=WARNING if n < 4 else "") for n in range(100)]
    classifier = train(tmp_path, ham, [written(PITCH, number=n, top=WARNING) for n in range(30)])
    assert classifier.classify(written(NOTE, "Lunch", top=WARNING)).verdict != "spam"
    assert classifier.classify(written(PITCH, number=99, top=WARNING)).verdict == "spam"


def test_added_text_is_not_listed_and_the_explanation_adds_up(tmp_path):
    decision = with_added(tmp_path, 4, 60, top=WARNING).classify(about("spam", 100, top=WARNING))
    prior, listed, rest = decision.explain(None)
    assert "caution" not in {term.term for term in listed}
    total = prior["spam"] + rest["spam"] + sum(term.log_likelihood["spam"] for term in listed)
    assert total == pytest.approx(decision.scores["spam"])


def test_added_text_is_still_counted_and_the_textbook_scores_it(tmp_path):
    with_added(tmp_path, 4, 60, top=WARNING)
    textbook = spamnb.Classifier(tmp_path / "model", spamnb.Options(scoring="textbook"))
    assert [*textbook.file.model().counts.rows_of("word", ["caution"])] == [(4, 60)]
    listed = textbook.explain(written(NOTE, top=WARNING), None).contributions
    assert "caution" in {term.term for term in listed if term.present}


def test_a_held_out_score_leaves_out_what_the_verdict_does():
    labels = ["ham"] * 40 + ["spam"] * 30
    raws = [about(c, n, top=WARNING * (n > 35)) for n, c in enumerate(labels)]
    features = [Extractor().features(Mail(canonical(raw))) for raw in raws]
    entries = [Entry(c, "", 0, False, "", pack_features(f)) for c, f in zip(labels, features)]
    whole, others = Recount(entries), Recount(entries[:-1])
    found = find_boilerplate(whole.mails, whole.matrix_of)
    judge = Judge(others.counts(), Fit(VERSION, 0.0, 1.0, boilerplate=found), spamnb.Options())
    held_out = held_out_log_odds(whole.mails, whole.matrix_of, [[69]])[69]
    assert found and held_out == pytest.approx(judge.decide(features[69]).spam_log_odds, abs=1e-6)
