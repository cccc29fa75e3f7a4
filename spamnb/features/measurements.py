"""A mail's continuous measurements, most of them logarithms so that they are near normal."""

import math
from collections.abc import Sequence

from spamnb.bayes.gaussian import UNIT
from spamnb.mail.mime import Mail

_SAMPLE = 20_000


def measure(mail: Mail, words: Sequence[str], links: int) -> dict[str, int]:
    text = mail.text[:_SAMPLE]
    encoded = text.encode()

    def share(characters: str) -> float:
        return (len(encoded) - len(encoded.translate(None, characters.encode()))) / (len(text) + 1)

    values = {
        "log-bytes": math.log1p(mail.size),
        "log-words": math.log1p(len(words)),
        "log-links": math.log1p(links),
        "log-exclamations": math.log1p(1000 * share("!")),
        "capitals": share("ABCDEFGHIJKLMNOPQRSTUVWXYZ"),
        "digits": share("0123456789"),
        "word-length": len("".join(words)) / (len(words) + 1),
    }
    return {name: round(value * UNIT) for name, value in values.items()}
