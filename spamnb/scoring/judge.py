"""From a mail's features to a decision: prior + evidence, the argmax, and the verdict."""

import math
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal, NamedTuple

from spamnb.bayes import gaussian
from spamnb.bayes.counts import SPAM, UNSURE, WORD, Counts, Features, good_and_spam
from spamnb.bayes.decision import Decision, Evidence, Vector, normalise, total
from spamnb.bayes.textbook import Textbook
from spamnb.errors import SpamnbError
from spamnb.features.fields import FIELDS
from spamnb.scoring.fitted import SURE, Fit
from spamnb.scoring.signs import Shown
from spamnb.scoring.weighted import Weighted, default_prior

_TEXTBOOK_THRESHOLD = 0.99
_NO_SENDER = Shown()
_OWN_HAM_NEEDED = 50
_FAMILIAR_SHARE = 0.6
_FAMILIAR_MAILS = 3


class Options(NamedTuple):
    """How to score. None means the scorer's default."""

    scoring: Literal["weighted", "textbook"] | None = None
    alpha: float | None = None
    """The textbook scorer's smoothing. Giving it selects that scorer."""
    prior: Literal["counts", "uniform"] | None = None
    measurements: Literal["none", "diagonal", "full"] | None = None
    threshold: float | None = None
    """The probability that the verdict spam needs."""

    @property
    def is_textbook(self) -> bool:
        return self.scoring == "textbook" or self.alpha is not None

    def check(self) -> None:
        if self.scoring == "weighted" and self.alpha is not None:
            raise SpamnbError("alpha belongs to textbook scoring; drop it or the weighted scoring")
        if self.alpha is not None and not 0 <= self.alpha <= 1e100:
            raise SpamnbError("alpha must be a number, 0 or more")
        if self.threshold is not None and not 0.5 <= self.threshold <= 1:
            raise SpamnbError("the threshold must be a probability from 0.5 to 1")


class Judge:
    def __init__(
        self, counts: Counts, fit: Fit, options: Options, vocabulary: Iterable[str] = ()
    ) -> None:
        options.check()
        self._counts = counts
        unscored = (fit.boilerplate or {}).items()
        self._boilerplate = {field: frozenset(ids) for field, ids in unscored if field in FIELDS}
        self._prior = _log_prior(counts, fit, options)
        self._scorer: Textbook | Weighted
        if options.is_textbook:
            self._scoring, scale = "textbook", None
            alpha = 1.0 if options.alpha is None else options.alpha
            self._scorer = Textbook(counts, alpha, vocabulary)
            self.threshold = options.threshold or _TEXTBOOK_THRESHOLD
        else:
            self._scoring, scale = "weighted", fit.scale
            self._scorer = Weighted(counts, fit, self._prior)
            self.threshold = options.threshold or self._fitted_threshold(fit)
        self.uses_measurements = options.measurements in ("diagonal", "full")
        self._gaussian = None
        if self.uses_measurements:
            self._gaussian = gaussian.Gaussian(counts, options.measurements == "full", scale)

    def _fitted_threshold(self, fit: Fit) -> float:
        """The evidence alone must reach the cut, even under a prior that favours spam more."""
        priors = dict(zip(self._counts.mails, self._prior))
        odds = priors.pop(SPAM, -math.inf) - max(priors.values(), default=0.0)
        return fit._replace(prior=odds).threshold if odds > fit.prior + 1e-9 else fit.threshold

    def decide(
        self, features: Features, shown: Shown = _NO_SENDER, unreadable: str = ""
    ) -> Decision:
        """`unreadable` says why a mail has no features."""
        classes = self._counts.classes
        evidence = self._weigh(features, shown)
        scores = total([self._prior, evidence.log_likelihood], len(classes))
        highest = max(scores)
        best = [i for i, score in enumerate(scores) if math.isclose(score, highest, abs_tol=1e-9)]
        winner = max(best, key=lambda i: (self._prior[i], classes[i] != SPAM))
        probabilities = normalise(scores if highest > -math.inf else self._prior)
        doubt = (
            unreadable
            or _why_no_winner(scores, evidence.known, is_tie=len(best) > 1)
            or self._why_not_act(classes[winner], probabilities[winner], features)
        )
        return Decision(
            label=classes[winner],
            verdict=UNSURE if doubt else classes[winner],
            reason=doubt,
            probabilities=dict(zip(classes, probabilities)),
            scores=dict(zip(classes, scores)),
            scoring=self._scoring,
            threshold=self.threshold,
            prior=self._prior,
            evidence=evidence,
        )

    def _weigh(self, features: Features, shown: Shown) -> Evidence:
        if isinstance(self._scorer, Textbook):
            words = self._scorer.weigh(features)
        else:
            words = self._scorer.weigh(self._without_boilerplate(features), shown)
        if not (self._gaussian and features.measurements):
            return words
        terms = self._gaussian.terms(features)
        vectors = [words.log_likelihood, *(term.log_likelihood for term in terms)]
        return words._replace(
            log_likelihood=total(vectors, len(self._prior)),
            present_terms=lambda: chain(words.present_terms(), terms),
        )

    def _without_boilerplate(self, features: Features) -> Features:
        terms = dict(features.terms)
        for field, unscored in self._boilerplate.items():
            terms[field] = self._counts.without(field, terms.get(field, ()), unscored)
        return features._replace(terms=terms)

    def _why_not_act(self, label: str, probability: float, features: Features) -> str:
        if (
            label == SPAM
            and needs_own_ham(self._counts.mails, self._counts.public_ham)
            and not _is_familiar(self._counts, features)
        ):
            return "the mail is unlike the public corpus's ham; train on ham of your own"
        needed = self.threshold if label == SPAM else SURE
        if probability >= needed:
            return ""
        if needed > 0.9999:  # it would be shown as 100%
            return "the score is under the cut"
        return f"the probability is under the {needed:.2%} needed to act"


def _why_no_winner(scores: Vector, has_evidence: bool, is_tie: bool) -> str:
    if len(scores) < 2:
        return "the model has seen only one class; train it on another too"
    if max(scores) == -math.inf:
        return "every class is impossible with alpha 0, so the label follows the prior"
    if is_tie and has_evidence:
        return "the best classes are tied, so the label follows the prior"
    if is_tie:
        return "the mail holds no evidence; the classes are tied, so the label follows the prior"
    return "" if has_evidence else "the mail holds no evidence"


def _log_prior(counts: Counts, fit: Fit, options: Options) -> Vector:
    shares: list[float]
    if options.prior == "uniform":
        shares = [1] * len(counts.mails)
    elif options.prior == "counts" or options.is_textbook:
        shares = [*counts.mails.values()]
    else:
        shares = default_prior(counts, fit)
    return tuple(math.log(share / sum(shares)) for share in shares)


def needs_own_ham(mails: Mapping[str, int], public_ham: int) -> bool:
    """Whether a model's good mail is the public corpus's, and not yet the user's."""
    good, _ = good_and_spam(mails)
    return public_ham > 0 and good - public_ham < _OWN_HAM_NEEDED


def _is_familiar(counts: Counts, features: Features) -> bool:
    """Whether good mail has shown most of this mail's words, and more than in passing."""
    words = [word for word in features.terms.get(WORD, ()) if not word.isdigit()]
    spam = counts.classes.index(SPAM)
    known = [row for row in counts.rows_of(WORD, words) if sum(row) - row[spam] >= _FAMILIAR_MAILS]
    return len(known) > _FAMILIAR_SHARE * len(words)
