"""The models that releases 2.0 and 3.0 made by sorting an account, and their dumps."""

import pytest
import release_account as past
from helpers import ROOT, classes, output, run, write
from maildirs import sort

import spamnb
from spamnb.mail.canonical import canonical
from spamnb.sorting.moves import read_moves
from spamnb.store.file import ModelFile


@pytest.fixture(params=["2.0.joblib", "2.0.dump", "3.0.joblib", "3.0.dump"])
def release(request, model_path):
    stored = (ROOT / f"tests/formats/2-sorted-by-{request.param}").read_bytes()
    if request.param.endswith("dump"):
        run("load", stdin=stored)
    else:
        write(model_path, stored)
    return request.param[:3]


def is_known(address):
    return spamnb.Classifier().classify(past.spam_from(address)).is_vouched


def test_senders_count_before_the_model_is_converted(release):
    assert is_known("bob@example.org")
    assert not is_known("eve@example.org") and not is_known("me@example.net")
    if release == "3.0":
        assert is_known("x1000@example.com")


def test_corrections_rescues_and_moves_carry_over(release, model_path):
    ledger = ModelFile(str(model_path)).ledger()

    def history(raw):
        return ledger.histories.get(canonical(raw).identity())

    assert (history(past.RESCUED).last_move, history(past.MISSED).last_move) == (
        "rescued",
        "junked",
    )
    assert history(past.UNDONE).is_returned and history(past.MOVED).was_moved_by_sort
    assert history(past.CORRECTED).correction == "ham"
    assert history(past.FORGOTTEN).correction == "FORGOTTEN"
    assert sorted(move.state for move in read_moves(ledger)) == ["moved"] * 3 + ["undone"]


def test_the_next_run_learns_and_moves_nothing_and_a_rescue_can_be_undone(release, home):
    account = past.as_it_was_left(home / "Maildir")
    sort(account)
    assert classes() == past.CLASSES and output("dump").startswith("# spamnb dump 3")
    assert account.mails("") == sorted([past.UNDONE, past.RESCUED])
    assert is_known("x1000@example.com")
    account.move(account.find(past.RESCUED), ".Junk", "S")
    sort(account)
    assert classes()["ham"] == past.CLASSES["ham"] - 1


def test_a_correction_converts_the_model_even_if_it_cannot_be_compacted(
    release, model_path, monkeypatch
):
    def no_memory(*_):
        raise MemoryError

    monkeypatch.setattr("spamnb.store.compaction.Recount", no_memory)
    spamnb.train(sources=[("spam", past.spam(2000))])
    assert ModelFile(str(model_path)).version == 3 and classes()["spam"] == past.CLASSES["spam"] + 1
    assert is_known("bob@example.org")
