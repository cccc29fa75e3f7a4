"""From scores to probabilities."""

import numpy as np

from spamnb.scoring.held_out import Scores

_DOUBT = 0.3
_NEWTON_STEPS = 20
_LEAST_SCALE = 0.1


def calibration(ham: Scores, spam: Scores) -> tuple[float, float]:
    """The scale and the prior log-odds, by logistic regression with both sides weighted alike.

    The scores are sorted.
    """
    spam = spam[len(spam) // 100 :]  # good mail that lies in junk would flatten the curve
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
