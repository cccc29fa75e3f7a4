"""A change through the journal must give the counts that counting everything anew gives."""

import os
import tempfile
from collections import Counter

import pytest
from helpers import HAM, SPAM, about, mail, make_corpus, run
from hypothesis import given, settings
from hypothesis import strategies as st

import spamnb
from spamnb.bayes.counts import Counts, Features
from spamnb.learning.correction import correct
from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.scoring.judge import Options
from spamnb.store import blocks, compaction, recount
from spamnb.store import draft as drafts
from spamnb.store.draft import Draft
from spamnb.store.dump import dump_lines
from spamnb.store.file import ModelFile
from spamnb.store.ledger import Entry, features_of
from spamnb.store.records import Records, pack_records
from spamnb.store.recount import Recount
from spamnb.store.terms import pack_features, term_ids

TERMS = [f"é{number}" for number in range(40)]
FIELDS = ("word", "pair")
FEATURES = st.builds(
    Features,
    st.fixed_dictionaries({field: st.sets(st.sampled_from(TERMS)) for field in FIELDS}),
    st.fixed_dictionaries({"x": st.integers(0, 3000), "y": st.integers(0, 9)}),
)
LABELS = st.sampled_from(["ham", "spam", "work"])
# A mail is learned, moved (no features) or forgotten (no class).
EDITS = st.tuples(st.sampled_from("abcdefg"), st.none() | LABELS, st.none() | FEATURES)
# Some edits, whether to compact them in, and whether to open the file anew for them.
RUNS = st.tuples(st.lists(EDITS, max_size=6), st.booleans(), st.booleans())


def everything(counts):
    return (
        list(counts.mails.items()),
        list(counts.words()),
        {field: list(counts.rows_of(field, TERMS)) for field in FIELDS},
        +counts.totals,
        {label: +counts.moments[label] for label in counts.mails},
    )


@pytest.fixture
def small_blocks(monkeypatch):
    for module in (blocks, recount):
        monkeypatch.setattr(module, "BLOCK_MAILS", 2)
    monkeypatch.setattr("spamnb.store.spool._BYTES_IN_MEMORY", 100)  # most of them lie on disk


@settings(max_examples=60)
@given(st.lists(RUNS, min_size=1, max_size=6))
def test_the_stored_counts_are_the_column_sums(small_blocks, monkeypatch, runs):
    monkeypatch.setattr(drafts, "_needs_new_fit", lambda *_: False)
    with tempfile.TemporaryDirectory() as folder:
        path, held, draft = f"{folder}/model", {}, Draft(None)
        entries, notes = draft.ledger.entries, draft.ledger.records("notes")
        for edits, compact, reopen in runs:
            if reopen and os.path.exists(path):
                draft = Draft(path)
                entries, notes = draft.ledger.entries, draft.ledger.records("notes")
            for key, label, features in edits:
                if label and features:
                    entries[key] = Entry(label, "", 0, False, "", pack_features(features))
                    held[key] = label, features
                elif label and key in held:
                    entries[key] = entries[key]._replace(label=label)
                    held[key] = label, held[key][1]
                elif key in held:
                    del entries[key], held[key]
                notes[key] = label
            expected = Counts()
            for label, features in held.values():
                expected.learn(label, features)
            assert entries.labels() == {key: label for key, (label, _) in held.items()}
            assert everything(draft.model().counts) == everything(expected)
            assert draft.save(path, compact=compact).mails == expected.mails
            assert draft.is_current(path)
            assert draft.ledger.records("mails") is entries.records
            assert entries.records.as_dict() == ModelFile(path).records("mails").as_dict()
            assert ModelFile(path).records("notes").as_dict() == dict(notes)
            for model in (ModelFile(path).model(), draft.model()):
                assert everything(model.counts) == everything(expected)

        before = [line for line in dump_lines(ModelFile(path)) if not line.startswith("state")]
        Draft(path).rewrite(path)
        assert before == [x for x in dump_lines(ModelFile(path)) if not x.startswith("state")]


