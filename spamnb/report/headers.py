"""A decision as mail headers: ours, and SpamAssassin's."""

import math

from spamnb.bayes.counts import SPAM
from spamnb.bayes.decision import Decision

REQUIRED = 5.0
"""SpamAssassin's customary line between ham and spam."""


def verdict_headers(decision: Decision, spamassassin: bool) -> list[tuple[str, str]]:
    probability = decision.probabilities.get(SPAM, decision.probabilities[decision.label])
    # Only the verdict may hold the word "spam", or a loose rule would move unsure mail too.
    value = f"{decision.verdict}; probability={probability:.4f}; threshold={decision.threshold:.4f}"
    if decision.reason:
        value += f"; reason={decision.reason.partition(';')[0]}"
    headers = [("X-Spamnb", value)]
    if spamassassin:
        answer, score = "Yes" if decision.verdict == SPAM else "No", points(decision)
        status = f"{answer}, score={score:.1f} required={REQUIRED} tests={symbol(decision)}"
        headers += [
            ("X-Spam-Flag", answer.upper()),
            ("X-Spam-Status", status),
            ("X-Spam-Level", "*" * int(score)),
        ]
    return headers


def points(decision: Decision) -> float:
    """The spam log-odds, shifted so that just the verdict spam reaches 5.0."""
    if not decision.evidence.known or len(decision.scores) < 2:
        return 0.0
    threshold = min(decision.threshold, 1 - 1e-12)
    score = REQUIRED + decision.spam_log_odds - math.log(threshold / (1 - threshold))
    lowest, highest = (REQUIRED, 50.0) if decision.verdict == SPAM else (-50.0, REQUIRED - 0.1)
    return round(min(max(score, lowest), highest), 1) + 0.0


def symbol(decision: Decision) -> str:
    name = decision.verdict.upper()
    return "SPAMNB_" + "".join(c if c.isascii() and c.isalnum() else "_" for c in name)
