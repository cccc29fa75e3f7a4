"""The key under which the ledger files a mail, and how a mail is found under an earlier one."""

import os
from hashlib import sha256
from typing import NamedTuple

from spamnb.mailboxes.message import STDIN
from spamnb.mailboxes.reading import Fetched
from spamnb.mailboxes.stamps import text_stamp
from spamnb.store.ledger import Ledger, identity_of


class Keys(NamedTuple):
    key: str
    """The mail's identity. Copies of a text without headers are each an example of their own,
    so for those it ends in + and a hash of the path."""
    path: str
    """Only of such a text."""
    format_1_identity: str
    """Only while the model holds mail that release 1.0 learned."""


def keys_of(fetched: Fetched, has_format_1_keys: bool) -> Keys:
    key = fetched.mail.identity()
    if fetched.text_path:
        key += "+" + text_stamp(fetched.text_path)
    if not has_format_1_keys:
        return Keys(key, fetched.text_path, "")
    from spamnb.legacy.identity_v1 import identity_v1

    return Keys(key, fetched.text_path, identity_v1(fetched.raw))


def is_text(key: str) -> bool:
    return "+" in key


def adopt_earlier_key(ledger: Ledger, keys: Keys, label: str | None) -> str:
    """Bring what the ledger has on this mail under its key, and return the key that it had.

    `label` is the class that it is to have, if any.
    """
    if keys.path:
        if keys.key in ledger.entries or keys.key in ledger.corrections:
            return ""
        earlier = _earlier_key_of_text(ledger, keys, label)
    else:
        earlier = keys.format_1_identity
    if not earlier or earlier == keys.key:
        return ""
    # Two mails that format 1 told apart may be one now, so the key may be taken.
    if entry := ledger.entries.pop(earlier, None):
        ledger.entries.setdefault(keys.key, entry._replace(path=keys.path))
    if correction := ledger.corrections.pop(earlier, None):
        ledger.corrections.setdefault(keys.key, correction)
    return earlier


def _earlier_key_of_text(ledger: Ledger, keys: Keys, label: str | None) -> str:
    """A text is known by its path, or else it has come from a path that is gone, or by a pipe."""
    if keys.format_1_identity:
        key = f"{keys.format_1_identity}+{sha256(os.fsencode(keys.path)).hexdigest()[:12]}"
        if key in ledger.corrections and key not in ledger.entries:
            return key  # release 1.0 was told to forget it
    identities = dict.fromkeys(filter(None, [identity_of(keys.key), keys.format_1_identity]))
    copies = {
        key: ledger.entries[key]
        for identity in identities
        for key in ledger.keys_starting(identity)
    }
    for key, entry in copies.items():
        if entry.path == keys.path:
            return key
    moved = [
        key
        for key, entry in copies.items()
        if STDIN in (keys.path, entry.path) or not os.path.exists(entry.path)
    ]
    of_this_class = [key for key in moved if copies[key].label == label]
    if label is None and len({copies[key].label for key in moved}) > 1:
        return ""  # no telling which class's example is to be forgotten
    return next(iter(of_this_class + moved), "")
