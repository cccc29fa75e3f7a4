"""What must hold for every mail of the public corpus. `make test-corpus` fetches it first."""

import pytest
from helpers import CORPUS, classes, needs_corpus, output, run, unstamped
from nltk.stem.snowball import EnglishStemmer

from spamnb.features.language import Stems
from spamnb.features.words import split_words
from spamnb.mail.canonical import canonical
from spamnb.mailboxes.local.mbox import is_mbox, split_mbox
from spamnb.report.headers import with_headers

pytestmark = [pytest.mark.corpus, needs_corpus]


@pytest.fixture(scope="module")
def mails():
    return [path.read_bytes() for path in sorted(CORPUS.glob("*/*"))]


def test_every_mail_trains_and_classifies():
    assert run("train", CORPUS).stderr == b""
    assert classes() == {"ham": 4150, "spam": 1896}
    assert len(output("classify", CORPUS, "--format", "verdict").split()) == 6046


def test_every_mail_survives_the_stamp_and_is_known_again(mails):
    for raw in mails:
        for form in (raw, raw.replace(b"\n", b"\r\n")):
            stamped = with_headers(form, [("X-Spamnb", "ham; probability=0.0000")])
            assert unstamped(stamped) == form
            assert canonical(stamped)[:2] == canonical(raw)[:2]


def test_the_corpus_as_one_unescaped_mbox_splits_into_its_mails(mails):
    envelope = b"From MAILER-DAEMON Thu Jan  1 00:00:00 1970\n"
    chunks = (envelope * (not is_mbox(raw)) + raw + b"\n" for raw in mails)
    assert sum(1 for _ in split_mbox(chunks)) == 6046


def test_the_stemming_shortcut_changes_no_stem(mails):
    ours, stem = Stems("english"), EnglishStemmer().stem
    words = {word for raw in mails for word in split_words(raw.decode("latin-1"))}
    assert [word for word in words if ours[word] not in ("", stem(word))] == []
