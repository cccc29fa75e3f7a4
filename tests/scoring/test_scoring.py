"""The default scorer: its formulas worked by hand, and the verdict."""

import math
import random

import pytest
from helpers import HAM, SPAM, TOPICS, about, classified, mail, make_corpus, output, run, write
from hypothesis import given
from hypothesis import strategies as st

import spamnb
from spamnb.bayes.counts import Counts, Features
from spamnb.scoring.fitted import VERSION, Fit
from spamnb.scoring.judge import Judge, Options
from spamnb.scoring.vote import hiding_log_odds, term_log_odds

PLAIN_FIT = Fit(VERSION, cut=3.0, scale=1.0)
HIDES = {"hidden": {"much text is hidden"}}


def text(words, **fields):
    return Features({"word": set(words.split()), **fields}, {})


def counted(**classes):
    """Each class is a list of texts or of features."""
    counts = Counts()
    for label, mails in classes.items():
        for one in mails:
            counts.learn(label, text(one) if isinstance(one, str) else one)
    return counts


def decided(counts, features, fit=PLAIN_FIT, **options):
    return Judge(counts, fit, Options(**options)).decide(features)


@pytest.mark.parametrize(
    ("counts", "odds"),
    [
        ((0, 0, 100, 100), 1),
        ((5, 5, 100, 100), 1),
        ((3, 1, 100, 100), 3.024915 / 1.024915),  # 0.015 + 4 × 0.0024788 is added to each count
        ((1, 0, 100, 100), 1.0174788 / 0.0174788),
        ((10**6, 0, 10**7, 10**7), 404.43),  # the bound: 1 + e⁶
        ((1, 10, 100, 1000), 1),  # the same rate on both sides
        ((0, 1, 100, 1000), 0.0150248 / 0.0250248),  # one mail of the larger side counts as 0.01
    ],
)
def test_a_terms_log_odds(counts, odds):
    assert term_log_odds(*counts) == pytest.approx(math.log(odds), abs=1e-4)
    spam, good, spam_total, good_total = counts
    mirrored = term_log_odds(good, spam, good_total, spam_total)
    assert mirrored == pytest.approx(-math.log(odds), abs=1e-4)


def test_a_score_worked_by_hand():
    counts = counted(spam=["cash now", "cash now"], ham=["now rota", "now shed"])
    # cash: L = log(2.01996 / 0.01996) = 4.6172 and √L = 2.1488. rota: L = -4.0641, √|L| = 2.0160.
    # now has L = 0, and zebra is new.
    score = 2.2 * (4.6172 * 2.1488 - 4.0641 * 2.0160) / (2.1488 + 2.0160 + 7)
    fit = Fit(VERSION, cut=3.0, scale=2.0, prior=-0.5)
    decision = decided(counts, text("cash rota now zebra"), fit)
    assert decision.spam_log_odds == pytest.approx(2 * score - 0.5, abs=1e-3)
    assert decision.threshold == pytest.approx(1 / (1 + math.exp(-5.5)))


def test_a_folder_worked_by_hand():
    counts = counted(ham=["rota"] * 2, work=["memo"] * 2)
    # Each class is smoothed with 2 + 0.05 × 2 terms, half of them memo.
    ratio = math.log((2 + 1.05) / (0 + 1.05))
    expected = 1.8 * 2.2 * ratio * math.sqrt(ratio) / (math.sqrt(ratio) + 7)
    scores = decided(counts, text("memo")).scores
    assert scores["work"] - scores["ham"] == pytest.approx(expected)


def test_each_field_has_one_vote_however_many_terms_it_holds():
    many = {f"pair {n}" for n in range(5000)}
    counts = counted(spam=[text("a", pair=many)], ham=[text("a", pair={p + "!" for p in many})])
    assert decided(counts, text("", pair=many)).spam_log_odds == pytest.approx(1.1 * 4.06, 0.01)


def test_a_field_that_one_side_lacks_counts_for_nothing():
    counts = counted(spam=[text("cash", line={"Dear"})], ham=["rota"])
    with_line, without = text("cash", line={"Dear"}), text("cash")
    assert decided(counts, with_line).scores == decided(counts, without).scores


