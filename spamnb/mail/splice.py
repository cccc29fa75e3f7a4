"""This name is now in `header`."""

from spamnb.mail.header import header_end

__all__ = ["header_end"]
