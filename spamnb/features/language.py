"""Stems and stop words, for the languages in which NLTK has both."""

import os
from functools import cache

from spamnb.errors import SpamnbError
from spamnb.features.snowball import stemmer
from spamnb.features.words import LONGEST_WORD, split_words

DEFAULT_LANGUAGE = "english"
_STOP_LISTS = os.path.join(os.path.dirname(__file__), "stopwords")
_MOST_REMEMBERED = 150_000
_ENGLISH_ENDINGS = tuple("e s y al ant ator ci ed ent er ful gi ic ing ion ism li ll ti".split())


def languages() -> list[str]:
    return sorted(name[:-4] for name in os.listdir(_STOP_LISTS) if name.endswith(".txt"))


class Stems(dict[str, str]):
    """Each word's stem, or "" for a word that is dropped. Filled as it is used."""

    def __init__(self, language: str) -> None:
        if language not in languages():
            raise SpamnbError(f"no stemmer for {language!r}; choose from {', '.join(languages())}")
        self._stem = stemmer(language)
        self._is_english = language == "english"
        with open(os.path.join(_STOP_LISTS, f"{language}.txt"), encoding="utf-8") as file:
            self._stop_words = frozenset(split_words(file.read()))

    def __missing__(self, word: str) -> str:
        if len(word) > LONGEST_WORD:
            return ""
        if len(self) > _MOST_REMEMBERED:
            self.clear()
        stem = self[word] = "" if word in self._stop_words else self._safe_stem(word)
        return stem

    def _safe_stem(self, word: str) -> str:
        # Stemming is slow, and a stemmer changes no word that ends in none of its suffixes.
        if self._is_english and not word.endswith(_ENGLISH_ENDINGS):
            return word
        if word.isascii() and word[-1:].isdigit():
            return word
        try:
            return self._stem(word) or word
        except IndexError:  # some of NLTK's stemmers trip over words of other languages
            return word


stems_for = cache(Stems)
