"""Find the text that a gateway, a list or a virus scanner adds to many senders' mail.

A warning above all outside mail gives a hundred terms, and each would vote for spam again.
Such terms give themselves away by lying in the very same mails. docs/scoring.md has the rule.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import hstack

from spamnb.bayes.counts import SPAM, WORD
from spamnb.bayes.matrix import LearnedMail, Mask, Matrix, MatrixOf, count

NEWEST = 500
"""Only so many of each side's mails are searched."""
FEWEST_TERMS, FEWEST_MAILS = 6, 5
A_FEW, SOME, MOST, NEARLY_ALL = 0.01, 0.05, 0.75, 0.9
_TEXT_FIELDS = (WORD, "pair", "plain", "spelling", "opening", "subject", "symbol")


def find_boilerplate(mails: Sequence[LearnedMail], matrix_of: MatrixOf) -> dict[str, list[int]]:
    """For each field, the ids of the terms that are not to be scored."""
    own = sorted((mail.time, at) for at, mail in enumerate(mails) if not mail.public)
    spam = [at for _, at in own if mails[at].label == SPAM][-NEWEST:]
    good = [at for _, at in own if mails[at].label != SPAM][-NEWEST:]
    if max(len(spam), len(good)) < FEWEST_MAILS:
        return {}
    parts = [matrix_of(field, spam + good) for field in _TEXT_FIELDS]
    x = hstack([part.x for part in parts], format="csr")
    fields = np.repeat(_TEXT_FIELDS, [len(part.ids) for part in parts])
    spam_rates = np.concatenate([part.spam / max(1, part.spam_total) for part in parts])
    good_rates = np.concatenate([part.good / max(1, part.good_total) for part in parts])
    is_spam = np.arange(len(spam + good)) < len(spam)
    found = _added(x, fields, is_spam, spam_rates > 2 * good_rates, side_is_spam=True)
    found |= _added(x, fields, ~is_spam, good_rates > 2 * spam_rates, side_is_spam=False)
    ids = [part.ids[found[fields == field]].tolist() for field, part in zip(_TEXT_FIELDS, parts)]
    return {field: some for field, some in zip(_TEXT_FIELDS, ids) if some}


def _added(
    x: Matrix, fields: NDArray[np.str_], side: Mask, speaks: Mask, side_is_spam: bool
) -> Mask:
    """Of the terms that speak for one side, those that do so because text was added to it."""
    on_side = count(x, side)
    columns = np.flatnonzero(speaks & (on_side >= 2))
    x, fields, on_side = x[:, columns], fields[columns], on_side[columns]
    is_word, is_pair, is_opening = fields == WORD, fields == "pair", fields == "opening"
    found = np.zeros(len(speaks), bool)
    for carriers in _carriers(x[:, on_side >= max(FEWEST_MAILS, SOME * side.sum())], side):
        here, there = carriers & side, carriers & ~side
        holding = count(x, here)
        share = holding / here.sum()
        if there.sum() >= 2:
            is_added, most = count(x, there) / there.sum() >= share / 2, NEARLY_ALL
        else:
            # A campaign repeats its sentences too, but seldom in half of all spam.
            is_added, most = share >= NEARLY_ALL, MOST
            is_sentence = np.sum(is_added & is_pair) >= FEWEST_TERMS
            if not (side_is_spam and is_sentence and here.sum() >= side.sum() / 2):
                continue
        # Text that is about all that its mails say is a campaign, though misfiled or padded.
        if np.median((x @ (is_word & is_added) - most * (x @ is_word))[here]) <= 0:
            if np.any(is_opening & (share >= NEARLY_ALL)):
                is_added |= is_opening  # it holds as much of the text as a subject leaves room for
            found[columns] |= is_added & (share >= A_FEW) & (holding >= on_side / 2)
    return found


def _carriers(x: Matrix, side: Mask) -> list[Mask]:
    """For each set of terms that lie in the very same mails, the mails that hold the set."""
    by_term, together = x.tocsc(), defaultdict(list)
    for column, (start, end) in enumerate(pairwise(by_term.indptr)):
        holders = by_term.indices[start:end]
        together["all", holders.tobytes()].append(column)
        # Replies on the other side may quote a part of the text.
        together["side", holders[side[holders]].tobytes()].append(column)
    sets = [columns for columns in together.values() if len(columns) >= FEWEST_TERMS]
    return [by_term[:, columns].mean(axis=1) >= NEARLY_ALL for columns in sets]
