"""Fit the cut and the probabilities to the user's own mail. docs/scoring.md gives the rule."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple, SupportsFloat

import numpy as np

from spamnb.bayes.counts import SPAM, good_and_spam
from spamnb.bayes.matrix import LearnedMail, MatrixOf
from spamnb.scoring.boilerplate import find_boilerplate
from spamnb.scoring.fitted import OPEN_MARGIN, SURE, VERSION, Arrival, Fit, logit, unfitted
from spamnb.scoring.held_out import Scores, blocks_by_time, held_out_log_odds
from spamnb.scoring.judge import needs_own_ham

FEWEST_MAILS = 12
"""With fewer on either side, held-out scores are noise."""
MOST_MAILS = 3000
"""Of each side, so that a fit's time and memory are bounded."""
TOP_SHARE, FEWEST_AT_TOP = 0.02, 5
MARGIN_OF_ONE_MAIL, SPAM_IN_MARGIN, MARGIN_LESS, LEAST_MARGIN = 26.5, 0.25, 1.75, 0.15
SPAM_GIVEN_UP, FOR_NARROW_MAIL = 0.11, 0.12
MOST_OF_TYPICAL_SPAM, MOST_ROOM = 0.7, 8.0
MISFILED_PER_SEEN, MOST_MISFILED = 1.4, 0.1
PUBLIC_CUT, PUBLIC_PRIOR = 5.3, -0.7
"""By the public corpus's counts, a user's good mail leans to spam, but seldom up to this cut."""
FEWEST_NEW_SENDERS = 30
_DOUBT = 0.3
_NEWTON_STEPS = 20
_LEAST_SCALE = 0.1


class HeldOut(NamedTuple):
    score: float
    arrival: Arrival = Arrival()


def fit(mails: Sequence[LearnedMail], matrix_of: MatrixOf, arrivals: Sequence[Arrival] = ()) -> Fit:
    """`mails` is every learned mail. Without `arrivals`, all are taken for strangers'."""
    boilerplate = find_boilerplate(mails, matrix_of)
    classes = Counter(mail.label for mail in mails)
    if min(good_and_spam(classes)) < FEWEST_MAILS:
        return unfitted(classes)._replace(boilerplate=boilerplate)
    scores = held_out_log_odds(mails, matrix_of, blocks_by_time(mails, MOST_MAILS), boilerplate)
    public_ham = sum(mail.public and mail.label != SPAM for mail in mails)
    is_borrowed = needs_own_ham(classes, public_ham)
    ham, spam = [], []
    for mail, score, arrival in zip(mails, scores.tolist(), arrivals or repeat(Arrival())):
        if math.isnan(score):
            continue
        if mail.label == SPAM:
            spam.append(HeldOut(score, arrival))
        elif not mail.public:
            ham.append(HeldOut(score, arrival))
        elif is_borrowed:  # other people's good mail does not show how high the user's may score
            ham.append(HeldOut(score, Arrival()))
    return fit_scores(ham, spam, is_borrowed)._replace(boilerplate=boilerplate)


def fit_scores(ham: list[HeldOut], spam: list[HeldOut], is_borrowed: bool = False) -> Fit:
    spam_scores = _scores(spam)
    ham = without_misfiled(ham, spam_scores)
    scale, prior = calibration(_scores(ham), spam_scores)
    lowest_cut = 0.0
    if is_borrowed:
        lowest_cut, prior = PUBLIC_CUT, min(prior, PUBLIC_PRIOR)
    # The less mail there is, the less its highest scores show.
    spread = math.sqrt(1 / len(ham) + SPAM_IN_MARGIN / len(spam))
    margin = max(LEAST_MARGIN, MARGIN_OF_ONE_MAIL * spread - MARGIN_LESS)
    at_top = max(FEWEST_AT_TOP, int(TOP_SHARE * len(ham)))
    top = float(np.median(_scores(ham)[-at_top:]))
    # Open senders have a cut of their own, so their mail need not raise everyone's.
    closed = [mail for mail in ham if not mail.arrival.is_open] or ham
    closed_top = float(np.median(_scores(closed)[-at_top:]))
    least = max(room_for_new_kinds(top, spam_scores), lowest_cut, (logit(SURE) - prior) / scale)
    cut = max(closed_top + margin, least)
    fitted = Fit(VERSION, _rounded(cut), _rounded(scale), _rounded(prior))
    fitted = fitted._replace(open_margin=_rounded(max(OPEN_MARGIN, top + margin - cut)))
    first = [mail for mail in ham if mail.arrival.is_first]
    return fitted._replace(
        ham_lost=_loss(fitted, ham),
        spam_caught=_rounded(_junked(fitted, spam) / len(spam)),
        new_sender_lost=_loss(fitted, first) if len(first) >= FEWEST_NEW_SENDERS else None,
        new_senders=len(first),
    )


def room_for_new_kinds(top: float, spam: Scores) -> float:
    """Good mail of a kind not yet seen, such as a first receipt, scores like the mildest spam.

    The further below zero the `top` of the user's good mail lies, the fewer kinds that has.
    """
    room = np.quantile(spam, SPAM_GIVEN_UP) + FOR_NARROW_MAIL * max(0, -top)
    # Spam that is all of one campaign has no mild end.
    return float(min(room, MOST_OF_TYPICAL_SPAM * np.median(spam), MOST_ROOM))


def without_misfiled(ham: list[HeldOut], spam: Scores) -> list[HeldOut]:
    """`ham` less as many of its highest as are likely to be misfiled spam.

    Half of any spam scores over spam's median, where next to no good mail does. Of the other
    half, some lies too low to matter, and a cut that is too high is the lesser harm.
    """
    ham = sorted(ham, key=lambda mail: mail.score)
    misfiled = round(MISFILED_PER_SEEN * int(np.sum(_scores(ham) > np.median(spam))))
    return ham[: len(ham) - min(misfiled, int(MOST_MISFILED * len(ham)))]


def _scores(mails: list[HeldOut]) -> Scores:
    return np.sort([mail.score for mail in mails])


def _junked(fitted: Fit, mails: list[HeldOut]) -> int:
    return sum(
        score >= fitted.cut + fitted.open_margin * arrival.is_open and not arrival.was_known()
        for score, arrival in mails
    )


def _loss(fitted: Fit, ham: list[HeldOut]) -> float:
    """One more than was seen, as no amount of mail shows that none will be lost."""
    return _rounded((_junked(fitted, ham) + 1) / (len(ham) + 2))


def _rounded(figure: SupportsFloat) -> float:
    return round(float(figure), 5)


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
        # No `@` or `solve`: BLAS takes 32 MB for them, and ends the process if it cannot.
        chances = (1 + np.tanh((found[0] * inputs[0] + found[1]) / 2)) / 2
        curvature = np.einsum("im,jm,m->ij", inputs, inputs, weights * chances * (1 - chances))
        (a, b), (_, c) = curvature + 1e-9 * np.eye(2)
        slope = np.sum(inputs * weights * (targets - chances), axis=1)
        found += (np.array([c, a]) * slope - b * slope[::-1]) / (a * c - b * b)
    # The prior never favours spam, or a mail without evidence might pass a user's own threshold.
    return max(_LEAST_SCALE, found[0]), min(0.0, found[1])
