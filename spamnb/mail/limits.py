"""Bounds on the work that one mail can cause. docs/mail.md explains them to users."""

from spamnb.errors import PastLimit

MB = 1_000_000

# A mail past one of these is not scored.
MAIL_BYTES = 100 * MB
HEADER_BYTES = 1 * MB
DEPTH = 50
PARTS = 5_000
SCANNED_BYTES = 600 * MB  # each level of nesting scans its content again

# What lies past one of these is left unread; the rest is scored.
ENCODED_TEXT_BYTES = 4 * MB
TEXT_CHARACTERS = 500_000
FIELD_BYTES = 8_000


def too_large() -> PastLimit:
    return PastLimit(f"the mail is larger than {MAIL_BYTES // MB} MB")


def header_too_long() -> PastLimit:
    return PastLimit(f"the mail's headers are longer than {HEADER_BYTES // MB} MB")
