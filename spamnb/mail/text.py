"""From the decoded text of one part to what it shows, be it a page, an invitation or prose."""

import re

from spamnb.mail import limits
from spamnb.mail.invisible import END_OF_BOX, as_read, without_floods
from spamnb.mail.parts import CALENDAR, Content, Part

_HTML_STARTS = ("<!doctype html", "<html", "<body")
_COLOUR_CODE = r"\x1b\[[\d;]{0,40}[mK]"  # as in the output that cron mails


def read_content(text: str, part: Part, limit: int) -> Content:
    """`limit` is this part's share of the markup that is read in one mail."""
    if "\x1b" in text:
        text = re.sub(_COLOUR_CODE, "", text, count=limit)
    if part.options.get(b"delsp", b"").lower() == b"yes":  # RFC 3676: such a break may split a word
        text = text.replace(" \r\n", "").replace(" \n", "")
    content = Content(text := text.strip())
    is_html = "html" in part.read_as or text[:20].lower().startswith(_HTML_STARTS)
    if is_html:
        from spamnb.mail.html.page import read_page

        content = read_page(text, limit)
    elif part.read_as == CALENDAR:
        from spamnb.mail.formats import read_calendar

        content = read_calendar(limits.both_ends(text, min(limit, limits.TEXT_CHARACTERS)))
    text = without_floods(as_read(content.text, limit).replace(END_OF_BOX, " "))
    return content._replace(text=text, is_page=content.is_page or (is_html and bool(text)))