@given(st.lists(st.tuples(LABELS, FEATURES, st.integers(0, 3)), min_size=1, max_size=9))
def test_the_matrix_holds_each_mails_terms_with_their_counts(small_blocks, mails):
    counted = Recount([Entry(c, "", time, False, "", pack_features(f)) for c, f, time in mails])
    chosen = list(range(len(mails)))[::-2]
    matrix = counted.matrix_of("pair", chosen)
    holding = Counter((term, c == "spam") for c, f, _ in mails for term in f.terms["pair"])
    for position, row in zip(chosen, matrix.x.toarray() == 1, strict=True):
        held = mails[position][1].terms["pair"]
        expected = [(holding[term, False], holding[term, True]) for term in held]
        assert sorted(zip(matrix.good[row], matrix.spam[row])) == sorted(expected)
    assert matrix.good_total + matrix.spam_total == holding.total()


KEYS = st.sampled_from(["a", "ab", "a\tb", "a\nb", "\\", "é", "\udcff", ""])


@given(st.dictionaries(KEYS, st.integers()), st.lists(st.tuples(KEYS, st.none() | st.integers())))
def test_records_behave_as_a_dict(stored, edits):
    packed = pack_records({key: str(value) for key, value in stored.items()})
    records, expected = Records(packed), dict(stored)
    for key, value in edits:
        assert records.get(key) == expected.get(key)
        for mapping in (records, expected):
            mapping.pop(key, None)
            mapping.update({} if value is None else {key: value})
    assert sorted(records.keys_starting("a")) == sorted(k for k in expected if k.startswith("a"))
    assert set(records.keys_holding("1")) == {k for k in expected if "1" in str(expected[k])}
    assert dict(Records(packed, records.changes())) == dict(records) == expected
    assert bool(records.changes()) == (expected != stored)


def test_a_correction_writes_only_its_change_and_is_seen_at_once(model):
    before, inode = model.read_bytes(), model.stat().st_ino
    spamnb.train(sources=[("spam", mail("zebras " * 3, "zebras"))])
    after = model.read_bytes()
    assert model.stat().st_ino == inode and after[200 : len(before)] == before[200:]
    assert 0 < len(after) - len(before) < 2000
    assert dict(ModelFile(str(model)).model().counts.words())["zebra"] == (0, 1)


def test_a_reader_keeps_the_model_that_it_opened(model):
    classifier = spamnb.Classifier()
    scores = classifier.classify(SPAM).scores
    spamnb.train(sources=[("ham", about("spam", number)) for number in range(100, 120)])
    assert classifier.classify(SPAM).scores == scores
    assert not classifier.file.is_current() and spamnb.Classifier().file.is_current()


def test_a_reader_that_comes_just_before_the_seal_learns_of_the_change(model, monkeypatch):
    readers, write_seal = [], os.pwrite

    def read_first(*arguments):
        readers.append(ModelFile(str(model)))
        return write_seal(*arguments)

    monkeypatch.setattr(os, "pwrite", read_first)
    spamnb.train(sources=[("ham", HAM)])
    (reader,) = readers
    assert reader.model().counts.mails["ham"] == 30
    # The file's times alone would not tell, within one tick of the clock.
    assert reader.stored.file.status.st_size != model.stat().st_size


def test_the_verdict_is_fitted_again_once_a_tenth_of_a_side_has_changed(model):
    def pending():
        return len(ModelFile(str(model)).stored.changes)

    for number, expected in enumerate([1, 2, 0]):
        spamnb.train(sources=[("spam", about("spam", 100 + number))])
        assert pending() == expected


@pytest.mark.parametrize("error", [MemoryError, blocks.zstd.ZstdError])
def test_a_compaction_that_runs_out_of_memory_loses_no_correction(model, monkeypatch, error):
    attempts = []

    def no_memory(*arguments):
        attempts.append(arguments)
        raise error

    monkeypatch.setattr(compaction, "Recount", no_memory)
    for number in range(5):
        spamnb.train(sources=[("spam", about("spam", 100 + number))])
    assert ModelFile(str(model)).model().counts.mails == {"ham": 30, "spam": 35}
    assert len(attempts) == 1
    with pytest.raises(spamnb.SpamnbError, match="too little memory"):
        spamnb.train(sources=[("ham", HAM)], keep=99)


