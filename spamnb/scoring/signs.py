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
