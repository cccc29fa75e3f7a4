"""The former names of what is in splice.py."""

from spamnb.mail.splice import header_end
from spamnb.mail.splice import with_headers as stamp

__all__ = ["header_end", "stamp"]
