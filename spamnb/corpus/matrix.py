"""The binary mail-by-stem matrix, and the choice of V from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from spamnb.bayes import matrix


class NamedMatrix(NamedTuple):
    x: matrix.Matrix
    """A row for each mail, a column for each stem."""
    stems: list[str]
    labels: list[str]
    sources: list[str]

    def save(self, path: str) -> None:
        """The file of `scipy.sparse.save_npz`, with the names of its rows and columns added."""
        with open(path, "wb") as file:
            np.savez_compressed(
                file,
                format=np.array(b"csr"),
                shape=self.x.shape,
                data=self.x.data,
                indices=self.x.indices,
                indptr=self.x.indptr,
                stems=self.stems,
                labels=self.labels,
                sources=self.sources,
            )


def build_matrix(
    mails: Sequence[tuple[str, str, Sequence[str]]], min_count: int, size: int | None
) -> NamedMatrix:
    """`mails` holds each mail's class, source and distinct stems."""
    labels, sources, words = (list(column) for column in zip(*mails))
    stems = sorted(set().union(*words))
    column_of = {stem: column for column, stem in enumerate(stems)}
    columns = np.array([column_of[stem] for held in words for stem in held], np.int32)
    x = matrix.ones_at(columns, list(map(len, words)), len(stems))

    kept = np.flatnonzero(x.sum(axis=0) >= min_count)
    if size is not None:
        information = _mutual_information(x, labels)[kept]
        kept = np.sort(kept[np.argsort(-information.round(12), kind="stable")[:size]])
    return NamedMatrix(x[:, kept].sorted_indices(), [stems[i] for i in kept], labels, sources)


def _mutual_information(x: matrix.Matrix, labels: Sequence[str]) -> NDArray[np.float64]:
    """What knowing x_m tells of the class, for each stem m."""
    members = np.array([np.array(labels) == label for label in sorted(set(labels))])
    prior = members.mean(axis=1, keepdims=True)
    present = np.array([matrix.count(x, y) for y in members]) / len(labels)
    information = np.zeros(x.shape[1])
    for joint in (present, np.maximum(prior - present, 0)):
        information += special.rel_entr(joint, prior * joint.sum(axis=0)).sum(axis=0)
    return information
