"""A mail's continuous measurements, most of them logarithms so that they are near normal."""

import math

from spamnb.bayes.gaussian import UNIT
from spamnb.features.content import MailText

_SAMPLE_CHARACTERS = 5000
_SAMPLE_WORDS = 500
_KINDS = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", b"A" * 26 + b"9" * 10)


def measure(content: MailText) -> dict[str, int]:
    mail = content.mail
    text, words = mail.text[:_SAMPLE_CHARACTERS], content.words[:_SAMPLE_WORDS]
    kinds = text.encode(errors="replace").translate(_KINDS)
    characters = len(text) + 1
    values = {
        "log-bytes": math.log1p(mail.size),
        "log-words": math.log1p(len(content.words)),
        "log-links": math.log1p(len(mail.links) + _written_links(mail.text)),
        "log-exclamations": math.log1p(1000 * kinds.count(b"!") / characters),
        "capitals": kinds.count(b"A") / characters,
        "digits": kinds.count(b"9") / characters,
        "word-length": len("".join(words)) / (len(words) + 1),
    }
    return {name: round(value * UNIT) for name, value in values.items()}


def _written_links(text: str) -> int:
    return text.count("://") + text.count("www.") - text.count("://www.")
