"""What the text and HTML reports both show of a decision."""

import math
from typing import NamedTuple

from spamnb.bayes.counts import WORD
from spamnb.bayes.decision import Contribution, Decision
from spamnb.features.extract import Extractor
from spamnb.features.words import split_spans
from spamnb.mail.mime import Mail


class Line(NamedTuple):
    name: str
    values: dict[str, float]
    present: bool | None = None
    """None for the prior, the rest and the score."""

    def lead(self, decision: Decision) -> float:
        """How far this line puts the label ahead of its rival."""
        ours, theirs = self.values[decision.label], self.values[decision.rival]
        return 0.0 if ours == theirs else ours - theirs


def table_lines(decision: Decision, top: int | None, written: dict[str, str]) -> list[Line]:
    """The prior, the terms, the rest, and last their sum."""
    explanation = decision.explain(top)
    return [
        Line("(prior)", explanation.prior),
        *(Line(_name(c, written), c.log_likelihood, c.present) for c in explanation.contributions),
        Line("(rest)", explanation.rest),
        Line("(score)", decision.scores),
    ]


def largest_lead(lines: list[Line], decision: Decision) -> float:
    leads = (abs(line.lead(decision)) for line in lines if line.present is not None)
    return max(filter(math.isfinite, leads), default=0.0) or 1.0


def written_forms(mail: Mail | None, extractor: Extractor) -> dict[str, str]:
    """Each stem as the mail first wrote it."""
    forms: dict[str, str] = {}
    for span in dict.fromkeys(split_spans(f"{mail.subject} {mail.text}" if mail else "")):
        for term in extractor.terms_for(span):
            forms.setdefault(term, span)
    return forms


def _name(contribution: Contribution, written: dict[str, str]) -> str:
    field, term = contribution.field, contribution.term
    if field == WORD and written.get(term, term) != term:
        term = f"{term} ({written[term]})"
    return term if field == WORD else f"{field}: {term}"
