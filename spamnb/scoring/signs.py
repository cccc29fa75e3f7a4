"""What a mail shows of its sender, as terms of the score.

Their weights are built in. The mailboxes that need them most hold no wanted mail from strangers,
and so could not learn them.
"""

from typing import NamedTuple

SENDER = "sender"
"""Their field."""


class Sign(NamedTuple):
    bit: int
    """A mail's signs are stored as the sum of these."""
    weight: float
    """As a share of a typical spam's score."""
    text: str


NAME = Sign(1, -0.7, "the sender's name matches its domain")
TEXT = Sign(2, -0.4, "the text names the sender's domain")
LINK = Sign(4, -0.3, "a link goes to the sender's domain")
FREE_REPLY_TO = Sign(8, 0.4, "replies go to another, free address")
NO_FROM = Sign(16, 0.4, "the sender has no usable address")
NO_TO = Sign(32, 0.2, "it is addressed to nobody")
SIGNS = (NAME, TEXT, LINK, FREE_REPLY_TO, NO_FROM, NO_TO)
GOOD_SIGNS = NAME.bit | TEXT.bit | LINK.bit

UNPROVEN_SHARE = 0.4
"""The good signs count this much where the server could not prove the address."""
BEYOND_TYPICAL = "such a sender's words weigh less"


class Shown(NamedTuple):
    """What the score takes from one mail's sender."""

    signs: int = 0
    domain: str = ""
    """Hashed."""
    has_failed_checks: bool = False


def terms(shown: Shown, fields: float, typical: float, is_spam_domain: bool) -> dict[str, float]:
    """Each sign's part of the score. `fields` is the rest of the score."""
    found = {}
    for sign in SIGNS:
        if not shown.signs & sign.bit:
            continue
        if sign.weight > 0:
            found[sign.text] = typical * sign.weight
        elif not is_spam_domain:
            trust = UNPROVEN_SHARE if shown.has_failed_checks else 1
            found[sign.text] = typical * sign.weight * trust
    # A receipt in a language that the mailbox knows only from spam scores far over any spam.
    if NAME.text in found and fields > typical:
        found[BEYOND_TYPICAL] = typical - fields
    return found


def is_like_a_shop(signs: int) -> bool:
    return bool(signs & LINK.bit and signs & (NAME.bit | TEXT.bit))
