"""The model's histories, found by mail or by sender."""

import re
from collections import defaultdict
from typing import Any

from spamnb.history.record import JUNKED, SENT, History

HISTORIES = "histories"
"""The name of their table of records."""
_SEARCHES_BEFORE_INDEX = 50


class Histories:
    """One delivery searches the stored text. Many mails get an index."""

    def __init__(self, records: Any) -> None:
        self._records = records
        self._searches = 0
        self._index: dict[str, set[str]] | None = None
        """For each hash, the keys of the mails whose histories hold it, or once did."""
        self._junked: set[str] | None = None

    def __contains__(self, key: str) -> bool:
        return key in self._records

    def get(self, key: str) -> History:
        return History(*self._records.get(key, ()))

    def all(self) -> dict[str, History]:
        return {key: History(*record) for key, record in self._records.as_dict().items()}

    def keys(self) -> set[str]:
        return set(self._records)

    def put(self, key: str, history: History) -> None:
        self._records[key] = history.to_record()
        self._junked = None
        if self._index is not None:
            for name in [history.address or "", *(history.vouches_for or ())]:
                self._index[name].add(key)

    def drop(self, key: str) -> None:
        self._records.pop(key, None)

    def holding(self, name: str) -> dict[str, History]:
        """Those that hold a hash: as their sender's address, or as one that they vouch for."""
        self._searches += 1
        if self._searches <= _SEARCHES_BEFORE_INDEX:
            keys = self._records.keys_holding(f'"{name}"')
        else:
            keys = self._indexed().get(name, ())
        return {key: self.get(key) for key in keys if key in self._records}

    def has_junked(self, address: str) -> bool:
        """Whether the user has junked any of this sender's mail. Each delivery asks."""
        self._searches += 1
        if self._searches <= _SEARCHES_BEFORE_INDEX:
            return bool(self._records.keys_holding(f'["{address}","{JUNKED}"'))
        if self._junked is None:
            junked_keys = self._records.keys_holding(f',"{JUNKED}",')
            self._junked = {self.get(key).address or "" for key in junked_keys}
        return address in self._junked

    def count_sent(self) -> int:
        return len(self._records.keys_holding(f'"{SENT}"'))

    def _indexed(self) -> dict[str, set[str]]:
        if self._index is None:
            self._index, find_hashes = defaultdict(set), re.compile(r'"([0-9a-f]{16})"').findall
            for key, text in self._records.texts().items():
                for name in find_hashes(text):
                    self._index[name].add(key)
        return self._index
