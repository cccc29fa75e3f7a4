"""The fit: held-out scores, the cut, the probabilities, and a floor on accuracy."""

import math
import random

import numpy as np
import pytest
from helpers import mail, write
from sklearn.linear_model import LogisticRegression

import spamnb
from spamnb.bayes.counts import Counts
from spamnb.bayes.matrix import FieldMatrix, LearnedMail, ones_at
from spamnb.features.extract import Extractor
from spamnb.legacy.fit import from_earlier_fit
from spamnb.legacy.format1 import from_format_1
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.scoring import fit as fitting
from spamnb.scoring import signs
from spamnb.scoring.calibration import calibration
from spamnb.scoring.cut import without_wrong_labels
from spamnb.scoring.fit import HeldOut, fit
from spamnb.scoring.fitted import VERSION, Arrival, Fit, unfitted
from spamnb.scoring.held_out import folds_of, held_out_log_odds
from spamnb.scoring.judge import Judge, Options

WORDS = [a + b + c + "x" for a in "bdfgklmprt" for b in ("ao", "iu", "ou") for c in "bdgkmnptvz"]


def written(label, number):
    """Both classes use every word, each at its own rate, so no word decides a mail."""
    chance = random.Random(f"{label}{number}")
    rates = [4 if (place % 2 == 0) == (label == "spam") else 1 for place in range(len(WORDS))]
    words = chance.choices(WORDS, rates, k=chance.randint(30, 90))
    raw = mail(" ".join(words), " ".join(words[:3]), f"Message-ID: <{label}{number}@x.org>\n")
    return raw.replace(b"ann@", f"{label}{number}@".encode())


def features_of(raw):
    return Extractor().features(Mail(canonical(raw)))


def counted(examples):
    counts = Counts()
    for label, features in examples:
        counts.learn(label, features)
    return counts


def as_arrays(examples, public=False):
    counts = counted(examples)

    def matrix_of(field, positions):
        held = [examples[position][1].terms[field] for position in positions]
        numbers = {}
        terms = [numbers.setdefault(term, len(numbers)) for mail in held for term in mail]
        good, spam = np.array([*counts.rows_of(field, numbers)], int).reshape(-1, 2).T
        totals = counts.total(field, "ham"), counts.total(field, "spam")
        x = ones_at(np.array(terms, int), [*map(len, held)], len(numbers))
        return FieldMatrix(x, np.array([*numbers]), good, spam, *totals)

    return [LearnedMail(label, public) for label, _ in examples], matrix_of


@pytest.fixture(scope="module")
def examples():
    sizes = {"ham": 60, "spam": 30}
    return [(c, features_of(written(c, n))) for c, size in sizes.items() for n in range(size)]


@pytest.fixture(autouse=True)
def no_boilerplate(monkeypatch):
    """Many tests here give the fit scores, and no terms."""
    monkeypatch.setattr(fitting, "find_boilerplate", lambda *_: None)


def normal(mean, deviation, size, seed=0):
    return np.sort(np.random.default_rng(seed).normal(mean, deviation, size))


def held(scores, **arrival):
    return [HeldOut(score, Arrival(**arrival)) for score in scores]


def fit_scores(ham, spam):
    return fitting.fit_scores(held(ham), held(spam), max(1, np.median(spam)))


def folds(mails, senders=None, most=3000):
    return folds_of(mails, senders or [""] * len(mails), most)


def from_shops(score, domains, **arrival):
    like_a_shop = signs.NAME.bit | signs.LINK.bit
    shown = [signs.Shown(like_a_shop, f"shop{n}") for n in range(domains)]
    return [HeldOut(score, Arrival("news", one, **arrival)) for one in shown]


def test_a_held_out_score_is_the_scorers_without_that_group(examples):
    mails, matrix_of = as_arrays(examples)
    scores = held_out_log_odds(mails, matrix_of, folds(mails))
    for block in folds(mails):
        others = counted(example for at, example in enumerate(examples) if at not in block)
        judge = Judge(others, Fit(VERSION, 0.0, scale=1.0), Options())
        expected = [judge.decide(examples[at][1]).spam_log_odds for at in block]
        assert scores[block] == pytest.approx(expected, abs=1e-6)


def test_hiding_counts_in_a_held_out_score(examples):
    label, features = examples[-1]
    hiding = label, features._replace(terms=features.terms | {"hidden": {"much"}})
    before, after = (
        held_out_log_odds(*as_arrays([*examples[:-1], e]), [[88, 89]])
        for e in (examples[-1], hiding)
    )
    assert (after - before)[-2:] == pytest.approx([0, math.log((1 / 30 + 0.05) / 0.0025) / 2])


def test_only_the_mails_of_a_group_are_scored(examples):
    scores = held_out_log_odds(*as_arrays(examples), [[0, 70]])
    assert np.flatnonzero(~np.isnan(scores)).tolist() == [0, 70]


