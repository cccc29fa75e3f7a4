"""A decision as one line of JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any

from spamnb.bayes.decision import Contribution, Decision, Reason


def decision_json(
    source: str, decision: Decision, top: int | None, facts: Mapping[str, Any] | None = None
) -> str:
    prior, contributions, rest = decision.explain(top)
    found = {
        "source": source,
        **(facts or {}),
        "label": decision.label,
        "verdict": decision.verdict,
        "reason": decision.reason,
        "scoring": decision.scoring,
        "threshold": decision.threshold,
        "probabilities": decision.probabilities,
        "scores": _finite(decision.scores),
        "learned": decision.learned,
        "prior": prior,
        "reasons": [*map(_row, decision.reasons(top))],
        "contributions": [*map(_row, contributions)],
        "rest": _finite(rest),
    }
    if top is None and (fields := decision.evidence.workings()):
        found["scale"] = decision.evidence.scale
        found["fields"] = {field: workings._asdict() for field, workings in fields.items()}
    return to_json(found)


def to_json(value: Any) -> str:
    """Letters stay as they are, unless a code that could steer a terminal is among them."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    return text if text.isprintable() else json.dumps(value)


def _row(row: Reason | Contribution) -> dict[str, Any]:
    filled = {key: value for key, value in zip(row._fields, row) if value not in (None, "")}
    return filled | {"log_likelihood": _finite(row.log_likelihood)}


def _finite(logarithms: dict[str, float]) -> dict[str, float | None]:
    return {name: value if math.isfinite(value) else None for name, value in logarithms.items()}