def test_the_order_of_the_terms_does_not_matter():
    chance, words = random.Random(0), [str(n) for n in range(300)]
    classes = ("ham", "spam", "work")
    counts = counted(**{c: [" ".join(chance.sample(words, 99)) for _ in range(9)] for c in classes})
    orders = [Features({"word": chance.sample(words, 300)}, {}) for _ in range(5)]
    assert len({tuple(decided(counts, order).scores.values()) for order in orders}) == 1


TERMS = st.sets(st.sampled_from("abcdef"))
FEATURES = st.builds(
    Features,
    st.fixed_dictionaries({"word": TERMS, "pair": TERMS, "hidden": st.sets(st.just("much"))}),
    st.fixed_dictionaries({"x": st.integers(0, 3000), "y": st.just(7)}),
)
EXAMPLES = st.lists(st.tuples(st.sampled_from(["ham", "spam", "work"]), FEATURES), min_size=1)


@given(
    EXAMPLES,
    FEATURES,
    st.sampled_from([None, 0, 0.5]),
    st.sampled_from(["none", "diagonal", "full"]),
    st.sampled_from([None, 0, 2]),
)
def test_an_explanation_is_the_computation(examples, features, alpha, measurements, top):
    counts = Counts()
    for label, example in examples:
        counts.learn(label, example)
    decision = decided(counts, features, alpha=alpha, measurements=measurements)
    prior, contributions, rest = decision.explain(top)
    for label, score in decision.scores.items():
        listed = sum(c.log_likelihood[label] for c in contributions)
        assert prior[label] + listed + rest[label] == pytest.approx(score, abs=1e-6)
        assert top is not None or rest[label] == 0
    assert sum(decision.probabilities.values()) == pytest.approx(1)
    assert decision.scores[decision.label] == pytest.approx(max(decision.scores.values()))


@given(st.lists(st.tuples(st.integers(0, 49), FEATURES), min_size=1), FEATURES, FEATURES)
def test_more_good_classes_leave_the_probability_of_spam_alone(good, spam, features):
    two, many = counted(spam=[spam]), counted(spam=[spam])
    for folder, example in good:
        two.learn("ham", example)
        many.learn(f"folder{folder}", example)
    fit = Fit(VERSION, cut=3.0, scale=1.5, prior=-1.0)
    expected, decision = decided(two, features, fit), decided(many, features, fit)
    assert decision.threshold == expected.threshold
    if decision.evidence.known:
        assert decision.spam_log_odds == pytest.approx(expected.spam_log_odds, abs=1e-9)
    else:
        assert decision.label != "spam"


def test_a_tiny_class_has_a_lower_prior_and_takes_no_good_mail():
    ham = [f"rota shed word{n} word{n + 1}" for n in range(200)]
    counts = counted(ham=ham, receipts=ham[:2], spam=["cash"] * 50)
    decision = decided(counts, text("rota shed word2 word3 word50"))
    assert [math.exp(p - decision.prior[0]) for p in decision.prior] == pytest.approx([1, 0.1, 1])
    assert decision.label == "ham"


def test_more_than_two_classes(home):
    run("train", make_corpus(home / "c", topics=TOPICS))
    for topic in TOPICS:
        assert classified(about(topic, 999))["verdict"] == topic
        assert output("filter", stdin=about(topic, 999)).startswith(f"X-Spamnb: {topic};")


def test_hiding_counts_unseen_fades_with_good_mail_and_never_helps():
    assert hiding_log_odds(0, 0) == pytest.approx(math.log(20))

    def gain(good_that_hide):
        ham = [text("rota", **HIDES)] * good_that_hide + ["rota"] * (100 - good_that_hide)
        counts = counted(ham=ham, spam=["cash"] * 100)
        hiding, open_ = (decided(counts, text("cash", **fields)) for fields in (HIDES, {}))
        return hiding.spam_log_odds - open_.spam_log_odds

    assert [gain(0), gain(1), gain(50)] == pytest.approx([math.log(20) / 2, math.log(4) / 2, 0])


def test_the_verdict_spam_needs_the_cut():
    counts, features = counted(spam=["cash"] * 9, ham=["rota"] * 9), text("cash")
    score = decided(counts, features).spam_log_odds

    def verdict(cut, **options):
        return decided(counts, features, Fit(VERSION, cut, scale=4.0), **options).verdict

    assert (verdict(score - 0.01), verdict(score + 0.01)) == ("spam", "unsure")
    assert verdict(score + 0.01, threshold=0.9) == "spam"