def test_mail_without_senders_is_held_out_in_thirds_by_time():
    kinds = [("ham", True)] * 6 + [("spam", False)] * 3 + [("ham", False), ("work", False)] * 3
    mails = [LearnedMail(*kind) for kind in kinds]
    assert folds(mails) == [[0, 1, 6, 9, 10], [2, 3, 7, 11, 12], [4, 5, 8, 13, 14]]
    assert folds(mails, most=3) == [[3, 6, 12], [4, 7, 13], [5, 8, 14]]


def test_a_senders_good_mail_is_held_out_together_in_whatever_order_it_came():
    senders = [f"shop{n}" for n in range(6) for _ in range(4)]
    for seed in range(5):
        random.Random(seed).shuffle(senders)
        found = folds([LearnedMail("ham", False)] * 24, senders)
        by_sender = [sorted({senders[at] for at in fold}) for fold in found]
        assert by_sender == [["shop0", "shop3"], ["shop1", "shop4"], ["shop2", "shop5"]]


def test_the_cut_worked_by_hand():
    ham, spam = [-3.0] * 95 + [0, 1, 3, 4, 6], [0.0] * 5 + [9.0] * 20
    assert fit_scores(ham, spam).cut == pytest.approx(3 + 40 * math.sqrt(0.02) - 2.5, abs=1e-4)


def test_the_cut_stays_above_good_mail_that_is_close_to_spam():
    assert fit_scores([-4.0] * 2900 + [5.0] * 100, [2.0] * 400 + [9.0] * 2600).cut == 5.15


@pytest.mark.parametrize(("shops", "cut"), [(0, 12), (10, 9.6), (40, 6), (120, 3)])
def test_the_cut_sinks_as_the_model_sees_more_shops(shops, cut):
    good = held([-1.0] * 3000, address="friend") + from_shops(-1.0, shops)
    assert fitting.fit_scores(good, held([2.0] * 99 + [20.0] * 900), 20).cut == pytest.approx(cut)


def test_a_firm_that_writes_to_a_mailing_list_is_no_shop():
    good = from_shops(-15.0, 1000, is_in_conversation=True)
    assert fitting.fit_scores(good, held([20.0] * 1000), 20).cut == 12


@pytest.mark.parametrize("dragged", range(1, 8))
def test_a_few_wrong_drags_do_not_set_the_cut_of_a_small_model(dragged):
    ham, spam = normal(-10, 1.5, 150), normal(10, 3, 150)
    slipped = np.concatenate([ham, normal(9, 3, dragged, seed=dragged)])
    assert fit_scores(slipped, spam).cut == pytest.approx(fit_scores(ham, spam).cut, abs=0.1)


def test_the_catch_to_expect_leaves_out_the_spam_of_known_senders():
    spam = held([6.0] * 80) + held([6.0] * 20, was_known=lambda: True)
    assert fitting.fit_scores(held(normal(-2, 1, 1000)), spam, 6).spam_caught == 0.8


@pytest.mark.parametrize(("new", "lost"), [(29, None), (98, 0.01)])
def test_the_loss_among_new_senders_rests_on_their_first_mails_alone(new, lost):
    ham = held([-9.0] * 3000, was_known=lambda: True) + held([-2.0] * new, is_first=True)
    fitted = fitting.fit_scores(ham, held(normal(8, 2, 500)), 8)
    assert (fitted.new_senders, fitted.new_sender_lost) == (new, lost)


def test_the_cut_of_release_2_0_serves_until_it_is_refitted():
    stored = {
        "version": 10,
        "cut": 2.2,
        "scale": 1.5,
        "prior": 0.0,
        "ham_lost": 0.001,
        "spam_caught": 0.9,
    }
    fitted = from_earlier_fit(stored, {"ham": 900, "spam": 900})
    assert (fitted.cut, fitted.scale, fitted.typical_spam) == (2.2, 1.5, 2.2 / 0.6)
    assert from_earlier_fit(stored | {"version": 9}, {"ham": 9}) == unfitted({"ham": 9})


def test_the_cut_loses_a_few_good_mails_in_a_thousand_at_most_and_says_so():
    fitted = fit_scores(normal(-4, 2.5, 3000), normal(6, 2.5, 1000))
    lost = np.mean(normal(-4, 2.5, 10**6, seed=1) >= fitted.cut)
    caught = np.mean(normal(6, 2.5, 10**6, seed=1) >= fitted.cut)
    assert 0.0005 < lost < 0.007
    assert fitted.ham_lost == pytest.approx(lost, abs=0.002)
    assert fitted.spam_caught == pytest.approx(caught, abs=0.03)


@pytest.mark.parametrize(("misfiled", "most"), [(30, 0.5), (90, 1.5)])
def test_misfiled_spam_raises_the_cut_a_little_and_does_not_lower_it(misfiled, most):
    ham, spam = normal(-4, 2.5, 3000), normal(7, 2.5, 1000)
    untidy = np.concatenate([ham, normal(7, 2.5, misfiled, seed=1)])
    assert 0 <= fit_scores(untidy, spam).cut - fit_scores(ham, spam).cut <= most


