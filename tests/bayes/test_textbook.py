"""The textbook scorer and the Gaussian terms, against worked examples, scikit-learn and scipy."""

import json
import math
import random

import numpy as np
import pytest
from helpers import TOPICS, classified, mail, make_corpus, output, run, write
from scipy import sparse, stats
from sklearn.naive_bayes import BernoulliNB

from spamnb.bayes.counts import Counts, Features
from spamnb.scoring.fitted import unfitted
from spamnb.scoring.judge import Judge, Options


def train_table(home, **classes):
    """Each class is its number of texts, and how many of them hold each word."""
    for label, (size, holding) in classes.items():
        for number in range(size):
            words = [word for word, count in holding.items() if number < count]
            write(home / "c" / label / f"{number}.txt", " ".join(words))
    run("train", "c")


def test_pupils(home):
    train_table(home, german=(17, {"girl": 10}), other=(13, {"girl": 4}))
    assert classified(b"girl", "--alpha", 0)["probabilities"]["german"] == pytest.approx(10 / 14)


def test_weather(home):
    train_table(home, yes=(9, {"sunny": 3}), no=(5, {"sunny": 2}))
    answer = classified(b"sunny", "--alpha", 0)
    assert answer["probabilities"] == pytest.approx({"yes": 0.6, "no": 0.4})


def test_fruit(home):
    train_table(
        home,
        banana=(500, {"long": 400, "sweet": 350, "yellow": 450}),
        orange=(300, {"sweet": 150, "yellow": 300}),
        other=(200, {"long": 100, "sweet": 150, "yellow": 50}),
    )
    answer = classified(b"long sweet yellow", "--alpha", 0)
    assert answer["scores"].pop("orange") is None
    assert [*map(math.exp, answer["scores"].values())] == pytest.approx([0.252, 0.01875])
    assert answer["probabilities"]["banana"] == pytest.approx(0.9307, abs=1e-4)


def test_smoothing(home):
    train_table(home, a=(100, {"rare": 3}), b=(1, {}))
    for alpha, expected in ((1, 4 / 102), (100, 103 / 300), (1000, 1003 / 2100)):
        (term,) = classified(b"rare", "--alpha", alpha)["contributions"]
        assert math.exp(term["log_likelihood"]["a"]) == pytest.approx(expected)
        facts = json.loads(output("inspect", "rare", "--alpha", alpha, "--format", "json"))
        assert facts["words"][0]["classes"]["a"]["p_present"] == pytest.approx(expected)


@pytest.mark.parametrize(("alpha", "prior"), [(1, "counts"), (0.1, "uniform")])
def test_textbook_equals_scikit_learn(home, alpha, prior):
    chance, words = random.Random(0), " ".join(TOPICS.values()).split()
    for number in range(60):
        text = " ".join(chance.sample(words, chance.randint(1, 20)))
        write(home / "c" / chance.choice("abc") / f"{number}.eml", mail(text, str(number)))
    run("preprocess", "c", "--matrix", "x.npz")
    run("train", "c")
    x, names = sparse.load_npz("x.npz"), np.load("x.npz")
    fitted = BernoulliNB(alpha=alpha, fit_prior=prior == "counts").fit(x, names["labels"])
    options = "--alpha", alpha, "--prior", prior, "--format", "json"
    lines = output("classify", *names["sources"], *options).splitlines()
    ours = [[*json.loads(line)["scores"].values()] for line in lines]
    np.testing.assert_allclose(ours, fitted.predict_joint_log_proba(x), atol=1e-9)


def test_all_lists_absent_words_even_those_never_seen(home):
    run("train", make_corpus(home / "c", 3), "--vocabulary", write(home / "V", "garden\nzebra"))
    answer = classified(b"nothing known", "--alpha", 1, "--all")
    listed = {
        c["term"]: (c["present"], c["log_likelihood"]["ham"]) for c in answer["contributions"]
    }
    assert listed.keys() == {"garden", "zebra"}
    assert listed["zebra"] == (False, pytest.approx(math.log(4 / 5)))
    assert (answer["rest"], answer["verdict"]) == ({"ham": 0, "spam": 0}, "unsure")


@pytest.mark.parametrize(
    ("text", "sizes", "cause"), [(b"red blue", (2, 3), "impossible"), (b"both", (2, 2), "tied")]
)
def test_with_no_winner_the_label_follows_the_prior(home, text, sizes, cause):
    first, second = sizes
    word = {"both": 1} if cause == "tied" else {}
    train_table(home, ham=(first, word or {"red": 1}), spam=(second, word or {"blue": 1}))
    answer = classified(text, "--alpha", 0)
    assert (answer["label"], answer["verdict"]) == ("spam" if second > first else "ham", "unsure")
    assert cause in output("classify", "--alpha", 0, stdin=text)


@pytest.mark.parametrize("kind", ["diagonal", "full"])
def test_gaussian_terms_equal_scipy(kind):
    data = np.random.default_rng(0).integers(0, 900, (2, 30, 3)).cumsum(axis=2)
    counts = Counts()
    for label, rows in zip(("ham", "spam"), data):
        for row in rows:
            counts.learn(label, Features({}, dict(zip("abc", row.tolist()))))
    judge = Judge(counts, unfitted(counts.mails), Options(alpha=1, measurements=kind))
    scores = judge.decide(Features({}, {"a": 100, "b": 900, "c": 2000})).scores
    for score, rows in zip(scores.values(), data / 1000):
        covariance = np.cov(rows.T) if kind == "full" else rows.var(axis=0, ddof=1)
        density = stats.multivariate_normal(rows.mean(axis=0), covariance).logpdf([0.1, 0.9, 2])
        assert score == pytest.approx(math.log(0.5) + density)
