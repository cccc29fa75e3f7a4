"""Fit the verdict to the user's own mail: score it held out, and find the cut and the scale."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, SupportsFloat

import numpy as np

from spamnb.bayes.counts import SPAM, good_and_spam
from spamnb.bayes.matrix import LearnedMail, MatrixOf
from spamnb.scoring import signs
from spamnb.scoring.boilerplate import find_boilerplate
from spamnb.scoring.calibration import calibration
from spamnb.scoring.cut import cut_of, without_wrong_labels
from spamnb.scoring.fitted import SURE, VERSION, Arrival, Fit, logit, unfitted
from spamnb.scoring.held_out import Scores, folds_of, held_out_log_odds
from spamnb.scoring.judge import needs_own_ham

FEWEST_MAILS = 12
"""With fewer on either side, held-out scores are noise."""
MOST_MAILS = 3000
"""Of each side, so that a fit's time and memory are bounded."""
PUBLIC_CUT, PUBLIC_PRIOR = 5.3, -0.7
"""By the public corpus's counts, a user's good mail leans to spam, but seldom up to this cut."""
FEWEST_NEW_SENDERS = 30
_DOMAINS_WITHOUT_SENDERS = 20
"""A corpus of bare texts cannot show its shops and newsletters, so some are assumed."""


class HeldOut(NamedTuple):
    score: float
    arrival: Arrival = Arrival()


def fit(mails: Sequence[LearnedMail], matrix_of: MatrixOf, arrivals: Sequence[Arrival] = ()) -> Fit:
    """`mails` is every learned mail. Without `arrivals`, nothing is known of their senders."""
    arrivals = arrivals or [Arrival()] * len(mails)
    classes = Counter(mail.label for mail in mails)
    is_spam = [mail.label == SPAM for mail in mails]
    boilerplate = find_boilerplate(mails, matrix_of)
    spam_domains = _spam_domains(zip(arrivals, is_spam))
    if min(good_and_spam(classes)) < FEWEST_MAILS:
        fitted = unfitted(classes)
    else:
        folds = folds_of(mails, [arrival.address for arrival in arrivals], MOST_MAILS)
        scores = held_out_log_odds(mails, matrix_of, folds, boilerplate)
        typical = max(1.0, float(np.nanmedian(scores[is_spam])))
        held_out = _with_signs(scores.tolist(), folds, arrivals, is_spam, typical)
        fitted = _fit_held_out(mails, held_out, typical)
    return fitted._replace(boilerplate=boilerplate, spam_domains=" ".join(sorted(spam_domains)))


def _with_signs(
    scores: Sequence[float],
    folds: Sequence[Sequence[int]],
    arrivals: Sequence[Arrival],
    is_spam: Sequence[bool],
    typical: float,
) -> dict[int, HeldOut]:
    """By position. As with the counts, a domain's record is taken from the other folds."""
    held_out = {}
    for fold in map(set, folds):
        others = (mail for at, mail in enumerate(zip(arrivals, is_spam)) if at not in fold)
        spam_domains = _spam_domains(others)
        for at in sorted(fold):
            shown = arrivals[at].shown
            terms = signs.terms(shown, scores[at], typical, shown.domain in spam_domains)
            held_out[at] = HeldOut(scores[at] + sum(terms.values()), arrivals[at])
    return held_out


def _spam_domains(mails: Iterable[tuple[Arrival, bool]]) -> set[str]:
    """Those that have sent more spam than good mail. Only such as show a good sign matter."""
    excess: Counter[str] = Counter()
    with_signs = set()
    for arrival, is_spam in mails:
        excess[arrival.shown.domain] += 1 if is_spam else -1
        if arrival.shown.signs & signs.GOOD_SIGNS:
            with_signs.add(arrival.shown.domain)
    return {domain for domain in with_signs if excess[domain] > 0}


def _fit_held_out(
    mails: Sequence[LearnedMail], held_out: dict[int, HeldOut], typical: float
) -> Fit:
    classes = Counter(mail.label for mail in mails)
    public_ham = sum(mail.public and mail.label != SPAM for mail in mails)
    is_borrowed = needs_own_ham(classes, public_ham)
    good, spam = [], []
    for at, mail in held_out.items():
        if mails[at].label == SPAM:
            spam.append(mail)
        elif not mails[at].public:
            good.append(mail)
        elif is_borrowed:  # other people's senders say nothing of the user's
            good.append(HeldOut(mail.score))
    return fit_scores(good, spam, typical, is_borrowed)


def fit_scores(
    good: list[HeldOut], spam: list[HeldOut], typical: float, is_borrowed: bool = False
) -> Fit:
    spam_scores = _sorted_scores(spam)
    good_scores = without_wrong_labels(_sorted_scores(good), spam_scores, typical)
    good = sorted(good, key=lambda mail: mail.score)[: len(good_scores)]
    cut = cut_of(good_scores, spam_scores, typical, _wanted_domains(good))
    scale, prior = calibration(good_scores, spam_scores)
    if is_borrowed:
        cut, prior = max(cut, PUBLIC_CUT), min(prior, PUBLIC_PRIOR)
    cut = max(cut, (logit(SURE) - prior) / scale)

    first = [mail for mail in good if mail.arrival.is_first]
    return Fit(
        VERSION,
        cut=_rounded(cut),
        scale=_rounded(scale),
        prior=_rounded(prior),
        typical_spam=_rounded(typical),
        ham_lost=_loss(cut, good),
        spam_caught=_rounded(_junked(cut, spam) / len(spam)),
        new_sender_lost=_loss(cut, first) if len(first) >= FEWEST_NEW_SENDERS else None,
        new_senders=len(first),
    )


def _wanted_domains(good: Sequence[HeldOut]) -> int:
    """How many have sent good mail as a shop or a newsletter does."""
    arrivals = [mail.arrival for mail in good]
    if 2 * sum(1 for arrival in arrivals if arrival.address) < len(arrivals):
        return _DOMAINS_WITHOUT_SENDERS
    one_way = (arrival.shown for arrival in arrivals if not arrival.is_in_conversation)
    return len({shown.domain for shown in one_way if signs.is_like_a_shop(shown.signs)})


def _sorted_scores(mails: list[HeldOut]) -> Scores:
    return np.sort([mail.score for mail in mails])


def _junked(cut: float, mails: list[HeldOut]) -> int:
    return sum(score >= cut and not arrival.was_known() for score, arrival in mails)


def _loss(cut: float, good: list[HeldOut]) -> float:
    """One more than was seen, as no amount of mail shows that none will be lost."""
    return _rounded((_junked(cut, good) + 1) / (len(good) + 2))


def _rounded(figure: SupportsFloat) -> float:
    return round(float(figure), 5)
