import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb.features.words import split_spans, split_words, undisguised


def marked(mark):
    return "".join(letter + mark for letter in "marigolds")


@pytest.mark.parametrize(
    "disguise",
    [
        "mаrigоlds",
        "МАRIGОLDЅ",
        "мarigolds",
        "mαrigοlds",
        "ᴍᴀʀɪɢᴏʟᴅꜱ",
        "Mᴀʀɪɢᴏʟᴅs",
        "𝐦𝐚𝐫𝐢𝐠𝐨𝐥𝐝𝐬",
        "ⓜⓐⓡⓘⓖⓞⓛⓓⓢ",
        "🅼🅰🆁🅸🅶🅾🅻🅳🆂",
        "mɑriɡolds",
        "mari\u200bgo\xadlds",
        "m\u0323arigolds",
        "ma\u0323rigolds",
        "mar\u0651igolds",
        "m\u0321\u0357\u0301a\u0316\u0308rigolds",
        *map(marked, "\u0301\u0307\u0308\u0332\u0336\u20dd"),
    ],
)
def test_a_disguised_word_reads_as_the_plain_one(disguise):
    assert split_words(f"buy {disguise}!") == ["buy", "marigolds"]
    assert undisguised(f"Buy {disguise}!").lower() == "buy marigolds!"


@pytest.mark.parametrize(
    "text",
    [
        "Оса и сор у реки Ещё мой край",
        "її ґанок і сіно",
        "Το νερό και ο κήπος είναι ωραία",
        "çiçek ışık küçüğü ölçüşü",
        "déjà où élève cœur Noël",
        "Tiếng Việt người được khuỷu nguyễn",
        "příští żółć mëkëmbës",
        "गेंदे के फूल",
        "مَرْحَبًا שָׁלוֹם 정원",
        "10μm PDFфайл",
    ],
)
@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_real_words_keep_their_letters(text, form):
    written = unicodedata.normalize(form, text)
    composed = unicodedata.normalize("NFC", text)
    assert split_words(written) == composed.lower().split()
    assert undisguised(written) == composed


@pytest.mark.parametrize(
    ("written", "word"),
    [
        ("пpивeт", "привет"),
        ("CKИДKA", "скидка"),
        ("καλo", "καλο"),
        ("мо\u0301й", "мой"),
        ("c\u0336a\u0336f\u0336é\u0336", "café"),
        ("İstanbul", "istanbul"),
    ],
)
def test_other_languages_read_as_their_own_words(written, word):
    assert split_words(written) == [word]


def test_undisguising_keeps_capitals_and_punctuation():
    assert undisguised("FRЕЕ “Viаgrа”,\n€5") == "FREE “Viagra”,\n€5"


@given(st.text("aB оЖ-ᴍ\u0301\u0336\u200b園é"))
def test_the_spans_of_a_text_give_its_words(text):
    spans = [*split_spans(text)]
    assert "".join(spans) == text
    assert [word for span in spans for word in split_words(span)] == split_words(text)
