"""A decision as one line of JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any

from spamnb.bayes.decision import Decision, Reason


def decision_json(
    source: str, decision: Decision, top: int | None, facts: Mapping[str, Any] | None = None
) -> str:
    # Listing the terms is slow, and both the reasons and the contributions need them.
    terms = [*decision.evidence.present_terms()]
    decision = decision._replace(evidence=decision.evidence._replace(present_terms=lambda: terms))
    explanation = decision.explain(top)
    return to_json(
        {
            "source": source,
            **(facts or {}),
            "label": decision.label,
            "verdict": decision.verdict,
            "reason": decision.reason,
            "scoring": decision.scoring,
            "threshold": decision.threshold,
            "probabilities": decision.probabilities,
            "scores": _finite(decision.scores),
            "prior": explanation.prior,
            "reasons": [_reason(reason) for reason in decision.reasons(top)],
            "contributions": [
                c._asdict() | {"log_likelihood": _finite(c.log_likelihood)}
                for c in explanation.contributions
            ],
            "rest": _finite(explanation.rest),
        }
    )


def to_json(value: Any) -> str:
    """Letters stay as they are, unless a code that could steer a terminal is among them."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return text if text.isprintable() else json.dumps(value)


def _reason(reason: Reason) -> dict[str, Any]:
    row = reason._asdict() | {"log_likelihood": _finite(reason.log_likelihood)}
    return {key: value for key, value in row.items() if value}


def _finite(logarithms: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in logarithms.items()}
