import gzip
import os
import tempfile
from pathlib import Path

import pytest
from helpers import (
    ENVELOPE,
    HAM,
    SPAM,
    about,
    classes,
    counts,
    mail,
    make_corpus,
    make_maildir,
    mbox,
    run,
    write,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import spamnb
from spamnb.bayes.counts import Features
from spamnb.features import extract
from spamnb.store.dump import dump_lines
from spamnb.store.file import ModelFile

STEPS = st.lists(st.tuples(st.integers(0, 5), st.sampled_from(["ham", "spam", "work", None])))


def dumped(path):
    file = ModelFile(str(path))
    return [line for line in dump_lines(file) if not line.startswith("state")]


@settings(max_examples=25)
@given(STEPS)
def test_the_counts_are_the_column_sums_of_the_mails_learned(steps):
    with tempfile.TemporaryDirectory() as folder:
        stepwise, at_once, final = Path(folder, "a"), Path(folder, "b"), {9: "ham"}
        for number, label in [(9, "ham"), *steps]:
            final[number] = label
            if label:
                spamnb.train(sources=[(label, about("ham", number))], model=stepwise)
            else:
                spamnb.forget([about("ham", number)], model=stepwise)
        kept = [(label, about("ham", number)) for number, label in final.items() if label]
        spamnb.train(sources=kept, model=at_once)
        assert dumped(stepwise) == dumped(at_once)


def test_jobs_and_repeats_change_nothing(home, model_path):
    corpus = make_corpus(home / "c", 100)
    run("train", corpus, "--jobs", 1, "--model", "one")
    run("train", corpus, "--jobs", 3)
    assert counts() == counts("--model", "one")
    before = model_path.stat().st_mtime_ns
    done = run("train", corpus)
    assert (done.stdout, done.stderr, model_path.stat().st_mtime_ns) == (b"", b"", before)


def test_forgetting_the_delivered_copy_restores_the_counts(model, home):
    before, raw = counts(), mail("Hello.\n\nFrom now on, water daily.")
    run("train", "--spam", "-", stdin=raw)
    assert counts() != before
    stamped = run("filter", "--spamassassin-headers", stdin=raw).stdout
    run("forget", write(home / "box", mbox(stamped, HAM).replace(b"\n", b"\r\n")))
    assert counts() == before


def test_mail_learned_by_older_feature_code_is_learned_afresh(home, monkeypatch):
    corpus = make_corpus(home / "c", 3)
    spamnb.train(corpus, model="new")
    with monkeypatch.context() as old:
        old.setattr(extract, "_VERSION", 0)
        old.setattr(extract.Extractor, "features", lambda *_: Features({"word": ["old"]}, {}))
        spamnb.train(corpus, [("ham", HAM)], model="old")
    spamnb.forget([HAM], model="old")
    assert dumped("old") != dumped("new")
    spamnb.train(corpus, model="old")
    assert dumped("old") == dumped("new")


@pytest.fixture
def maildir(home):
    return make_maildir(home / "Maildir")


def nightly(maildir):
    return spamnb.train(maildir).classes


def test_moving_a_mail_corrects_it_and_deleting_forgets_nothing(maildir):
    path = write(maildir / "cur/1:2,S", SPAM)
    assert nightly(maildir) == {"ham": 1}
    path = path.rename(maildir / ".Junk/cur/1:2,S")
    assert nightly(maildir) == {"spam": 1}
    path.unlink()
    assert nightly(maildir) == {"spam": 1}


@pytest.mark.parametrize("learned_first", [True, False])
def test_a_correction_holds_until_the_mail_moves(maildir, learned_first):
    path = write(maildir / "cur/1:2,S", SPAM)
    if learned_first:
        nightly(maildir)
    run("train", "--spam", "-", stdin=ENVELOPE + SPAM)
    assert nightly(maildir) == nightly(maildir) == {"spam": 1}
    path = path.rename(maildir / ".Junk/cur/1:2,S")
    assert nightly(maildir) == {"spam": 1}
    path.rename(maildir / "cur/1:2,S")
    assert nightly(maildir) == {"ham": 1}


def test_a_forgotten_mail_stays_forgotten_until_it_moves(maildir):
    path = write(maildir / "cur/1:2,S", SPAM)
    nightly(maildir)
    run("forget", path)
    assert nightly(maildir) == {}
    path.rename(maildir / ".Junk/cur/1:2,S")
    assert nightly(maildir) == {"spam": 1}


def test_an_mbox_of_one_mail_does_not_undo_a_correction(home):
    sources = "--ham", write(home / "in", mbox(SPAM)), "--spam", write(home / "junk", "")
    run("train", *sources)
    run("train", "--spam", "-", stdin=SPAM)
    run("train", *sources)
    assert classes() == {"spam": 1}


@pytest.mark.parametrize("name", ["inbox.mbox", "inbox", "inbox.mbox.gz"])
def test_nor_does_it_as_the_only_source(home, name):
    box = write(home / name, gzip.compress(mbox(SPAM)) if name.endswith("gz") else mbox(SPAM))
    spamnb.train(sources=[("ham", box)])
    spamnb.train(sources=[("spam", SPAM)])
    assert spamnb.train(sources=[("ham", box)]).classes == {"spam": 1}
    saved = write(home / "lost.eml", ENVELOPE + SPAM)
    assert spamnb.train(sources=[("ham", saved)]).classes == {"ham": 1}


@pytest.mark.parametrize("text", ["c/a/1.txt", "c/a"])
def test_forgetting_a_text_twice_leaves_the_other_class_its_example(home, text):
    write(home / "c/b/1.txt", "girl")
    write(home / "c/a/1.txt", "girl")
    spamnb.train("c")
    for _ in range(2):
        assert spamnb.forget([text]).classes == {"b": 1}


def test_an_mbox_through_a_pipe_is_read_once_and_is_no_correction(maildir):
    run("train", "--spam", "-", stdin=mbox(HAM, SPAM))
    write(maildir / "cur/1:2,S", HAM)
    assert nightly(maildir) == {"ham": 1, "spam": 1}


def test_a_correction_imports_nothing_slow(model):
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    lines = run("train", "--spam", "-", stdin=SPAM, env=environment).stderr.decode().splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "spamnb.learning.correction" in imported
    assert not imported & {"numpy", "joblib", "dataclasses", "nltk", "spamnb.learning.run"}


def test_the_filter_does_not_feed_on_its_own_verdicts(maildir):
    for number, (name, verdict) in enumerate(
        [
            (".Junk/new/1", "spam"),
            (".Junk/cur/2:2,", "spam"),
            ("new/3", "ham"),
            ("new/4", "unsure"),
            (".Junk/cur/5:2,S", "spam"),  # read
            (".Junk/cur/6:2,", "ham"),  # moved by the user
            ("cur/7:2,", "spam"),
        ]
    ):
        write(maildir / name, f"X-Spamnb: {verdict}; x\n".encode() + about("ham", number))
    assert nightly(maildir) == {"ham": 1, "spam": 1}


def test_our_verdicts_in_an_mbox_teach_nothing_either(home):
    stamp = b"X-Spamnb: spam; x\n"
    box = write(home / "junk", mbox(stamp + SPAM, stamp + b"Status: RO\n" + HAM, about("spam", 1)))
    assert spamnb.train(sources=[("spam", box)]).classes == {"spam": 1}


def test_a_mail_under_two_classes_is_learned_under_neither(home):
    corpus = make_corpus(home / "c", 2)
    write(corpus / "ham/twice.eml", SPAM)
    write(corpus / "spam/twice.eml", ENVELOPE + SPAM)
    assert b"ham/twice.eml" in run("train", corpus).stderr
    assert classes() == {"ham": 2, "spam": 2}


def test_equal_texts_are_two_examples_but_equal_mails_are_one(home):
    for name in ("a/1.txt", "a/2.txt", "b/1.txt"):
        write(home / "c" / name, "girl")
    for name in ("b/1.eml", "b/2.eml"):
        write(home / "c" / name, HAM)
    assert nightly("c") == nightly("c") == {"a": 2, "b": 2}
    (home / "c/a/2.txt").rename(home / "c/b/2.txt")
    assert nightly("c") == {"a": 1, "b": 3}
    write(home / "c/a/2.txt", "girl")
    assert nightly("c") == {"a": 2, "b": 3}
    assert spamnb.forget(["c/a"]).classes == {"b": 3}


def test_keep_bounds_the_model_to_the_newest_mails(home, model_path):
    corpus = make_corpus(home / "c", 10)
    run("train", corpus, "--keep", 4)
    before = model_path.read_bytes()
    assert not spamnb.train(corpus).learned
    assert model_path.read_bytes() == before
    write(corpus / "ham/010.eml", about("ham", 10))
    run("train", corpus)
    newest = [("ham", about("ham", n)) for n in range(7, 11)]
    spamnb.train(
        sources=newest + [("spam", about("spam", n)) for n in range(6, 10)], model="n", keep=4
    )
    assert counts() == counts("--model", "n")


def test_a_bounded_model_does_not_pile_up_corrections(model_path):
    spamnb.train(sources=[("spam", about("spam", n)) for n in range(9)], keep=2)
    assert len(ModelFile(str(model_path)).ledger().histories.keys()) == 2


def test_short_and_attachment_only_mail_is_learned():
    attachment = mail("AAAA", "", 'Content-Type: application/zip; name="a.zip"\n')
    summary = spamnb.train(sources=[("spam", attachment), ("ham", b"Subject: ok\n")])
    assert summary.classes == {"ham": 1, "spam": 1}
