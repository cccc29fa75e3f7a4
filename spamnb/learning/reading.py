"""All that training needs from one message. This is the slow part, which the workers do."""

import re
from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple

from spamnb.bayes.counts import SPAM
from spamnb.features.extract import Extractor
from spamnb.learning.keys import MailKey, key_of
from spamnb.mail import header
from spamnb.mail.mime import Mail
from spamnb.mailboxes.fingerprints import short_hash
from spamnb.mailboxes.message import Flags, Message
from spamnb.mailboxes.placeholder import Placeholder, is_placeholder
from spamnb.mailboxes.reading import read
from spamnb.senders.sender import Sender, sender_of, vouched_by
from spamnb.store.ledger import Packed
from spamnb.store.terms import pack_features


class Depth(Enum):
    """How much of a mail to read."""

    WHOLE = auto()
    HEADER = auto()
    SENT_HEADER = auto()
    """With its recipients, as the user has sent it."""


class Reading(NamedTuple):
    key: MailKey
    name: str
    date: int
    """By its own headers, else 0."""
    file_time: int
    public: bool
    flags: Flags
    verdict: str
    is_verdict_on_top: bool
    sender: Sender
    is_reply: bool
    is_marked_spam: bool
    """By another filter."""
    delivery: str
    """A hash of its top Received field."""
    is_whole: bool
    vouches_for: list[str] | None
    subject: str = ""
    packed: Packed | None = None
    """Its features, if they were wanted."""

    @property
    def time(self) -> int:
        return self.date or self.file_time


def read_mail(
    message: Message,
    extractor: Extractor,
    has_format_1_keys: bool,
    depth: Depth = Depth.WHOLE,
    wants_features: Callable[[str, int], bool] = lambda key, time: True,
) -> Reading:
    """Raises Unreadable."""
    fetched = read(message)
    if is_placeholder(fetched.mail):
        raise Placeholder("it is only mbsync's placeholder; flag it and sync to get the mail")
    fields = list(fetched.mail.notes.items())  # the topmost of each name
    key, date = key_of(fetched, has_format_1_keys), header.arrival_time(fields) or 0
    verdict = header_verdict(fields)
    mail = Mail(fetched.mail) if depth is Depth.WHOLE else None
    packed = None
    if mail and wants_features(key.key, date or message.time):
        packed = pack_features(extractor.features(mail))
    return Reading(
        key,
        message.name,
        date,
        message.time,
        message.public,
        fetched.flags,
        verdict,
        is_verdict_on_top=verdict == SPAM and _is_on_top(fetched.mail.header),
        sender=sender_of(fetched.mail, mail),
        is_reply="in-reply-to" in fetched.mail.notes,
        is_marked_spam=fetched.flags.junk or _is_marked_spam(fetched.mail.notes),
        delivery=short_hash(b" ".join(fetched.mail.notes.get("received", b"").split())),
        is_whole=mail is not None,
        vouches_for=vouched_by(fetched.mail) if depth is Depth.SENT_HEADER else None,
        subject=" ".join(mail.subject[:200].split()) if mail else "",
        packed=packed,
    )


def header_verdict(fields: header.Fields) -> str:
    """Our verdict in the mail's headers, or nothing."""
    ours = {name: value for name, value in reversed(fields) if name.startswith("x-spam")}
    if not ours:
        return ""
    # spamass-milter copies only SpamAssassin's fields, and lets a forged X-Spamnb through.
    if symbol := re.search(rb"\bSPAMNB_(\w{1,60})", ours.get("x-spam-status", b"")):
        return symbol[1].decode().lower()
    if "x-spamnb" in ours:
        return ours["x-spamnb"].partition(b";")[0].decode("utf-8", "replace").strip()[:60]
    if ours.keys() == {"x-spam-flag", "x-spam-score"} and b"YES" in ours["x-spam-flag"]:
        return SPAM  # Exim, by the recipe of release 1.0
    return ""


def _is_on_top(block: bytes) -> bool:
    """Whatever a sender writes stands below the Received field that our server adds."""
    names = (name for name, _ in header.split_fields(block) if name in ("x-spamnb", "received"))
    return next(names, "") == "x-spamnb"


def _is_marked_spam(fields: dict[str, bytes]) -> bool:
    """In the fields that SpamAssassin and rspamd write."""
    values = (fields.get(name, b"") for name in ("x-spam-flag", "x-spam-status", "x-spam"))
    return any(value.lower().startswith(b"yes") for value in values)