def test_a_forgotten_mails_words_leave_the_file_at_the_next_run(home, model_path):
    corpus, secret = make_corpus(home / "c"), mail("xylophone")
    run("train", corpus, "--ham", "-", stdin=secret)
    assert b"xylophon" in model_path.read_bytes()
    run("forget", "-", stdin=secret)
    assert Draft(str(model_path)).has_forgotten_words
    assert b"xylophon" not in run("dump").stdout
    run("train", corpus)
    assert b"xylophon" not in model_path.read_bytes()


def test_a_users_model_adds_to_the_sites(model, home):
    path, draft = str(home / "ann"), Draft(None, site=str(model))
    features = Features({"word": ["casino", "zebra"]}, {})
    draft.ledger.entries["key"] = Entry("ham", "", 0, False, "", pack_features(features))
    draft.save(path)
    spamnb.train(sources=[("ham", HAM)])
    site, both = (ModelFile(name).model().counts for name in (str(model), path))
    words = dict(site.words())
    assert both.mails == {"ham": 32, "spam": 30}
    assert dict(both.words()) == words | {"zebra": (1, 0), "casino": (1, words["casino"][1])}
    assert os.path.getsize(path) < 5000
    assert both.without("word", ["casino", "zebra"], {*term_ids("word", ["casino"])}) == {"zebra"}
    hashed = features_of(pack_features(Features({"subject": ["casino"]}, {}))).terms["subject"]
    assert [*both.rows_of("subject", hashed)] == [*site.rows_of("subject", ["casino"])] != [(0, 0)]


def test_a_mail_that_a_servers_user_forgets_leaves_no_word_behind(model, home):
    path, site = str(home / "ann"), str(model)
    draft = Draft(None, site=site)
    for number in range(40):
        packed = pack_features(Features({"word": [f"w{number}"]}, {}))
        draft.ledger.entries[str(number)] = Entry("ham", "", 0, False, "", packed)
    draft.save(path)
    assert correct(path, mail("xylophone"), "ham", site)
    assert correct(path, mail("xylophone"), None, site)
    assert b"xylophon" not in (home / "ann").read_bytes()


def test_a_draft_knows_when_another_has_changed_the_file(model):
    one, other = Draft(str(model)), Draft(str(model))
    one.ledger.records("notes")["a"] = 1
    one.save(str(model))
    assert one.is_current(str(model)) and not other.is_current(str(model))
    assert not Draft(None).is_current(str(model))


def test_a_dropped_table_is_gone(model):
    draft = Draft(str(model))
    draft.ledger.records("notes").update(a=1, b=2)
    draft.rewrite(str(model))
    draft.ledger.records("notes").clear()
    draft.save(str(model))
    assert "notes" not in Draft(str(model)).ledger.table_names()


def test_any_save_redoes_an_outdated_fit_but_not_under_a_memory_limit(model, monkeypatch):
    draft = Draft(str(model))
    assert not draft.is_compaction_due
    draft.rewrite(str(model), fit={"version": 0})
    with monkeypatch.context() as limited:
        limited.setattr("resource.getrlimit", lambda _: (256 << 20, 256 << 20))
        draft.save(str(model))
    assert draft.is_compaction_due
    draft.save(str(model))
    assert not Draft(str(model)).is_compaction_due


def test_held_out_scores_are_those_of_a_model_without_the_mails(model):
    draft = Draft(str(model))
    for label in ("ham", "spam"):
        features = draft.settings.extractor().features(Mail(canonical(about(label, 99))))
        draft.ledger.entries[label] = Entry(label, "", 0, False, "", pack_features(features))
    entries = list(draft.ledger.entries.values())
    stored = ModelFile(str(model)).model()
    judge = stored._replace(fit=stored.fit._replace(scale=1.0, prior=0.0)).judge(Options())
    expected = [judge.decide(features_of(entry.packed)).spam_log_odds for entry in entries[-2:]]
    assert recount.held_out_scores(entries, [60, 61]) == pytest.approx(expected, abs=1e-6)
