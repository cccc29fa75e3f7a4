"""The answer for one mail, and the sum that explains it."""

import math
from typing import NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.bayes.evidence import Evidence, Term, Vector, total


class Contribution(NamedTuple):
    field: str
    term: str
    present: bool
    log_likelihood: dict[str, float]


class Explanation(NamedTuple):
    """For each class, prior + contributions + rest = the decision's score."""

    prior: dict[str, float]
    contributions: list[Contribution]
    rest: dict[str, float]


class Decision(NamedTuple):
    label: str
    """The class with the highest score."""
    verdict: str
    """The label where it is safe to act on, else "unsure"."""
    reason: str
    """Why the verdict is "unsure"; empty otherwise."""
    probabilities: dict[str, float]
    scores: dict[str, float]
    scoring: str
    threshold: float
    """The probability that the verdict "spam" needs."""
    prior: Vector
    evidence: Evidence

    @property
    def rival(self) -> str:
        """The best class but for the label, or the label where there is no other."""
        others = [name for name in self.scores if name != self.label]
        return max(others, key=self.scores.__getitem__, default=self.label)

    @property
    def spam_log_odds(self) -> float:
        """Ranks mails even where the probability has been rounded to 0 or 1."""
        return log_odds_of(SPAM, self.scores)

    def explain(self, top: int | None = 15) -> Explanation:
        """List the `top` terms that most part the label from its rival; None lists all."""
        classes = [*self.scores]
        label, rival = classes.index(self.label), classes.index(self.rival)

        def weight(term: Term) -> tuple[float, str, str]:
            ours, theirs = term.log_likelihood[label], term.log_likelihood[rival]
            return (0.0 if ours == theirs else -abs(ours - theirs)), term.field, term.term

        terms = sorted(self.evidence.present_terms(), key=weight)
        if top is None:
            listed, left = terms + sorted(self.evidence.absent_terms(), key=weight), []
        else:
            listed = terms[:top]
            left = [self.evidence.absent_sum, *(term.log_likelihood for term in terms[top:])]
        return Explanation(
            dict(zip(classes, self.prior)),
            [Contribution(*term[:3], dict(zip(classes, term.log_likelihood))) for term in listed],
            dict(zip(classes, total(left, len(classes)))),
        )


def log_odds_of(label: str, scores: dict[str, float]) -> float:
    """Against all other classes together."""
    ours = scores.get(label, -math.inf)
    others = [score for name, score in scores.items() if name != label and score > -math.inf]
    if not others:
        return math.inf if ours > -math.inf else 0.0
    best = max(others)
    return ours - best - math.log(sum(math.exp(score - best) for score in others))
