"""Bounds on the work that one mail can cause. docs/mail.md explains them to users.

A mail past a limit is still scored, on what can be read of it.
"""

from typing import AnyStr

MB = 1_000_000

MAIL_BYTES = 100 * MB
# Less than a whole mail, so that added headers and CRs do not move the cut.
BODY_BYTES = 90 * MB
HEADER_BYTES = 250_000
PART_HEADER_BYTES = 1_000
FIELD_BYTES = 8_000
PARTS = 20_000
ENCODED_DEPTH = 20
ENCODED_BYTES = 32 * MB
HTML_CHARACTERS = 2 * MB
TEXT_CHARACTERS = 500_000
ATTACHMENT_BYTES = 32_000


def both_ends(text: AnyStr, size: int) -> AnyStr:
    """At most `size` of the text. Padding on one side cannot push the message out."""
    if len(text) <= size:
        return text
    half = size // 2
    return text[:half] + text[len(text) - half :]


def fair_share(sizes: list[int], budget: int) -> int:
    """How much each part may have. The largest are cut first, so they cannot crowd out others."""
    if sum(sizes) <= budget:
        return budget
    for count, size in enumerate(sorted(sizes)):
        share = budget // (len(sizes) - count)
        if size > share:
            break
        budget -= size
    return share