def test_at_most_a_tenth_of_the_ham_is_taken_for_misfiled():
    assert len(without_wrong_labels(normal(0, 1, 1000), normal(0, 1, 1000, seed=1), 1)) == 900


def test_sides_that_cannot_be_told_apart_lose_no_ham():
    ham = normal(0, 1, 1000)
    assert fit_scores(ham, normal(0, 1, 1000, seed=1)).cut > ham.max()


def test_sides_far_apart_leave_room_for_new_kinds_of_good_mail():
    fitted = fit_scores([-9.0] * 3000, [5.0] * 200 + [14.0] * 800)
    assert fitted.cut == pytest.approx(0.4 * 14)
    assert fitted.spam_caught == 0.8
    assert fitted.ham_lost > 0


def test_the_calibration_equals_scikit_learns():
    ham, spam = normal(-1, 1, 3000), normal(2, 1, 300)
    labels = [0] * len(ham) + [1] * len(spam[3:])  # less its lowest hundredth
    regression = LogisticRegression(C=1e9, class_weight="balanced")
    regression.fit(np.concatenate([ham, spam[3:]])[:, None], labels)
    expected = regression.coef_[0, 0], regression.intercept_[0]
    assert calibration(ham, spam) == pytest.approx(expected, rel=0.02)


def test_the_fitted_prior_never_favours_spam():
    assert calibration(normal(-5, 1, 100), normal(-1, 1, 100))[1] == 0


def test_the_public_corpus_gets_a_higher_cut(examples, monkeypatch):
    scores = np.array([-9.0] * 60 + [2.0] * 10 + [10.0] * 20)
    monkeypatch.setattr(fitting, "held_out_log_odds", lambda *_: scores)
    assert fit(*as_arrays(examples)).cut < 5
    borrowed = fit(*as_arrays(examples, public=True))
    assert borrowed.cut == 5.3 and borrowed.prior <= -0.7


def test_beside_the_public_corpus_the_cut_follows_the_users_own_ham(monkeypatch):
    kinds = [("ham", True)] * 3000 + [("ham", False)] * 100 + [("spam", True)] * 100
    scores = np.array([-9.0] * 3000 + [4.0] * 100 + [9.0] * 100)
    monkeypatch.setattr(fitting, "held_out_log_odds", lambda *_: scores)
    mails = [LearnedMail(*kind) for kind in kinds]
    assert fit(mails, None).cut > 6


@pytest.mark.parametrize("sizes", [{}, {"ham": 40}, {"ham": 40, "spam": 11}])
def test_too_little_mail_gets_a_safe_cut_without_a_fit(sizes):
    mails = [LearnedMail(label, False) for label, size in sizes.items() for _ in range(size)]
    assert fit(mails, None) == unfitted(sizes)


def test_the_safe_cut_sinks_as_mail_is_added():
    cuts = [unfitted({"ham": ham, "spam": spam}).cut for ham, spam in ((4, 9), (9, 9), (99, 5))]
    assert cuts == pytest.approx([2.5 + 12 / 2, 2.5 + 12 / 3, 2.5 + 12 / 5])


def test_a_format_1_model_keeps_the_threshold_that_it_had():
    calibration = {"scale": 0.75, "ham_reach": 0.0, "spam_level": 9.0}
    fitted = from_format_1(calibration, {"ham": 400, "spam": 400})
    assert fitted.threshold == pytest.approx(1 / (1 + math.exp(-0.75 * (9 / 2 + 12 / 20))))
    assert fitted.version != VERSION


@pytest.mark.parametrize(("ham", "enlarged"), [(400, 1), (4800, 4**0.25), (40_000, 7**0.25)])
def test_a_format_1_models_cut_suits_its_smaller_scores(ham, enlarged):
    calibration = {"scale": 0.75, "ham_reach": 4.0, "spam_level": 9.0}
    cut = from_format_1(calibration, {"ham": ham, "spam": 400}).cut
    assert cut == pytest.approx((0.8 * (4 + 3) - 1.1) / enlarged)


@pytest.mark.parametrize(
    ("ham", "spam", "misfiled", "least_caught"),
    [(300, 300, 0, 0.8), (300, 300, 3, 0.8), (300, 30, 0, 0.5), (5, 5, 0, 0), (10, 200, 0, 0)],
)
def test_a_floor_on_accuracy(home, ham, spam, misfiled, least_caught):
    sources = [("ham", written("ham", n)) for n in range(ham)]
    sources += [("spam", written("spam", n)) for n in range(spam)]
    sources += [("ham", written("spam", -1 - n)) for n in range(misfiled)]
    for number, (label, raw) in enumerate(sources):
        write(home / "c" / label / f"{number}.eml", raw)
    spamnb.train(home / "c", jobs=1)
    classify = spamnb.Classifier().classify
    lost, caught = (
        sum(classify(written(label, 1000 + n)).verdict == "spam" for n in range(200))
        for label in ("ham", "spam")
    )
    assert lost == 0
    assert caught >= least_caught * 200
