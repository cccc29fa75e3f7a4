"""A stored table of JSON values, in which one key can be found without reading the others."""

from codecs import getdecoder, getencoder
from collections.abc import Iterator, Mapping, MutableMapping
from typing import Any

_SEARCHES_BEFORE_SPLITTING = 200
_escape, _unescape = getencoder("unicode_escape"), getdecoder("unicode_escape")

Changes = Mapping[str, str | None]
"""For each key its JSON, or None where it was deleted."""


class Records(MutableMapping[str, Any]):
    def __init__(self, stored: bytes = b"", journal: Changes | None = None) -> None:
        """`stored` has a line of key, tab and JSON for each key. `journal` holds later changes."""
        self._stored = stored
        self._changes = dict(journal or {})
        self._texts: dict[str, str] | None = None
        self._searches = 0
        self._saved: dict[str, str | None] = {}
        """What each key that has been assigned to held before."""

    def __getitem__(self, key: str) -> Any:
        if (text := self.text(key)) is None:
            raise KeyError(key)
        import json  # most deliveries find no key, and need not load it

        return json.loads(text)

    def __setitem__(self, key: str, value: Any) -> None:
        self._set_text(key, to_json(value))

    def __delitem__(self, key: str) -> None:
        if key not in self:
            raise KeyError(key)
        self._set_text(key, None)

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and self.text(key) is not None

    def __iter__(self) -> Iterator[str]:
        return iter(self.texts())

    def __len__(self) -> int:
        return len(self.texts())

    def __bool__(self) -> bool:
        if self._texts is None and self._stored.count(b"\n") > len(self._changes):
            return True
        return len(self) > 0

    def as_dict(self) -> dict[str, Any]:
        """The whole table, parsed at once, which is several times quicker than key by key."""
        import json

        texts = self.texts()
        return dict(zip(texts, json.loads(f"[{','.join(texts.values())}]")))

    def clear(self) -> None:
        for key in list(self):
            del self[key]

    def text(self, key: str) -> str | None:
        self._searches += 1
        if self._texts is not None or self._searches > _SEARCHES_BEFORE_SPLITTING:
            return self.texts().get(key)
        if key in self._changes:
            return self._changes[key]
        line = next(self._lines_holding(b"\n%b\t" % _escape(key)[0]), None)
        return line[1] if line else None

    def _set_text(self, key: str, text: str | None) -> None:
        self._saved.setdefault(key, self.text(key))
        self._changes[key] = text
        if self._texts is not None:
            _apply({key: text}, self._texts)

    def keys_starting(self, prefix: str) -> list[str]:
        found = [key for key, _ in self._lines_holding(b"\n" + _escape(prefix)[0])]
        keys = dict.fromkeys([*found, *self._changes])
        return [key for key in keys if key.startswith(prefix) and key in self]

    def keys_holding(self, part: str) -> list[str]:
        """Those whose JSON holds some ASCII text."""
        found = dict(self._lines_holding(part.encode())) | self._changes
        return [key for key, text in found.items() if text and part in text]

    def texts(self) -> dict[str, str]:
        """Every key with its JSON, in the order in which they were added."""
        if self._texts is None:
            self._texts = _split_lines(self._stored)
            _apply(self._changes, self._texts)
        return self._texts

    def changes(self) -> Changes:
        """What differs from the file."""
        now = {key: self.text(key) for key in self._saved}
        return {key: text for key, text in now.items() if text != self._saved[key]}

    def take_records_of(self, other: "Records") -> None:
        """So that whoever holds this table sees the other's records."""
        self._stored, self._changes, self._texts = other._stored, other._changes, other._texts

    def mark_saved(self) -> None:
        self._saved.clear()

    def _lines_holding(self, part: bytes) -> Iterator[tuple[str, str]]:
        lines, end = self._stored, 0
        while end < len(lines) and (at := lines.find(part, end)) >= 0:
            end = lines.find(b"\n", at + 1)
            end = end if end >= 0 else len(lines)
            yield from _split_lines(lines[lines.rfind(b"\n", 0, at + 1) : end]).items()


def pack_records(texts: Mapping[str, str]) -> bytes:
    return b"".join(b"\n%b\t%b" % (_escape(key)[0], text.encode()) for key, text in texts.items())


def _split_lines(lines: bytes) -> dict[str, str]:
    # Neither an escaped key nor JSON holds a tab.
    cells = lines.replace(b"\n", b"\t").decode().split("\t")
    keys = [_unescape(key.encode())[0] if "\\" in key else key for key in cells[1::2]]
    return dict(zip(keys, cells[2::2]))


def _apply(changes: Changes, texts: dict[str, str]) -> None:
    for key, text in changes.items():
        if text is None:
            texts.pop(key, None)
        else:
            texts[key] = text


def to_json(value: Any) -> str:
    import json

    return json.dumps(value, separators=(",", ":"))
