"""When a mail arrived, by its own headers."""

from spamnb.mail import header
from spamnb.mail.canonical import Canonical
from spamnb.mail.header import arrival_time

__all__ = ["arrival_time", "arrived"]


def arrived(mail: Canonical) -> int | None:
    return arrival_time(header.split_fields(mail.header))
