"""Count many mails at once. This is the counting that `train` does.

The matrix x has a row for each mail and a column for each term, and a 1 where the mail holds the
term. The vector y has a 1 for each mail of one class. Then n(m,y), for every term m, is xᵀy.

>>> mails = [["buy", "now"], ["lunch", "now"], ["buy"]]
>>> terms, x = term_matrix(np.concatenate(mails), sizes=[2, 2, 1])
>>> terms.tolist()
['buy', 'lunch', 'now']
>>> x.toarray().tolist()
[[1, 0, 1], [0, 1, 1], [1, 0, 0]]
>>> is_spam = np.array([True, False, True])
>>> count(x, is_spam).tolist(), count(x, ~is_spam).tolist()
([2, 0, 1], [0, 1, 1])

Counts are sums. So a mailbox can be counted a part at a time, and mails are unlearned by
subtracting their own counts, as scoring/held_out.py does.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Matrix: TypeAlias = "csr_array[np.int32]"


def term_matrix(held: NDArray[Any], sizes: ArrayLike) -> tuple[NDArray[Any], Matrix]:
    """The distinct terms in order, and x. `held` is the first mail's terms, the second's, ..."""
    terms, columns = np.unique(held, return_inverse=True)
    return terms, ones_at(columns, sizes, len(terms))


def ones_at(columns: Integers, sizes: ArrayLike, width: int) -> Matrix:
    """A matrix that stores only where its ones are. `sizes` says how many each row has."""
    row_starts = np.append(0, np.cumsum(sizes)).astype(np.int32)
    ones = np.ones(len(columns), np.int32)
    return csr_array((ones, columns.astype(np.int32), row_starts), (len(row_starts) - 1, width))


def count(x: Matrix, y: Mask) -> Integers:
    """For each term, how many of the mails that `y` picks hold it."""
    return np.asarray(x.T @ y)


class LearnedMail(NamedTuple):
    label: str
    public: bool
    """Whether it is the public corpus's mail, not the user's."""
    time: int = 0


class FieldMatrix(NamedTuple):
    """Some learned mails' terms of one field, with the whole model's counts of those terms."""

    x: Matrix
    ids: Integers
    """Each column's term, as the model knows it."""
    good: Integers
    """For each column, how many of the model's good mails hold the term."""
    spam: Integers
    good_total: int
    """The sum of the good mails' counts, over all the model's terms of the field."""
    spam_total: int


MatrixOf = Callable[[str, Sequence[int]], FieldMatrix]
"""Gives a field's matrix for some of the learned mails, which are named by their positions."""
