"""The cut: the score that the verdict spam needs. docs/scoring.md explains the rule.

    cut = max(top of the good mail's scores + margin, floor)

Scores are those of held-out mail, sorted. `typical` is the score of a typical spam.
"""

import math

import numpy as np

from spamnb.scoring.held_out import Scores

_CAUTIOUS_FLOOR = 0.6
"""As a share of `typical`, for a model that has seen no wanted mail from strangers."""
_DOMAINS_THAT_HALVE_IT = 40
_TOP_SHARE, _FEWEST_AT_TOP = 0.02, 5
_MARGIN_OF_ONE_MAIL, _MARGIN_SAVED, _LEAST_MARGIN = 40, 2.5, 0.15
_MISFILED_PER_SEEN, _MOST_MISFILED = 1.5, 0.1
_HANDFUL, _HANDFUL_SHARE = 10, 0.05


def cut_of(good: Scores, spam: Scores, typical: float, wanted_domains: int) -> float:
    """`wanted_domains` is the number of shops and newsletters that the model has learned."""
    top = float(np.median(good[-max(_FEWEST_AT_TOP, int(_TOP_SHARE * len(good))) :]))
    # A first receipt scores like spam in a mailbox that holds none, however low its top is.
    caution = _DOMAINS_THAT_HALVE_IT / (_DOMAINS_THAT_HALVE_IT + wanted_domains)
    return max(top + margin(good, spam), _CAUTIOUS_FLOOR * typical * caution)


def margin(good: Scores, spam: Scores) -> float:
    """The less mail there is, the less its top shows. A spam matters a quarter as much."""
    uncertainty = math.sqrt(1 / len(good) + 1 / (4 * len(spam)))
    return max(_LEAST_MARGIN, _MARGIN_OF_ONE_MAIL * uncertainty - _MARGIN_SAVED)


def without_wrong_labels(good: Scores, spam: Scores, typical: float) -> Scores:
    """The good mail, less its highest scores as far as those are likely to be spam's."""
    # Half of any misfiled spam is over spam's median, where next to no good mail is.
    misfiled = round(_MISFILED_PER_SEEN * int(np.sum(good > np.median(spam))))
    good = good[: len(good) - min(misfiled, int(_MOST_MISFILED * len(good)))]
    # Hard good mail trails off from the rest, but a few wrong drags stand far apart.
    handful = min(_HANDFUL, int(_HANDFUL_SHARE * len(good)))
    for kept in range(len(good) - handful, len(good)):
        if good[kept] - good[kept - 1] > max(typical / 2, margin(good, spam)):
            return good[:kept]
    return good
