"""Score learned mail as if it had not been learned, many mails at once."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.counts import SPAM
from spamnb.bayes.matrix import FieldMatrix, LearnedMail, Mask, MatrixOf, count
from spamnb.features.fields import FIELDS, HIDDEN, Field
from spamnb.scoring.boilerplate import find_boilerplate
from spamnb.scoring.vote import field_factor, hiding_log_odds, term_log_odds, term_weight

Scores = NDArray[np.float64]
FOLDS = 3


def folds_of(mails: Sequence[LearnedMail], senders: Sequence[str], most: int) -> list[list[int]]:
    """The positions of the newest `most` mails of each kind, in groups to be held out in turn.

    A sender's good mail stays together, so that it scores as a stranger's would, in whatever order
    it came. Spam has ever new senders, but a campaign arrives together, so it is cut up by time.
    """
    kinds = defaultdict(list)
    for position, mail in sorted(enumerate(mails), key=lambda item: item[1].time):
        kinds[mail.label == SPAM, mail.public].append(position)
    folds: list[list[int]] = [[] for _ in range(FOLDS)]
    for (is_spam, _), positions in kinds.items():
        newest = positions[-most:]
        by_sender = {} if is_spam else _folds_of_senders([senders[at] for at in newest])
        for rank, at in enumerate(newest):
            folds[by_sender.get(senders[at], FOLDS * rank // len(newest))].append(at)
    return folds


def _folds_of_senders(senders: Sequence[str]) -> dict[str, int]:
    """The largest first, each to the emptiest fold. One that would overfill a fold gets none."""
    sizes, found = [0] * FOLDS, {}
    for sender, mails in sorted(Counter(senders).items(), key=lambda item: (-item[1], item[0])):
        if sender and mails <= len(senders) / FOLDS:
            found[sender] = emptiest = sizes.index(min(sizes))
            sizes[emptiest] += mails
    return found


def held_out_log_odds(
    mails: Sequence[LearnedMail],
    matrix_of: MatrixOf,
    groups: Sequence[Sequence[int]],
    boilerplate: Mapping[str, list[int]] | None = None,
) -> Scores:
    """Each mail's score for spam, by the counts of all the mail outside its group.

    A group lists positions in `mails`, and a mail that is in no group gets NaN. The sender's
    signs are not in these scores.
    """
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
