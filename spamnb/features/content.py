"""The terms of a mail's subject and text.

Stems come from all of it. The other fields read only its two ends, which bounds their cost.
"""

import re
from collections.abc import Iterable
from itertools import chain, pairwise
from operator import itemgetter

from spamnb.features.words import split_words, undisguised
from spamnb.mail.mime import Mail

_FIRST_WORDS, _LAST_WORDS = 85, 35
_FIRST_PIECES, _LAST_PIECES = 125, 40
_LONGEST_PIECE = 29
_OPENING_CHARACTERS = 90
_RUNS_OF_FOUR = itemgetter(*[slice(at, at + 4) for at in range(_OPENING_CHARACTERS - 3)])
_SYMBOL_CHARACTERS = 2500
_BLANK_LETTERS = bytes(32 if bytes([code]).isalnum() else code for code in range(256))
_SYMBOLS = re.compile(r"[^\w\s][^\w\s]{0,2}")
_MANY_DISGUISED_WORDS = 10
_MANY_HIDDEN_WORDS = 120
"""Good mail hides less: a line for the inbox's preview, or a note for those without HTML."""


def scored_text(mail: Mail) -> str:
    """The subject and the text, which words are taken from."""
    return f"{mail.subject} {mail.text}"


def link_text(mail: Mail) -> str:
    """The targets of links, whose words count too."""
    return " ".join(mail.links[:200])


class MailText:
    """A mail, with its text cut up once for all the fields.

    A piece is what stands between two blanks, with its capitals and punctuation.
    """

    def __init__(self, mail: Mail) -> None:
        self.mail = mail
        text = scored_text(mail)
        self.words = split_words(text)
        self.written_pieces = text.split(None, _FIRST_PIECES)[:_FIRST_PIECES]
        self.first_pieces = _as_read(self.written_pieces)
        last_pieces = _as_read(mail.text.rsplit(None, _LAST_PIECES)[-_LAST_PIECES:])
        pieces = {*self.first_pieces, *last_pieces}
        self.plain_pieces = {*filter(str.isalpha, filter(str.islower, pieces))}
        """Those of small letters alone."""
        self.other_pieces = pieces - self.plain_pieces


def _as_read(pieces: list[str]) -> list[str]:
    """Without disguised letters. Terms are shown to people, so control codes go too."""
    text = "".join(pieces)
    if text.isascii() and text.isprintable():
        return pieces
    return printable(
        undisguised(" ".join([piece[:_OPENING_CHARACTERS] for piece in pieces]))
    ).split()


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


def _short(pieces: Iterable[str]) -> list[str]:
    return [piece for piece in pieces if len(piece) <= _LONGEST_PIECE]


def words(content: MailText) -> Iterable[str]:
    return chain(content.words, split_words(link_text(content.mail)))


def pairs(content: MailText) -> Iterable[str]:
    first, last = content.words[:_FIRST_WORDS], content.words[-_LAST_WORDS:]
    return map(" ".join, chain(pairwise(first), pairwise(last)))


def plain_words(content: MailText) -> list[str]:
    return _short(content.plain_pieces)


def spellings(content: MailText) -> list[str]:
    return _short(content.other_pieces)


def symbols(content: MailText) -> list[str]:
    text = undisguised(f"{content.mail.subject} {content.mail.text.lstrip()}"[:_SYMBOL_CHARACTERS])
    # The pattern is slow to pass over letters, so those of ASCII go first.
    runs = {*text.encode(errors="replace").translate(_BLANK_LETTERS).decode().split()}
    return _SYMBOLS.findall(printable(" ".join(runs)))


def subject(content: MailText) -> list[str]:
    return [piece[:30] for piece in _as_read(content.mail.subject.split(None, 30)[:30])]


def opening(content: MailText) -> Iterable[str]:
    text = "_".join(content.first_pieces[: _OPENING_CHARACTERS // 2])
    runs: tuple[str, ...] = _RUNS_OF_FOUR(text)
    return runs[: max(0, len(text) - 3)]


def hiding(content: MailText) -> list[str]:
    """One term at most, so the field's total is the number of mails that hide something."""
    if _hides_much(content):
        return ["much text is hidden"]
    if _is_disguised(content):
        return ["most words are disguised"]
    return []


def _hides_much(content: MailText) -> bool:
    # The plain alternative of a newsletter spells out each of its links.
    pieces = [piece for piece in content.mail.hidden_text.split() if "://" not in piece]
    return len(split_words(" ".join(pieces))) > max(_MANY_HIDDEN_WORDS, len(content.words) / 4)


def _is_disguised(content: MailText) -> bool:
    """Whether most of the first pieces are plain ASCII only once their disguise is undone."""
    written, read = content.written_pieces, content.first_pieces
    if read is written:
        return False
    plain = sum(map(str.isascii, read)) - sum(map(str.isascii, written))
    return plain > max(_MANY_DISGUISED_WORDS, len(read) / 2)
