import json
import random

import pytest
from helpers import SPAM, TOPICS, about, failure, make_corpus, output, run, write
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from spamnb.evaluation.metrics import Scores, measure, missed_at, one_minus_roca
from spamnb.evaluation.trials import Outcome


def report(*arguments):
    return json.loads(output("evaluate", *arguments, "--format", "json"))


def test_one_minus_roca_equals_scikit_learn():
    chance = random.Random(0)
    scores = Scores(*([chance.randint(low, low + 9) for _ in range(50)] for low in (0, 4)))
    area = roc_auc_score([0] * 50 + [1] * 50, scores.ham + scores.spam)
    assert one_minus_roca(scores) == pytest.approx(100 * (1 - area))


@pytest.mark.parametrize("lost", [0, 3, 20])
def test_the_interval_equals_scipys(lost):
    verdicts = [("ham", "spam")] * lost + [("ham", "ham")] * (20 - lost) + [("spam", "spam")]
    level = {"ham": 0.5, "spam": 0.5}
    outcomes = [Outcome(truth, verdict, verdict, level, level) for truth, verdict in verdicts]
    interval = measure(outcomes, ["ham", "spam"])["ham_lost"]["interval"]
    assert interval == pytest.approx(list(binomtest(lost, 20).proportion_ci()))


def test_spam_missed_at_a_given_loss():
    scores = Scores([*range(1000)], [500, 998, 998.5, 2000])
    assert (missed_at(scores, 0), missed_at(scores, 0.001)) == (0.75, 0.5)


@pytest.mark.parametrize(("method", "tested"), [("time", 10), ("kfold", 30), ("online", 30)])
def test_each_method_tests_its_share_and_leaves_the_model_alone(home, model_path, method, tested):
    (result,) = report(make_corpus(home / "c"), "--method", method)["results"]
    assert [sum(row.values()) for row in result["confusion"].values()] == [tested, tested]
    assert result["ham_lost"]["count"] == 0 and result["one_minus_roca_percent"] < 5
    assert result["ham_lost"]["interval"] == pytest.approx([0, 1 - 0.025 ** (1 / tested)])
    assert not model_path.exists()


def test_time_goes_by_date_not_by_file_name(home):
    make_corpus(home / "c", 6)
    for number in range(3):  # the newest spam looks like ham, and its names sort first
        write(home / f"c/spam/!{number}.eml", about("ham", 100 + number))
    assert report("c")["results"][0]["confusion"]["spam"]["spam"] == 0


def test_an_index_scorers_compared_and_a_plot(home):
    corpus = make_corpus(home / "c")
    lines = (f"{label} ../{label}/{n:03}.eml\r\n" for n in range(30) for label in ("ham", "spam"))
    index = write(corpus / "full/index", "".join(lines))
    scorers = "--scoring", "weighted", "--alpha", 0.1, "--alpha", 1
    results = report("--index", index, *scorers, "--plot", "p.png")["results"]
    assert [r["scorer"] for r in results] == [
        "weighted",
        "textbook, alpha 0.1",
        "textbook, alpha 1",
    ]
    assert (home / "p.png").read_bytes().startswith(b"\x89PNG")
    assert "line 1" in failure("evaluate", "--index", write(index, "ham nowhere"))


def test_a_misfiled_mail_is_listed_by_path_and_subject(home):
    make_corpus(home / "c")
    write(home / "c/ham/oops.eml", SPAM.replace(b"Subject: ", b"Subject: \x1b[2JWin "))
    assert [m["source"] for m in report("c")["misfiled"]] == ["c/ham/oops.eml"]
    text = output("evaluate", "--ham", "c/ham", "--spam", "c/spam")
    assert "c/ham/oops.eml\n  filed as ham, looks like spam: \\x1b[2JWin" in text


def test_three_classes_and_one(home):
    (result,) = report(make_corpus(home / "c", topics=TOPICS))["results"]
    assert [result["confusion"][topic][topic] for topic in TOPICS] == [10, 10, 10]
    run("evaluate", "--ham", "c/ham", "--class", "work=c/work", "--plot", "p.svg")
    assert "two classes" in failure("evaluate", "--ham", "c/ham")


def test_misfiled_mail_is_found_among_several_good_classes(home):
    make_corpus(home / "c", topics=TOPICS)
    write(home / "c/work/garden.eml", about("ham", 99))
    write(home / "c/work/casino.eml", about("spam", 99))
    found = {mail["source"]: mail["looks_like"] for mail in report("c")["misfiled"]}
    assert found == {"c/work/garden.eml": "ham", "c/work/casino.eml": "spam"}


def test_a_known_senders_mail_is_not_counted_as_lost(home):
    corpus = make_corpus(home / "c")
    for sender, lost in ((b"ann@", 0), (b"eve@", 1)):
        write(corpus / "ham/last.eml", about("spam", 800).replace(b"x800@", sender))
        (result,) = report(corpus)["results"]
        assert result["ham_lost"]["count"] == lost
