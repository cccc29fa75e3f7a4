"""Release 2.0's records of an account. They hold its paths and inodes, so they are made here."""

import time

import pytest
from helpers import about, classes, output, run
from maildirs import Maildir, sort

import spamnb
from spamnb.learning.folders import account_id, known_folders
from spamnb.mail.canonical import canonical
from spamnb.mailboxes.accounts import open_account
from spamnb.mailboxes.named import NamedFolder
from spamnb.store.draft import Draft

RESCUED, UNDONE, MOVED, MOVED_AND_RESCUED, NEW = (
    about("spam", n).replace(b"ann@", b"x%d@" % n) for n in range(1000, 1005)
)


@pytest.fixture(params=["model", "dump"])
def ann(request, home, model_path):
    ann = Maildir(home / "Maildir").with_past(junk=".Rubbish")
    good, spam = ann.root / ".Archive", ann.root / ".Rubbish"
    spamnb.train(sources=[("ham", good), ("spam", spam)])
    draft, now, account = Draft(str(model_path)), time.time(), account_id(str(ann.root))
    for name in draft.ledger.table_names():
        draft.ledger.drop(name)
    for raw in (RESCUED, UNDONE, MOVED, MOVED_AND_RESCUED):
        ann.add(raw)

    records, opened = draft.ledger.records, open_account(str(ann.root))
    for known in known_folders([NamedFolder(opened, f) for f in opened.folders()], draft.ledger):
        known.given = "spam" if known.folder.name == "Rubbish" else None
        old_fields = known.record()._asdict() | {"token": opened.sync_token(known.folder)}
        del old_fields["is_chosen"], old_fields["empty_since"]
        records("folders")[known.key] = old_fields
        for message in known.list():
            with open(message.id, "rb") as file:
                key = canonical(raw := file.read()).identity()
            came_from, seen = "junk" if raw == RESCUED else "", int(message.flags.seen)
            records(known.key)[message.fingerprint] = [key, 1, seen, "", 0, None, "", 0, came_from]
            if known.folder.name == "INBOX":
                state = {RESCUED: "judged", UNDONE: "undone"}.get(raw, "moved")
                records("sorted")[key] = ["spam", state, account, now, False]
                move = [key, "spam", "INBOX", "Rubbish", now, 1, message.fingerprint, False]
                state = state.replace("judged", "moved")
                records(f"moves {account}")[message.fingerprint] = [*move, state, False]
    records("sorting")[account] = {"started": int(now), "read_at_start": [], "downloaded": 0}
    draft.save(str(model_path))
    ann.move(ann.find(MOVED), ".Rubbish")
    if request.param == "dump":
        run("load", stdin=output("dump").encode())
    return ann


def test_rescues_given_roles_and_moves_carry_over_and_senders_are_gained(ann):
    sort(ann)
    assert ann.mails("") == sorted([RESCUED, UNDONE, MOVED_AND_RESCUED])
    assert classes() == {"ham": 32, "spam": 30} and not (ann.root / ".Junk").exists()
    decision = spamnb.Classifier().classify(NEW.replace(b"x1004@", b"x1000@"))
    assert decision.is_vouched and "rescued" in decision.reason
    sort(ann, "--undo")
    assert MOVED in ann.mails("")
