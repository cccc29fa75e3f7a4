"""Turn a mail into its features."""

import re
from collections.abc import Collection, Iterable
from functools import cache

from spamnb.bayes.counts import WORD, Features
from spamnb.features.content import MailText
from spamnb.features.fields import FIELDS
from spamnb.features.language import DEFAULT_LANGUAGE, stems_for
from spamnb.features.measurements import measure
from spamnb.features.snowball import KNOWN_STEMMER, stemmer_name
from spamnb.features.vocabulary import Vocabulary
from spamnb.features.words import split_words
from spamnb.mail.mime import Mail

_VERSION = 5
"""Raise this when a mail's features change: mail learned before is then learned afresh."""
_USABLE_VERSION = 4
"""Its terms differ only in the tracking codes of links, which is not worth a download."""


def feature_version(language: str = DEFAULT_LANGUAGE) -> str:
    """What a mail that is learned now records of the code that read it."""
    return f"{_VERSION}/{stemmer_name(language)}"


@cache
def is_current(version: str, language: str = DEFAULT_LANGUAGE) -> bool:
    """Whether a mail that was read by that version would have the same features today."""
    # 2.0 recorded the release of NLTK, and those that it allowed all have the known stems.
    version = re.sub(r"nltk-snowball-3\.(9|10)\b.*", KNOWN_STEMMER, version)
    return version == feature_version(language)


@cache
def is_usable(version: str, language: str = DEFAULT_LANGUAGE) -> bool:
    """Whether its features are near enough to today's to be scored with them."""
    number, _, stemmer = version.partition("/")
    is_near = number in (str(_VERSION), str(_USABLE_VERSION))
    return is_near and is_current(f"{_VERSION}/{stemmer}", language)


class Extractor:
    def __init__(self, language: str = DEFAULT_LANGUAGE, vocabulary: Iterable[str] = ()) -> None:
        self._stems = stems_for(language)
        self._vocabulary = Vocabulary(vocabulary) if vocabulary else None

    def words(self, mail: Mail) -> list[str]:
        """The mail's words in V, once each, in their order."""
        return self._in_order(FIELDS[WORD].terms(MailText(mail)))

    def terms_for(self, word: str) -> list[str]:
        """What a word as written counts as in V."""
        return self._in_order(split_words(word))

    def features(self, mail: Mail, measured: bool = True) -> Features:
        """A mail that is learned needs its measurements, and one that is classified seldom."""
        content = MailText(mail)
        terms: dict[str, Collection[str]] = {}
        for name, field in FIELDS.items():
            if name == WORD:
                terms[name] = stems = {*self._in_vocabulary(field.terms(content))}
                stems.discard("")
            elif not (field.is_made_of_words and self._vocabulary):  # no word outside V may count
                terms[name] = {*field.terms(content)}
        return Features(terms, measure(content) if measured else {})

    def _in_order(self, words: Iterable[str]) -> list[str]:
        return [stem for stem in dict.fromkeys(self._in_vocabulary(words)) if stem]

    def _in_vocabulary(self, words: Iterable[str]) -> Iterable[str]:
        """A word that is dropped gives ""."""
        stems = map(self._stems.__getitem__, words)
        if vocabulary := self._vocabulary:
            return (
                e for stem in dict.fromkeys(stems) if stem for e in vocabulary.entries_for(stem)
            )
        return stems
