"""tests/formats/1-tree.joblib is never made anew. Release 1.0 wrote it, from `make_tree`:

spamnb train tree --class paid=paid.mbox
spamnb train --spam tree/INBOX/cur/0:2,S
spamnb forget tree/INBOX/cur/1:2,S
"""

import shutil

import pytest
from helpers import ROOT, about, mbox, write

import spamnb

FOLDERS = {
    "INBOX": "ham",
    "Archive": "ham",
    "Lists/x": "work",
    "Ongewenste e-mail": "spam",
    "Papierkorb": "spam",
    "[Gmail]/Spam": "spam",
    "[Gmail]/All Mail": "ham",
}


def make_tree(home):
    for place, (folder, topic) in enumerate(FOLDERS.items()):
        for number in range(3):
            raw = b"X-Mailbox: ann\n" + about(topic, 10 * place + number)
            write(home / "tree" / folder / f"cur/{number}:2,S", raw)
    write(home / "paid.mbox", mbox(about("work", 90), about("work", 91)))


@pytest.fixture
def tree(home, model_path):
    make_tree(home)
    write(model_path, (ROOT / "tests/formats/1-tree.joblib").read_bytes())
    return home / "tree"


def test_folder_classes_come_right_and_corrections_and_other_classes_stay(tree):
    for folder in ("Archive", "Ongewenste e-mail", "Papierkorb"):
        (tree / folder / "cur/0:2,S").unlink()
    expected = {"ham": 1 + 3 + 3 + 3, "spam": 1 + 3 + 3, "paid": 2}
    assert spamnb.train(tree).classes == spamnb.train(tree).classes == expected


def test_a_folder_class_stays_if_it_is_given(tree):
    expected = {"ham": 7, "lists": 3, "spam": 7, "paid": 2}
    assert spamnb.train(tree, [("lists", tree / "Lists")]).classes == expected
    assert spamnb.train(tree).classes == expected


def test_mail_that_1_0_learned_is_known_and_can_be_forgotten(tree):
    assert spamnb.forget([tree / "Archive"]).forgotten == 3
    assert spamnb.train(sources=[("spam", tree / "Lists/x/cur/0:2,S")]).moved == 1
    assert spamnb.train(sources=[("paid", "paid.mbox")]).known == 2
    shutil.rmtree(tree)
    assert spamnb.forget(["paid.mbox"]).forgotten == 2
