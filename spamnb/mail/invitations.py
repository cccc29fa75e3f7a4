"""Get at the text of calendar invitations."""

import re

from spamnb.mail.parts import Content

_SHOWN_PROPERTY = re.compile(
    r"""^(?:SUMMARY|DESCRIPTION|LOCATION|COMMENT|URL)(?>"[^"\n]*+"|[^:\n])*+:(.*)""", re.I | re.M
)


def read_calendar(source: str) -> Content:
    """What a client shows of an iCalendar event (RFC 5545)."""
    joined = source.replace("\r", "").replace("\n ", "").replace("\n\t", "")
    text = "\n".join(_SHOWN_PROPERTY.findall(joined)) or source
    text = text.replace("\\n", "\n").replace("\\N", "\n").replace("\\", "")
    return Content(text, is_invitation="BEGIN:VEVENT" in joined.upper())
