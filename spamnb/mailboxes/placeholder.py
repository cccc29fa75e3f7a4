"""What mbsync stores in place of a mail that is over its MaxSize."""

import re

from spamnb.errors import Unreadable
from spamnb.mail.canonical import Canonical

_MBSYNC_BODY = rb"Having a size of \S+, this message is over the MaxSize limit\.\n[^\n]{0,100}"


class Placeholder(Unreadable):
    """It is no fault, so nothing is said. The mail is read once it has been downloaded."""


def is_placeholder(mail: Canonical) -> bool:
    """mbsync's is known by its whole body, since any spam could copy its subject."""
    return mail.body.startswith(b"Having a size") and bool(re.fullmatch(_MBSYNC_BODY, mail.body))
