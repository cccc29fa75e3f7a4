"""Find the text that a gateway, a list or a virus scanner adds to many senders' mail.

A warning above all outside mail gives fifty terms, and each would vote for spam again.
Such terms give themselves away by lying in the very same mails. docs/scoring.md has the rule.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import hstack

from spamnb.bayes.counts import SPAM, WORD
from spamnb.bayes.matrix import LearnedMail, Mask, Matrix, MatrixOf, count
from spamnb.features.fields import PAIR

_TEXT_FIELDS = (WORD, PAIR, "subject")
_NEWEST_MAILS = 500
_FEWEST_TERMS, _FEWEST_MAILS, _LEAST_SHARE_OF_MAILS = 6, 5, 0.05
_NEARLY_ALL, _MOST_OF_A_MAIL = 0.9, 0.75


def find_boilerplate(mails: Sequence[LearnedMail], matrix_of: MatrixOf) -> dict[str, list[int]]:
    """For each field, the ids of the terms that are not to be scored."""
    own = sorted((mail.time, at) for at, mail in enumerate(mails) if not mail.public)
    spam = [at for _, at in own if mails[at].label == SPAM][-_NEWEST_MAILS:]
    good = [at for _, at in own if mails[at].label != SPAM][-_NEWEST_MAILS:]
    if max(len(spam), len(good)) < _FEWEST_MAILS:
        return {}
    parts = [matrix_of(field, spam + good) for field in _TEXT_FIELDS]
    x = hstack([part.x for part in parts], format="csr")
    ids = np.concatenate([part.ids for part in parts])
    fields = np.repeat(_TEXT_FIELDS, [len(part.ids) for part in parts])
    is_spam = np.arange(len(spam + good)) < len(spam)

    is_shared = x.sum(axis=0) >= 2
    x, ids, fields = x[:, is_shared], ids[is_shared], fields[is_shared]

    is_word = fields == WORD
    found = _added_terms(x, is_word, is_spam, is_spam) | _added_terms(x, is_word, is_spam, ~is_spam)
    by_field = {field: ids[found & (fields == field)].tolist() for field in _TEXT_FIELDS}
    return {field: some for field, some in by_field.items() if some}


def _added_terms(x: Matrix, is_word: Mask, is_spam: Mask, side: Mask) -> Mask:
    """The terms that speak for one side only because text was added to its mails."""
    found = np.zeros(len(is_word), bool)
    mails_on_side = count(x, side)
    speaks_for_side = mails_on_side * np.sum(~side) > 2 * count(x, ~side) * np.sum(side)
    words = speaks_for_side & is_word
    words_per_mail = x @ words
    for carriers in _mails_with_the_same_text(x[:, speaks_for_side], side):
        if not _is_added(carriers, is_spam):
            continue
        text = _held_by_nearly_all(x, carriers & side) & _held_by_nearly_all(x, carriers & ~side)
        # Text that is about all that its mails have to say is a campaign's, and must count.
        is_campaign = np.sum(text & words) > _MOST_OF_A_MAIL * np.median(words_per_mail[carriers])
        if not is_campaign:
            # A word that is mostly found in other mails still has something to say.
            found |= text & speaks_for_side & (count(x, carriers & side) >= mails_on_side / 2)
    return found


def _mails_with_the_same_text(x: Matrix, side: Mask) -> Iterator[Mask]:
    """For each set of terms that lie in the very same mails, the mails that hold it."""
    is_frequent = count(x, side) >= max(_FEWEST_MAILS, _LEAST_SHARE_OF_MAILS * side.sum())
    by_term, together = x[:, is_frequent].tocsc(), defaultdict(list)
    for column, (start, end) in enumerate(pairwise(by_term.indptr)):
        together[by_term.indices[start:end].tobytes()].append(column)
    for columns in together.values():
        if len(columns) >= _FEWEST_TERMS:
            yield by_term[:, columns].sum(axis=1) > 0


def _held_by_nearly_all(x: Matrix, mails: Mask) -> Mask:
    return np.asarray(count(x, mails) >= _NEARLY_ALL * mails.sum())


def _is_added(carriers: Mask, is_spam: Mask) -> bool:
    """A campaign repeats its sentences too, but not in good mail, and seldom in half the spam."""
    in_spam, in_good = np.sum(carriers & is_spam), np.sum(carriers & ~is_spam)
    return bool(min(in_spam, in_good) >= 2 or in_spam > is_spam.sum() / 2)
