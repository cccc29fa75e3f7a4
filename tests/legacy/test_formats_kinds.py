"""Release 1.0 wrote these files of tests/formats, from the mail of `make_mail`:

1-mixed       spamnb train mail --language german --keep 7
              spamnb train --ham mail/spam/tagged-0.eml
              spamnb forget mail/spam/tagged-1.eml
              spamnb train --spam - < piped.txt
1-vocabulary  spamnb train mail --vocabulary V.txt
1-emptied     spamnb train mail; spamnb forget mail
"""

import os
from hashlib import sha256

import pytest
from helpers import HAM, ROOT, SPAM, about, make_corpus, write

import spamnb
from spamnb.history.record import FORGOTTEN, History
from spamnb.learning.correction import correct
from spamnb.store.draft import Draft
from spamnb.store.dump import dump_lines
from spamnb.store.file import ModelFile
from spamnb.store.load import load_dump

FORMATS = ROOT / "tests/formats"
MIXED = {"ham": 5, "spam": 6, "work": 7}


def make_mail(home):
    """The tagged mails and the texts are known by other keys than 1.0 gave them."""
    folder = make_corpus(home / "mail", 2)
    make_corpus(folder, 9, ["work"])
    for number in range(3):
        tagged = about("spam", 10 + number).replace(b"Subject: ", b"X-Spam: yes\nSubject: [SPAM] ")
        write(folder / f"spam/tagged-{number}.eml", tagged)
    for name in ("ham/a.txt", "ham/b.txt", "spam/a.txt", "spam/b.txt"):
        write(folder / name, f"the same {name[:-6]} text")
    write(home / "piped.txt", "a piped text")
    write(home / "V.txt", "casino\njackpot\ngard*\n")
    return folder


@pytest.fixture(params=["joblib", "dump", "a dump of the joblib"])
def mixed(request, home, model_path):
    stored = FORMATS / "1-mixed.joblib"
    if request.param == "joblib":
        write(model_path, stored.read_bytes())
    elif request.param == "dump":
        load_dump(stored.with_suffix(".dump").read_text().splitlines(), str(model_path))
    else:
        load_dump(dump_lines(ModelFile(str(stored))), str(model_path))
    return make_mail(home)


def test_the_next_run_doubles_nothing_and_keeps_corrections_and_settings(mixed, model_path):
    for _ in range(2):
        summary = spamnb.train(mixed)
        assert (summary.classes, summary.learned, summary.moved) == (MIXED, {}, 0)
    settings = ModelFile(str(model_path)).settings
    assert (settings.language, settings.keep) == ("german", 7)


def test_every_mail_can_be_forgotten(mixed, home):
    spamnb.forget([(home / "piped.txt").read_bytes()])
    assert spamnb.forget([mixed]).classes == {}


def test_a_correction_moves_the_mail(mixed):
    summary = spamnb.train(sources=[("ham", mixed / "spam/tagged-2.eml")])
    assert summary.classes == MIXED | {"ham": 6, "spam": 5}
    assert spamnb.train(mixed).classes == summary.classes


def test_a_forgotten_text_stays_forgotten(home, model_path):
    write(model_path, (FORMATS / "1-mixed.joblib").read_bytes())
    text = write(home / "texts/secret.txt", "secret")
    # Its key holds its full path, so no stored model can have it.
    identity, mark = sha256(b"\n\nsecret"), sha256(os.fsencode(text))
    draft = Draft(str(model_path))
    key = f"{identity.hexdigest()[:32]}+{mark.hexdigest()[:12]}"
    draft.ledger.histories.put(key, History(correction=FORGOTTEN, corrected_in="ham"))
    draft.save(str(model_path))
    assert spamnb.train(sources=[("ham", text.parent)]).classes == MIXED


def test_a_vocabulary_stays(home, model_path):
    write(model_path, (FORMATS / "1-vocabulary.joblib").read_bytes())
    before = list(ModelFile(str(model_path)).model().counts.words())
    assert not spamnb.train(make_mail(home)).learned
    assert list(ModelFile(str(model_path)).model().counts.words()) == before
    assert [stem for stem, _ in before] == ["casino", "gard*", "jackpot"]


def test_an_emptied_model_learns_again(model_path):
    write(model_path, (FORMATS / "1-emptied.joblib").read_bytes())
    with pytest.raises(spamnb.SpamnbError, match="empty"):
        spamnb.Classifier().classify(HAM)
    assert spamnb.train(sources=[("ham", HAM)]).classes == {"ham": 1}


def test_it_serves_as_a_sites_model_and_as_a_users(home):
    site, old = (write(home / name, (FORMATS / "1-mixed.joblib").read_bytes()) for name in "ab")
    for user in (old, home / "new"):
        assert correct(str(user), SPAM, "ham", str(site))
        assert ModelFile(str(user)).model().counts.mails == MIXED | {"ham": 6}
        assert spamnb.Classifier(user).classify(about("spam", 0)).label == "spam"
    assert site.read_bytes() == (FORMATS / "1-mixed.joblib").read_bytes()
