"""The key under which the ledger files a mail, and how a mail is found under an earlier one."""

import os
from typing import NamedTuple

from spamnb.mailboxes.fingerprints import text_hash
from spamnb.mailboxes.message import STDIN
from spamnb.mailboxes.reading import Fetched
from spamnb.store.ledger import Ledger, identity_of


class MailKey(NamedTuple):
    key: str
    """The mail's identity. Copies of a text without headers are each an example of their own,
    so for those it ends in + and a hash of the path."""
    path: str
    """Only of such a text."""
    format_1_key: str
    """Only while the model holds mail that release 1.0 learned."""


def key_of(fetched: Fetched, has_format_1_keys: bool) -> MailKey:
    key, path = fetched.mail.identity(), fetched.text_path
    if path:
        key += "+" + text_hash(path)
    if not has_format_1_keys:
        return MailKey(key, path, "")
    from spamnb.legacy.keys import format_1_key

    return MailKey(key, path, format_1_key(fetched.raw, path))


def is_text(key: str) -> bool:
    return "+" in key


def adopt_earlier_key(ledger: Ledger, mail: MailKey, label: str | None) -> str:
    """Bring what the ledger has on this mail under its key, and return the key that it had.

    `label` is the class that it is to have, if any.
    """
    earlier = mail.format_1_key
    if mail.path:
        if mail.key in ledger.entries or ledger.histories.get(mail.key).correction:
            return ""
        if not ledger.histories.get(earlier).correction:
            earlier = _earlier_key_of_text(ledger, mail, label)
    if not earlier or earlier == mail.key:
        return ""
    # Two mails that format 1 told apart may be one now, so the key may be taken.
    if entry := ledger.entries.pop(earlier, None):
        ledger.entries.setdefault(mail.key, entry._replace(path=mail.path))
    if (history := ledger.histories.get(earlier)).correction:
        ledger.histories.drop(earlier)
        if not ledger.histories.get(mail.key).correction:
            ledger.histories.put(mail.key, history)
    return earlier


def _earlier_key_of_text(ledger: Ledger, mail: MailKey, label: str | None) -> str:
    """A text is known by its path, or else it has come from a path that is gone, or by a pipe."""
    identities = dict.fromkeys(identity_of(key) for key in (mail.key, mail.format_1_key) if key)
    copies = {
        key: ledger.entries[key]
        for identity in identities
        for key in ledger.keys_starting(identity)
    }
    for key, entry in copies.items():
        if entry.path == mail.path:
            return key
    moved = [
        key
        for key, entry in copies.items()
        if STDIN in (mail.path, entry.path) or not os.path.exists(entry.path)
    ]
    of_this_class = [key for key in moved if copies[key].label == label]
    if label is None and len({copies[key].label for key in moved}) > 1:
        return ""  # no telling which class's example is to be forgotten
    return next(iter(of_this_class + moved), "")
