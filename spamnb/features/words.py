"""Cut text of any script into words."""

import unicodedata
from collections.abc import Iterator
from itertools import groupby

LONGEST_WORD = 40

# Scripts written without blanks. Each character is a word, and pairs do the segmenting.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")


class _Spacing(dict[int, str]):
    """A table for str.translate that leaves blanks between words, filled as it is used."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category, name = unicodedata.category(character), unicodedata.name(character, "")
        if category == "Cf" or name.startswith(("VARIATION", "COMBINING GRAPHEME")):
            spaced = ""  # invisible, and used to break up words
        elif category[0] not in "LMN":
            spaced = " "
        else:
            spaced = f" {character} " if name.startswith(_UNSPACED) else character
        if len(self) < 100_000:
            self[code] = spaced
        return spaced


_SPACING = _Spacing()
_ASCII_SPACING = bytes(
    code if code > 127 else ord(chr(code).lower() if chr(code).isalnum() else " ")
    for code in range(256)
)


def split_words(text: str) -> list[str]:
    """The words of `text` in lower case, with look-alike forms such as full width made plain."""
    pieces = text.encode(errors="replace").translate(_ASCII_SPACING).decode().split()
    if text.isascii():
        return pieces
    return [word for p in pieces for word in ((p,) if p.isascii() else _split_beyond_ascii(p))]


def _split_beyond_ascii(text: str) -> list[str]:
    # A long run of accents would take quadratic time to normalise.
    pieces = [piece for piece in text.translate(_SPACING).split() if len(piece) < 200]
    return unicodedata.normalize("NFKC", " ".join(pieces)).lower().translate(_SPACING).split()


def split_spans(text: str) -> Iterator[str]:
    """All of `text` in pieces, each a word as it was written or what stands between two."""
    for width, run in groupby(text, lambda character: _kind(_SPACING[ord(character)])):
        if width == "unspaced":
            yield from run
        else:
            yield "".join(run)


def _kind(spaced: str) -> str:
    return "gap" if spaced == " " else "unspaced" if len(spaced) > 1 else "word"
