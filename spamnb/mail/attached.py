"""The mails that someone forwards as attachments, so that they are learned."""

from spamnb.mail import limits
from spamnb.mail.canonical import Canonical, canonical
from spamnb.mail.decoding import undo_transfer
from spamnb.mail.parts import ENCLOSED_MAIL, Part, find_parts, part_within


def attached_mails(raw: bytes) -> list[bytes]:
    """The mails attached to this one, each with its own attachments left in it."""
    # A filter may have put its report around the forward, since that holds spam. Or the report
    # is all that stands around the mail.
    return _attached_to(canonical(raw)) or _attached_to(canonical(raw, most_wrappers=0))


def _attached_to(mail: Canonical) -> list[bytes]:
    found = _mails_in(Part([*mail.fields], 0), mail.body)
    return [raw for raw in found if canonical(raw).head]


def _mails_in(root: Part, data: bytes, may_decode: bool = True) -> list[bytes]:
    found = []
    for part in find_parts(root, data, limits.PARTS, enters_mails=False):
        is_mail = part.media_type in ENCLOSED_MAIL or part.file_name.lower().endswith(".eml")
        if part.has_parts or not (is_mail or part.is_read):
            continue
        content = undo_transfer(data[part.start : part.stop], part.encoding)
        if is_mail:
            found.append(content)
        elif may_decode and part.read_as not in ENCLOSED_MAIL:  # as a signed forward is
            within = part_within(part, content)
            if within:
                found += _mails_in(*within, may_decode=False)
    return found
