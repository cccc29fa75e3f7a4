"""Fit the cut and the probabilities to the user's own mail. docs/scoring.md gives the rule."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from spamnb.bayes.counts import SPAM
from spamnb.bayes.matrix import LearnedMail, MatrixOf
from spamnb.scoring.boilerplate import find_boilerplate
from spamnb.scoring.fitted import SURE, VERSION, Fit, logit, unfitted
from spamnb.scoring.held_out import Scores, blocks_by_time, held_out_log_odds
from spamnb.scoring.public import needs_own_ham

FEWEST_MAILS = 12
"""With fewer on either side, held-out scores are noise."""
MOST_MAILS = 3000
"""Of each side, so that a fit's time and memory are bounded."""
TOP_SHARE, FEWEST_AT_TOP = 0.01, 3
SHARE_OF_GAP, BELOW_THAT = 0.6, 2.85
"""The cut lies so far from the top of the good mail toward typical spam, less a fixed amount."""
MARGIN_OF_ONE_MAIL, SPAM_IN_MARGIN = 23.5, 0.4
LEAST_ABOVE_TOP = 0.5
MISFILED_PER_SEEN, MOST_MISFILED = 1.4, 0.1
PUBLIC_CUT = 5.3
"""A user's good mail seldom scores this high by the public corpus's counts."""
FORGOTTEN_CUT, SPAM_GIVEN_UP = 7.0, 0.15
"""A model that has dropped good mail raises its cut toward this, at the cost of so much spam."""
_DOUBT = 0.3
_NEWTON_STEPS = 20
_LEAST_SCALE = 0.1


def fit(mails: Sequence[LearnedMail], matrix_of: MatrixOf, keep: int = 0) -> Fit:
    """`mails` is every learned mail, oldest first, and `keep` the model's bound on a class."""
    boilerplate = find_boilerplate(mails, matrix_of)
    return _fit(mails, matrix_of, keep, boilerplate)._replace(boilerplate=boilerplate)


def _fit(
    mails: Sequence[LearnedMail], matrix_of: MatrixOf, keep: int, boilerplate: dict[str, list[int]]
) -> Fit:
    classes = Counter(mail.label for mail in mails)
    is_spam = np.array([mail.label == SPAM for mail in mails], bool)
    if min(is_spam.sum(), (~is_spam).sum()) < FEWEST_MAILS:
        return unfitted(classes)
    scores = held_out_log_odds(mails, matrix_of, blocks_by_time(mails, MOST_MAILS), boilerplate)
    is_scored = ~np.isnan(scores)
    is_ham, spam = is_scored & ~is_spam, scores[is_scored & is_spam]
    is_own = ~np.array([mail.public for mail in mails])
    if needs_own_ham(classes, public_ham=int(np.sum(~is_spam & ~is_own))):
        # Other people's good mail does not show how high the user's may score.
        return fit_scores(scores[is_ham], spam, PUBLIC_CUT)
    lowest_cut = 0.0
    if keep and any(size >= keep for label, size in classes.items() if label != SPAM):
        # Rare kinds of good mail still arrive, though none may be left to score.
        lowest_cut = min(FORGOTTEN_CUT, float(np.quantile(spam, SPAM_GIVEN_UP)))
    return fit_scores(scores[is_ham & is_own], spam, lowest_cut)


def fit_scores(ham: Scores, spam: Scores, lowest_cut: float = 0.0) -> Fit:
    """The fit for these held-out scores."""
    ham = without_misfiled(np.sort(ham), spam)
    scale, prior = calibration(ham, spam)
    cut = max(cut_between(ham, spam), lowest_cut, (logit(SURE) - prior) / scale)
    # One more than was seen, as no amount of mail shows that none will be lost.
    ham_lost = (np.sum(ham >= cut) + 1) / (len(ham) + 2)
    figures = [round(float(f), 5) for f in (cut, scale, prior, ham_lost, np.mean(spam >= cut))]
    return Fit._make([VERSION, *figures, None, 0, None])


def without_misfiled(ham: Scores, spam: Scores) -> Scores:
    """The sorted `ham`, less as many of its highest scores as are likely to be misfiled spam.

    Half of any spam scores over spam's median, where next to no good mail does. Of the other
    half, some lies too low to matter, and a cut that is too high is the lesser harm.
    """
    misfiled = round(MISFILED_PER_SEEN * int(np.sum(ham > np.median(spam))))
    return ham[: len(ham) - min(misfiled, int(MOST_MISFILED * len(ham)))]


def cut_between(ham: Scores, spam: Scores) -> float:
    """A score in the gap between the highest of the sorted `ham` and typical spam.

    The highest scores rest on a few mails, so the median of spam steadies the cut. It also leaves
    room for good mail of a kind not yet seen. The less mail there is, the higher the cut.
    """
    top = float(ham[-max(FEWEST_AT_TOP, int(TOP_SHARE * len(ham))) :].mean())
    gap = float(np.median(spam)) - top
    margin = MARGIN_OF_ONE_MAIL * math.sqrt(1 / len(ham) + SPAM_IN_MARGIN / len(spam))
    return top + max(LEAST_ABOVE_TOP, SHARE_OF_GAP * gap - BELOW_THAT + margin)


def calibration(ham: Scores, spam: Scores) -> tuple[float, float]:
    """The scale and the prior log-odds, by logistic regression with both sides weighted alike."""
    sizes = [len(ham), len(spam)]
    inputs = np.stack([np.concatenate([ham, spam]), np.ones(sum(sizes))])
    weights = np.repeat([1 / size for size in sizes], sizes)
    # Targets just short of 0 and 1 keep the scale finite where the sides lie apart (Platt).
    doubt = _DOUBT / sum(sizes)
    targets = np.repeat([doubt, 1 - doubt], sizes)
    found = np.zeros(2)
    for _ in range(_NEWTON_STEPS):
        chances = (1 + np.tanh(found @ inputs / 2)) / 2
        curvature = (inputs * weights * chances * (1 - chances)) @ inputs.T + 1e-9 * np.eye(2)
        found += np.linalg.solve(curvature, inputs @ (weights * (targets - chances)))
    # The prior never favours spam, or a mail without evidence might pass a user's own threshold.
    return max(_LEAST_SCALE, found[0]), min(0.0, found[1])
