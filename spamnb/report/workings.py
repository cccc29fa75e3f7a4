"""The figures and formulas from which a reader can redo a weighted score."""

from spamnb.bayes.decision import Decision
from spamnb.features.fields import FIELDS, HIDDEN
from spamnb.report.cells import table
from spamnb.scoring import vote

_FORMULAS = f"""\
s spam and g good mails held a term. S and G are their sums over its field.
  T = min(S, G)    q = (s/S) / (s/S + g/G)    t = s (T/S)^2 + g (T/G)^2
  a = {vote.SMOOTHING} + {vote.LEAST_SHARE:.6f} t    L = ln((a + t q) / (a + t (1 - q)))
  D = {vote.DAMPING:g} + the sum of sqrt|L| over the field's terms + N * new terms
  weight = scale * W * L * sqrt|L| / D"""
_HIDING = f"""
For the hidden field, with n spam and m good mails learned:
  L = max(0, ln((S/n + {vote.HIDING_SPAM}) / (G/m + {vote.HIDING_GOOD})))
  weight = scale * W * L"""


def workings_text(decision: Decision) -> str:
    """Empty where no terms were weighed for spam."""
    fields = decision.evidence.workings()
    if not fields:
        return ""
    rows = [["field", "W", "S", "G", "N", "new", "D"]]
    for field, (weight, spam, good, divisor, _, new_terms) in fields.items():
        figures = spam, good, FIELDS[field].new_term_weight, new_terms
        rows.append([field, f"{weight:g}", *map(str, figures), f"{divisor:.4f}"])
    formulas = _FORMULAS + (_HIDING if HIDDEN in fields else "")
    return "\n".join([*table(rows), "", formulas, f"The scale is {decision.evidence.scale:.4f}."])
