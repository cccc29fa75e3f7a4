"""A fixed vocabulary V, as `--vocabulary` gives it."""

import re
import unicodedata
from collections.abc import Iterable

from spamnb.errors import SpamnbError
from spamnb.features.words import split_words
from spamnb.mail.decoding import to_text


class Vocabulary:
    def __init__(self, entries: Iterable[str]) -> None:
        """An entry is a stem, or such as `satisf*` for every stem that begins so."""
        self.entries = tuple(dict.fromkeys(entries))
        self._stems = frozenset(self.entries)
        self._prefix_lengths = sorted({len(e) - 1 for e in self.entries if e.endswith("*")})

    def entries_for(self, stem: str) -> list[str]:
        candidates = [stem, *(stem[:n] + "*" for n in self._prefix_lengths if n <= len(stem))]
        return [entry for entry in candidates if entry in self._stems]


def read_vocabulary(path: str) -> Vocabulary:
    """Entries stand a line each, or apart by blanks or commas. `#` begins a comment."""
    with open(path, "rb") as file:
        text = unicodedata.normalize("NFKC", to_text(file.read()))
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        for entry in re.findall(r"""[^\s,;"\x1a]+""", line.partition("#")[0].lower()):
            stem = entry.removesuffix("*")
            if split_words(stem) != [stem]:
                raise SpamnbError(
                    f"{path}, line {number}: {entry[:40]!r} is no stem; "
                    "write one stem a line, as `spamnb preprocess` does"
                )
            entries.append(entry)
    if not entries:
        raise SpamnbError(f"{path} holds no stems; write one a line, or use `spamnb preprocess`")
    return Vocabulary(entries)
