"""Score learned mail as if it had not been learned, many mails at once."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.counts import SPAM
from spamnb.bayes.matrix import FieldMatrix, LearnedMail, Mask, MatrixOf, count
from spamnb.features.fields import FIELDS, HIDDEN, Field
from spamnb.scoring.boilerplate import find_boilerplate
from spamnb.scoring.vote import field_factor, hiding_log_odds, term_log_odds, term_weight

Scores = NDArray[np.float64]
BLOCKS = 3


def blocks_by_time(mails: Sequence[LearnedMail], most: int | None = None) -> list[list[int]]:
    """The positions of the mails in three groups, each with a third of the spam and of the ham.

    Near copies arrive together, so they are held out together. The public corpus is cut apart
    from the user's mail, and `most` keeps only so many of the newest mails of each kind.
    """
    kinds = defaultdict(list)
    for position, mail in sorted(enumerate(mails), key=lambda item: item[1].time):
        kinds[mail.label == SPAM, mail.public].append(position)
    blocks: list[list[int]] = [[] for _ in range(BLOCKS)]
    for positions in kinds.values():
        newest = positions[-most:] if most else positions
        for rank, position in enumerate(newest):
            blocks[BLOCKS * rank // len(newest)].append(position)
    return blocks


def held_out_log_odds(
    mails: Sequence[LearnedMail],
    matrix_of: MatrixOf,
    groups: Sequence[Sequence[int]] | None = None,
    boilerplate: Mapping[str, list[int]] | None = None,
) -> Scores:
    """Each mail's score for spam, by the counts of all the mail outside its group.

    A group lists positions in `mails`, and a mail that is in no group gets NaN. The scores
    compare with `Fit.cut`, and `Fit.log_odds` calibrates them.
    """
    groups = blocks_by_time(mails) if groups is None else groups
    positions = [position for group in groups for position in group]
    scores = np.full(len(mails), np.nan)
    scores[positions] = 0
    is_spam = np.array([mail.label == SPAM for mail in mails], bool)
    if not positions or is_spam.all() or not is_spam.any():
        return scores
    boilerplate = find_boilerplate(mails, matrix_of) if boilerplate is None else boilerplate
    for name, field in FIELDS.items():
        matrix, start = matrix_of(name, positions), 0
        is_scored = ~np.isin(matrix.ids, np.array(boilerplate.get(name, []), matrix.ids.dtype))
        for group in map(list, groups):
            own = matrix._replace(x=matrix.x[start : start + len(group)])
            start += len(group)
            if name == HIDDEN:
                shares = own.spam_total / is_spam.sum(), own.good_total / (~is_spam).sum()
                scores[group] += field.weight * hiding_log_odds(*shares) * own.x.sum(axis=1)
            else:
                scores[group] += _field_scores(own, is_spam[group], is_scored, field)
    return scores


def _field_scores(matrix: FieldMatrix, is_spam: Mask, is_scored: Mask, field: Field) -> Scores:
    """One field's part of the mails' scores, once those mails are taken out of the counts."""
    x = matrix.x
    own_spam, own_good = count(x, is_spam), count(x, ~is_spam)
    spam, spam_total = matrix.spam - own_spam, matrix.spam_total - int(own_spam.sum())
    good, good_total = matrix.good - own_good, matrix.good_total - int(own_good.sum())
    log_odds = np.zeros(len(spam))
    if spam_total > 0 and good_total > 0:
        # Most terms are in one mail only, and need no logarithm.
        shared = np.flatnonzero((own_spam + own_good > 0) & (spam + good > 0))
        log_odds[shared] = term_log_odds(spam[shared], good[shared], spam_total, good_total, np.log)
    weights = np.where(spam + good > 0, term_weight(log_odds), field.new_term_weight) * is_scored
    return np.asarray(x @ (weights * log_odds) * field_factor(field.weight, x @ weights))
