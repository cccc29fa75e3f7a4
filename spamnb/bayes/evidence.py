"""These names are now in `decision`."""

from spamnb.bayes.decision import Evidence, Terms, Vector, Workings, normalise, total

__all__ = ["Evidence", "Terms", "Vector", "Workings", "normalise", "total"]
