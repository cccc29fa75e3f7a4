"""The fields: the kinds of term that a mail has. Each has one vote in the default scorer."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from spamnb.bayes.counts import WORD
from spamnb.features import content, headers
from spamnb.features.content import MailText

PAIR, HIDDEN = "pair", "hidden"


class Field(NamedTuple):
    weight: float
    terms: Callable[[MailText], Iterable[str]]
    is_made_of_words: bool = False
    new_term_weight: float = 0
    """What a term that was never learned adds to the divisor of the field's mean."""


_NEW_IN_HEADER = 14
"""A header has few terms, so one that is new says that the mail is of a kind not yet seen."""

FIELDS = {
    WORD: Field(2.2, content.words, is_made_of_words=True),
    PAIR: Field(1.1, content.pairs, is_made_of_words=True),
    "subject": Field(0.5, content.subject, is_made_of_words=True),
    "origin": Field(0.6, headers.origin, new_term_weight=_NEW_IN_HEADER),
    "address": Field(0.4, headers.addresses, new_term_weight=_NEW_IN_HEADER),
    "form": Field(1.7, headers.form, new_term_weight=_NEW_IN_HEADER),
    "header": Field(0.4, headers.program, new_term_weight=_NEW_IN_HEADER),
    HIDDEN: Field(0.5, content.hiding),
}
