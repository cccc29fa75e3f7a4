import json
import subprocess
import sys

import numpy as np
import pytest
from helpers import ROOT, failure, mail, make_corpus, output, run, write
from nltk.stem.snowball import SnowballStemmer
from scipy import sparse

from spamnb.features.language import Stems, languages
from spamnb.features.words import split_words


def stems(text, *options):
    return output("preprocess", "-", *options, stdin=text.encode()).splitlines()


def test_stems_once_each_without_stop_words():
    text = "The gardeners don't water gardens: http://www.example.com"
    assert stems(text) == ["garden", "water", "http", "www", "exampl", "com"]


def test_words_of_any_script_are_kept():
    assert stems("λόγος שלום नमस्ते 정원 花园 にわ") == [*"λόγος שלום नमस्ते 정원".split(), *"花园にわ"]


def test_every_snowball_language_has_its_stop_list():
    assert set(languages()) == set(SnowballStemmer.languages) - {"porter"}
    assert stems("Die Gärten und Häuser", "--language", "german") == ["gart", "haus"]


def test_the_quick_import_stems_as_nltk_does():
    texts = [*ROOT.glob("docs/*.md"), *ROOT.glob("spamnb/features/stopwords/*")]
    words = sorted({w for path in texts for w in split_words(path.read_text()) if len(w) <= 40})
    script = (
        "import json, sys; from spamnb.features.language import Stems, languages;"
        "words = json.load(sys.stdin);"
        "stems = {l: [*map(Stems(l).__getitem__, words)] for l in languages()};"
        "assert 'nltk' not in sys.modules; import nltk; nltk.FreqDist; print(json.dumps(stems))"
    )
    quick = json.loads(
        subprocess.check_output([sys.executable, "-c", script], input=json.dumps(words), text=True)
    )
    for language, found in quick.items():
        normal = SnowballStemmer(language)
        kept = {word: stem for word, stem in zip(words, found) if stem}
        assert kept == {word: normal.stem(word) or word for word in kept}


def test_a_stray_nul_does_not_make_text_binary():
    assert stems("water\0 gardens") == ["water", "garden"]


def test_an_overlong_word_is_dropped():
    assert Stems("english")["x" * 41] == ""


@pytest.mark.parametrize(
    "content",
    [
        b"pay*\nsatisf*\nweb\n",
        b"\xef\xbb\xbf# V\r\n\r\nPay* \r\nsatisf*\r\nweb\r\nweb",
        "pay*, satisf*, web".encode("utf-16"),
    ],
)
def test_the_vector_over_a_vocabulary(home, content):
    path = write(home / "V", content)
    vector = stems("Satisfied with the payment?", "--vocabulary", path)
    assert vector == ["pay*\t1", "satisf*\t1", "web\t0"]


@pytest.mark.parametrize(("content", "cause"), [("", "no stems"), ("web\ne-mail", "line 2")])
def test_a_bad_vocabulary_is_named(home, content, cause):
    path = write(home / "V", content)
    assert cause in failure("preprocess", "-", "--vocabulary", path, stdin=b"x")


def test_choosing_v(home):
    for name, text in {
        "ham/1": "common garden rare",
        "ham/2": "common garden",
        "spam/1": "common casino",
        "spam/2": "common casino prize",
    }.items():
        write(home / "c" / f"{name}.txt", text)
    assert output("preprocess", "c").split() == ["casino", "common", "garden", "prize", "rare"]
    assert output("preprocess", "c", "--min-count", 2).split() == ["casino", "common", "garden"]
    run("preprocess", "c", "--size", 2, "-o", "V", "--matrix", "x.npz")
    assert (home / "V").read_text().split() == ["casino", "garden"]
    assert sparse.load_npz("x.npz").toarray().tolist() == [[0, 1], [0, 1], [1, 0], [1, 0]]
    assert np.load("x.npz")["labels"].tolist() == ["ham", "ham", "spam", "spam"]


def test_the_model_keeps_its_language(home):
    run("train", make_corpus(home / "c", 2), "--language", "french")
    run("train", "--ham", "-", stdin=mail("les jardiniers"))
    facts = json.loads(output("inspect", "jardiniers", "--format", "json"))
    assert (facts["language"], facts["words"][0]["classes"]["ham"]["n_my"]) == ("french", 1)
    assert facts["stemmer"].startswith("nltk-snowball-")
    assert "--fresh" in failure("train", "c", "--language", "german")


def test_a_mail_in_a_file_is_read_as_on_stdin(home):
    path = write(home / "mail.eml", mail())
    assert output("preprocess", path) == output("preprocess", "-", stdin=mail()) != ""