def test_a_prior_that_favours_spam_does_not_lower_the_cut():
    counts, features = counted(spam=["cash"] * 900, ham=["rota"] * 9), text("cash")
    cut = decided(counts, features).spam_log_odds + 0.01
    fit = Fit(VERSION, cut, scale=4.0, prior=-1.0)
    for prior in (None, "uniform", "counts"):
        assert decided(counts, features, fit, prior=prior).verdict == "unsure"


def test_a_good_verdict_needs_nine_in_ten():
    counts, features = counted(spam=["cash"] * 9, ham=["rota"] * 9), text("rota")
    needed = math.log(9) / -decided(counts, features).spam_log_odds
    verdicts = [
        decided(counts, features, Fit(VERSION, 9, needed * by)).verdict for by in (0.99, 1.01)
    ]
    assert verdicts == ["unsure", "ham"]


def test_a_length_alone_is_no_evidence():
    counts = counted(spam=[text("cash", length={"short"})], ham=[text("rota", length={"long"})])
    decision = decided(counts, text("zebra", length={"long"}))
    assert "no evidence" in decision.reason
    assert decision.probabilities == {"ham": 0.5, "spam": 0.5}


def test_one_class_or_no_evidence_is_unsure(model):
    assert classified(b"zzz qqq")["verdict"] == "unsure"
    run("train", "--fresh", "--spam", "-", stdin=SPAM)
    answer = classified(SPAM)
    assert (answer["label"], answer["verdict"]) == ("spam", "unsure")


def test_measurements_count_only_when_asked_for(model):
    def fields(**options):
        classifier = spamnb.Classifier(options=Options(**options))
        return {term.field for term in classifier.explain(SPAM, None).contributions}

    assert fields(measurements="diagonal") - fields() == {"measurement"}


def test_the_threshold_option_and_its_config_file(model, home):
    assert [classified(raw)["verdict"] for raw in (HAM, SPAM)] == ["ham", "spam"]
    assert classified(SPAM, "--threshold", 1)["verdict"] == "unsure"
    model.rename(home / "moved")
    write(home / ".config/spamnb/config.toml", 'model = "~/moved"\nthreshold = 1')
    assert run("filter", stdin=SPAM, env={"HOME": home}).stdout.startswith(b"X-Spamnb: unsure")
    assert classified(SPAM, "--threshold", 0.9)["verdict"] == "spam"


def test_the_public_corpus_alone_is_unsure_of_mail_unlike_its_ham(home):
    mails = [("ham", about("ham", n)) for n in range(30)]
    mails += [("ham", mail(f"{TOPICS['spam']} {TOPICS['work']} {n}")) for n in range(3)]
    mails += [("spam", about("spam", n)) for n in range(30)]
    mails += [("spam", mail("免费发票优惠会议", f"发票{n}")) for n in range(30)]
    for number, (label, raw) in enumerate(mails):
        write(home / "c" / label / f"{number:05}.{'0' * 32}", raw)
    assert spamnb.train(home / "c").needs_own_ham
    foreign = mail("免费发票优惠会议", "发票").replace(b"ann@", b"eve@")
    classifier = spamnb.Classifier(options=Options(threshold=0.9))
    assert classifier.classify(SPAM).verdict == "spam"
    decision = classifier.classify(foreign)
    assert (decision.label, decision.verdict) == ("spam", "unsure")
    assert "ham of your own" in decision.reason
    own = [("ham", about("ham", 100 + n)) for n in range(50)]
    assert not spamnb.train(sources=own).needs_own_ham
    assert spamnb.Classifier().classify(foreign).verdict == "spam"


def test_new_terms_thin_a_headers_field_and_no_field_of_words():
    counts = counted(spam=[text("cash", form={"a"})], ham=[text("rota", form={"b"})])
    vote = 4.0641 * 2.0160  # as in the score worked by hand
    expected = 2.2 * vote / (2.0160 + 7) + 1.7 * vote / (2.0160 + 7 + 14)
    decision = decided(counts, text("cash zebra", form={"a", "new"}))
    assert decision.spam_log_odds == pytest.approx(expected, abs=1e-3)
