"""A mail's terms as the model keeps them: each as a hash, its id."""

import pickle
from array import array
from collections.abc import Iterable
from typing import Literal, NamedTuple

from xxhash import xxh3_64_intdigest, xxh32_intdigest

from spamnb.bayes.counts import WORD, Features


def id_type(field: str) -> Literal["Q", "I"]:
    """Words get 64 bits, so that no two share an id and the textbook's counts are exact.

    For other terms 32 bits do: under one in a thousand then shares the counts of another.
    """
    return "Q" if field == WORD else "I"


def term_ids(field: str, terms: Iterable[str]) -> list[int]:
    if isinstance(terms, memoryview):  # hashed already
        return terms.tolist()
    digest = xxh3_64_intdigest if field == WORD else xxh32_intdigest
    return list(map(digest, map(str.encode, terms)))


class HashedMail(NamedTuple):
    ids: dict[str, bytes]
    """For each field that has any terms, an array of their ids."""
    measurements: dict[str, int]
    stems: str = ""
    """Its words' text, apart by blanks and in the order of their ids. Empty if the model has it."""

    def id_arrays(self) -> dict[str, memoryview]:
        return {field: memoryview(ids).cast(id_type(field)) for field, ids in self.ids.items()}

    def pack(self) -> bytes:
        return pickle.dumps(tuple(self))


def pack_features(features: Features) -> bytes:
    ids = {
        field: array(id_type(field), term_ids(field, terms)).tobytes()
        for field, terms in features.terms.items()
        if terms
    }
    return HashedMail(ids, features.measurements, " ".join(features.terms.get(WORD, ()))).pack()


def unpack(packed: bytes) -> HashedMail:
    """Only for what this run has packed. A model's bytes go through `OpenFile.unpickle`."""
    return HashedMail(*pickle.loads(packed))
