"""The files in tests/formats are never made anew: they stand for models that users have."""

import json
import shutil

import pytest
from helpers import HAM, ROOT, SPAM, classes, classified, counts, failure, output, run

from spamnb.features.fields import FIELDS
from spamnb.history.record import FORGOTTEN
from spamnb.store.draft import Draft
from spamnb.store.file import ModelFile

FORMATS = ROOT / "tests/formats"
NAMES = sorted(path.stem for path in FORMATS.glob("*.joblib") if path.with_suffix(".dump").exists())


def lines_of(dump, *start):
    rows = [line.split("\t") for line in dump.splitlines()]
    return [row[len(start) :] for row in rows if tuple(row[: len(start)]) == start]


def assert_holds_all_of(dump, path):
    now, ledger = output("dump", "--model", path), ModelFile(str(path)).ledger()
    for start in (["class"], ["term", "word"]):
        assert lines_of(now, *start) == lines_of(dump, *start) != []
    assert all(setting in lines_of(now, "setting") for setting in lines_of(dump, "setting"))
    for (facts,) in lines_of(dump, "state", "mail"):
        key, *stored = json.loads(facts)[:6]
        assert list(ledger.entries[key][:5]) == stored
    for (facts,) in lines_of(dump, "state", "correction"):
        key, label, folder = json.loads(facts)
        history = ledger.histories.get(key)
        assert (history.correction, history.corrected_in) == (label or FORGOTTEN, folder)


@pytest.mark.parametrize("name", NAMES)
def test_a_released_model_and_its_dump_open_whole(name, home, model_path):
    stored = home / shutil.copy(FORMATS / f"{name}.joblib", home)
    dump = (FORMATS / f"{name}.dump").read_text()
    assert_holds_all_of(dump, stored)
    run("load", stdin=dump.encode())
    assert_holds_all_of(dump, model_path)
    assert counts() == counts("--model", stored)
    for options in ([], ["--alpha", 1]):
        assert classified(SPAM, "--model", stored, *options)["label"] == "spam"
    assert stored.read_bytes() == (FORMATS / f"{name}.joblib").read_bytes()


def test_format_1_becomes_format_3_at_its_first_change(home):
    stored = home / shutil.copy(FORMATS / "1.joblib", home)
    textbook = classified(SPAM, "--alpha", 1, "--model", stored)["scores"]
    run("train", "--ham", "-", "--model", stored, stdin=HAM)
    assert ModelFile(str(stored)).version == 3
    assert classes("--model", stored) == {"ham": 5, "spam": 2}
    run("forget", "-", "--model", stored, stdin=HAM)
    assert_holds_all_of((FORMATS / "1.dump").read_text(), stored)
    assert classified(SPAM, "--alpha", 1, "--model", stored)["scores"] == pytest.approx(textbook)


def test_a_spoiled_dump_of_format_1_is_refused():
    dump = (FORMATS / "1.dump").read_bytes()
    assert "cut short" in failure("load", stdin=dump[:-2])
    assert "damaged" in failure("load", stdin=dump.replace(b'"casino"', b'"kasino"', 1))


def test_damage_to_format_1_is_noticed(home):
    good = (FORMATS / "1.joblib").read_bytes()
    for at in (900, len(good) - 200, len(good) - 30):
        (home / "bad").write_bytes(good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :])
        assert "damaged" in failure("inspect", "--model", "bad")


def test_a_model_of_format_2_dumps_its_mails_as_it_did_with_its_journal():
    def mails(dump):
        rows = lines_of(dump, "mail")
        terms = [json.loads(row[3]) for row in rows]
        return [row[:3] for row in rows], [[held.get(field) for field in FIELDS] for held in terms]

    stored = FORMATS / "2.joblib"
    assert ModelFile(str(stored)).stored.changes
    assert mails(output("dump", "--model", stored)) == mails((FORMATS / "2.dump").read_text())


def test_a_compaction_drops_the_fields_that_are_no_longer_scored(home):
    stored = str(home / shutil.copy(FORMATS / "2.joblib", home))
    draft = Draft(stored)
    assert draft.model().counts.total("prefix", "spam")
    draft.rewrite(stored)
    assert not draft.model().counts.total("prefix", "spam")
    assert all(set(entry.terms().ids) <= set(FIELDS) for entry in draft.ledger.entries.values())
