"""Normal densities for a mail's continuous measurements.

With full covariance, each measurement's term is its density given those before it. By the
chain rule these add up to the multivariate density, and each can be listed like a word.
"""

import math
from collections import Counter
from collections.abc import Sequence
from operator import mul

from spamnb.bayes.counts import Counts, Features
from spamnb.bayes.decision import Terms, Vector

MEASUREMENT = "measurement"
UNIT = 1000
"""Measurements are stored as integers, in thousandths."""
LEAST_VARIANCE = 1 / UNIT**2
"""Stands in for a variance below what measurements resolve, such as zero."""

# Under weighted scoring. Real measurements have long tails, which a normal density overrates.
WEIGHT = 0.25
STRONGEST = 1.5


class Normal:
    """One class's density, from n, Σx and Σxxᵀ."""

    def __init__(self, n: int, moments: Counter[str], names: Sequence[str], full: bool) -> None:
        def covariance(a: str, b: str) -> float:
            if n < 2 or not (full or a == b):
                return 0.0
            products = moments[f"{min(a, b)}*{max(a, b)}"]
            return (n * products - moments[a] * moments[b]) / (n * (n - 1) * UNIT**2)

        self._means = [moments[name] / (n * UNIT) for name in names]
        lower = _cholesky([[covariance(a, b) for b in names] for a in names])
        self._slopes = [row[:-1] if full else [] for row in lower]
        self._deviations = [row[-1] for row in lower]
        self._peaks = [-math.log(sigma * math.sqrt(2 * math.pi)) for sigma in self._deviations]

    def log_densities(self, values: Sequence[float]) -> list[float]:
        surprises: list[float] = []
        for value, mean, slopes, sigma in zip(values, self._means, self._slopes, self._deviations):
            expected = mean + _dot(slopes, surprises) if slopes else mean
            surprises.append((value - expected) / sigma)
        return [peak - z * z / 2 for peak, z in zip(self._peaks, surprises)]


def _cholesky(matrix: list[list[float]]) -> list[list[float]]:
    """The triangle L with LLᵀ = matrix. By hand, as numpy would double a delivery's time."""
    lower: list[list[float]] = []
    for i, entries in enumerate(matrix):
        row: list[float] = []
        for entry, above in zip(entries, lower):
            row.append((entry - _dot(row, above)) / above[-1])
        lower.append([*row, math.sqrt(max(entries[i] - _dot(row, row), LEAST_VARIANCE))])
    return lower


def _dot(a: Sequence[float], b: Sequence[float]) -> float:
    return sum(map(mul, a, b), 0.0)


class Gaussian:
    def __init__(self, counts: Counts, full: bool, scale: float | None = None) -> None:
        """The plain log-densities, or with `scale` those for the weighted scorer."""
        self._scale = scale
        measured = set().union(*(counts.moments[label] for label in counts.mails))
        self._names = sorted(name for name in measured if "*" not in name)
        self._normals = [
            Normal(n, counts.moments[label], self._names, full) for label, n in counts.mails.items()
        ]

    def terms(self, features: Features) -> list[Terms]:
        values = [features.measurements.get(name, 0) / UNIT for name in self._names]
        names = [f"{name}={value:g}" for name, value in zip(self._names, values)]
        densities = zip(*(normal.log_densities(values) for normal in self._normals))
        return [Terms(MEASUREMENT, names, [*map(self._weighted, densities)])] if names else []

    def _weighted(self, density: Vector) -> Vector:
        """Held within STRONGEST of the best class, centred on zero, and weighted."""
        if self._scale is None:
            return density
        clipped = [max(value, max(density) - STRONGEST) for value in density]
        middle = sum(clipped) / len(clipped)
        return tuple([self._scale * WEIGHT * (value - middle) for value in clipped])
