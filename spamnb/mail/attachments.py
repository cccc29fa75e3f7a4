"""These names are now in `canonical`."""

from spamnb.mail.canonical import KNOWN_BY_BYTES, LAST_BYTES, MEDIA_TYPES, is_attachment, may_be_cut

__all__ = ["KNOWN_BY_BYTES", "LAST_BYTES", "MEDIA_TYPES", "is_attachment", "may_be_cut"]
