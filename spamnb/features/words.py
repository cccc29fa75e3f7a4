"""Cut text of any script into words."""

import re
import unicodedata
from collections.abc import Callable

from spamnb.mail.memo import remembered

LONGEST_WORD = 40

# Scripts written without blanks. Each character is a word, and pairs do the segmenting.
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")
_BOXED_LETTERS = tuple(
    f"{style} LATIN " for style in ("CIRCLED", "SQUARED", "NEGATIVE CIRCLED", "NEGATIVE SQUARED")
)
# A longer run of accents would take quadratic time to normalise.
_LONGEST_RUN = 400
_SPAN = " +|w+|1"
_PLAIN_LETTERS = frozenset(map(chr, [*range(0x80), *range(0xC0, 0x132)]))  # these disguise nothing


class _Table(dict[int, str]):
    """For str.translate: what a function gives for each character, filled as it is used."""

    def __init__(self, function: Callable[[str], str]) -> None:
        self._function = function

    def __missing__(self, code: int) -> str:
        if len(self) > 100_000:
            self.clear()
        result = self[code] = self._function(chr(code))
        return result


def _spaced(character: str) -> str:
    """Leaves blanks between words, and nothing else."""
    category, name = unicodedata.category(character), unicodedata.name(character, "")
    if category == "Cf" or name.startswith(("VARIATION", "COMBINING GRAPHEME")):
        return ""  # invisible, and used to break up words
    if name.startswith(_BOXED_LETTERS):
        return character
    if category[0] not in "LMN" or name.endswith(" FILLER"):
        return " "
    return f" {character} " if name.startswith(_UNSPACED) else character


def _kind(character: str) -> str:
    """A blank for what stands between words, 1 for a word by itself, and w for a part of one."""
    spaced = _spaced(character)
    return " " if spaced == " " else "1" if len(spaced) > 1 else "w"


def _unless_plain(character: str) -> str:
    is_alone = _kind(character) != "w"
    is_plain = character in _PLAIN_LETTERS or (is_alone and _plain_span(character) == character)
    return "" if is_plain else character


_SPACING, _KINDS, _NOT_PLAIN = _Table(_spaced), _Table(_kind), _Table(_unless_plain)
_ASCII_SPACING = bytes(
    code if code > 127 else ord(chr(code).lower() if chr(code).isalnum() else " ")
    for code in range(256)
)


def split_words(text: str) -> list[str]:
    """The words of `text` in lower case, each in its plain form (see disguises.py)."""
    pieces = text.encode(errors="replace").translate(_ASCII_SPACING).decode().split()
    if text.isascii():
        return pieces
    words: list[str] = []
    for piece in pieces:
        if piece.isascii():
            words.append(piece)
        else:
            words += _words_beyond_ascii(piece)
    return words


@remembered
def _words_beyond_ascii(piece: str) -> list[str]:
    runs = [run for run in piece.translate(_SPACING).split() if len(run) <= _LONGEST_RUN]
    plain = " ".join(map(_plain_span, runs))
    return plain.replace("İ", "i").lower().translate(_SPACING).split()


def undisguised(text: str) -> str:
    """`text` with each word in its plain form. Capitals and what stands between words stay."""
    if text.isascii():
        return text
    return " ".join(
        [piece if piece.isascii() else _plain_piece(piece) for piece in text.split(" ")]
    )


@remembered
def _plain_piece(piece: str) -> str:
    return "".join(map(_plain_span, split_spans(piece))) if piece.translate(_NOT_PLAIN) else piece


@remembered
def _plain_span(span: str) -> str:
    spaced = span.translate(_SPACING)
    word = spaced.strip()[:_LONGEST_RUN]
    if _PLAIN_LETTERS.issuperset(word):
        return span if spaced.isspace() else word
    from spamnb.features.disguises import plain_word

    return plain_word(word)


def split_spans(text: str) -> list[str]:
    """All of `text` in pieces, each a word as it was written or what stands between two."""
    return [text[span.start() : span.end()] for span in re.finditer(_SPAN, text.translate(_KINDS))]
