"""The terms of a mail's subject and text.

Stems come from all of it. Pairs come only from its two ends, which bounds their cost.
"""

from collections.abc import Iterable
from itertools import chain, pairwise

from spamnb.features.links import link_words, without_tracking_codes
from spamnb.features.words import split_words, undisguised
from spamnb.mail.mime import Mail

_FIRST_WORDS, _LAST_WORDS = 85, 35
_SUBJECT_PIECES, _LONGEST_PIECE = 30, 30
_PIECES_SAMPLED = 125
_MANY_DISGUISED_WORDS = 10
_MANY_HIDDEN_WORDS = 120
"""Good mail hides less: a line for the inbox's preview, or a note for those without HTML."""


def scored_text(mail: Mail) -> str:
    """The subject and the text, which words are taken from."""
    return without_tracking_codes(f"{mail.subject} {mail.text}")


class MailText:
    """A mail, with its subject and text cut into words once for all the fields."""

    def __init__(self, mail: Mail) -> None:
        self.mail = mail
        self.text = scored_text(mail)
        self.words = split_words(self.text)


def _as_read(pieces: list[str]) -> list[str]:
    """Without disguised letters. Terms are shown to people, so control codes go too.

    A piece is what stands between two blanks, with its capitals and punctuation.
    """
    text = "".join(pieces)
    if text.isascii() and text.isprintable():
        return pieces
    return printable(
        undisguised(" ".join([piece[: 3 * _LONGEST_PIECE] for piece in pieces]))
    ).split()


def printable(text: str) -> str:
    return text if text.isprintable() else "".join(filter(str.isprintable, text))


def words(content: MailText) -> Iterable[str]:
    if not content.mail.links:
        return content.words
    return chain(content.words, split_words(" ".join(link_words(content.mail.links).values())))


def pairs(content: MailText) -> Iterable[str]:
    first, last = content.words[:_FIRST_WORDS], content.words[-_LAST_WORDS:]
    return map(" ".join, chain(pairwise(first), pairwise(last)))


def subject(content: MailText) -> list[str]:
    pieces = content.mail.subject.split(None, _SUBJECT_PIECES)[:_SUBJECT_PIECES]
    return [piece[:_LONGEST_PIECE] for piece in _as_read(pieces)]


def hiding(content: MailText) -> list[str]:
    """One term at most, so the field's total is the number of mails that hide something."""
    if _hides_much(content):
        return ["much text is hidden"]
    if _is_disguised(content):
        return ["most words are disguised"]
    return []


def _hides_much(content: MailText) -> bool:
    if not content.mail.hidden_text:
        return False
    # The plain alternative of a newsletter spells out each of its links.
    pieces = [piece for piece in content.mail.hidden_text.split() if "://" not in piece]
    return len(split_words(" ".join(pieces))) > max(_MANY_HIDDEN_WORDS, len(content.words) / 4)


def _is_disguised(content: MailText) -> bool:
    """Whether most of the first pieces are plain ASCII only once their disguise is undone."""
    if content.text.isascii():
        return False
    written = content.text.split(None, _PIECES_SAMPLED)[:_PIECES_SAMPLED]
    if sum(map(str.isascii, written)) > len(written) / 2:
        return False
    read = _as_read(written)
    plain = sum(map(str.isascii, read)) - sum(map(str.isascii, written))
    return plain > max(_MANY_DISGUISED_WORDS, len(read) / 2)
