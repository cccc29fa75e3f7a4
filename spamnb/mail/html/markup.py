"""Cut HTML into markup and text, at the places where a browser does.

Regular expressions stand in for a parser because each of these runs in linear time, and
the HTML parsers that we measured take seconds or gigabytes on a few kB of misnested tags.
"""

import re

from spamnb.mail import limits
from spamnb.mail.invisible import without_floods
from spamnb.mail.memo import remembered

NAME = r"[^\s/>][^\s/>=]*+"
# No tag counts within these elements, so each is one piece with its content.
RAW_TEXT = ("style", "script", "title", "textarea", "xmp", "iframe", "noembed", "noframes")

_ATTRIBUTE = rf"""{NAME}(?>\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_RAW_ELEMENTS = "|".join(rf"{name}(?![^\s/>]).*?(?:</{name}(?![^\s/>])|\Z)" for name in RAW_TEXT)
# Most tags plainly end at their first ">", which is quicker to see than each attribute.
_PLAIN_ATTRIBUTES = r"""[^>"']*+(?>"[^>"']*+(?<![=\s])"[^>"']*+)*+>"""
_ANY_MARKUP = (
    r"<(?:/[a-zA-Z]++>|!--(?:-?>|.*?(?:--!?>|\Z))"
    rf"|(?=(?i:[stxin][tciemfo]))(?i:{_RAW_ELEMENTS})[^>]*+>?"
    rf"|/?[a-zA-Z](?:{_PLAIN_ATTRIBUTES}|[^\s/>]*+(?>[\s/]*+{_ATTRIBUTE})*+[\s/]*+>?)"
    r"|[/!?][^>]*+>?)"
)
_MARKUP = re.compile(f"({_ANY_MARKUP})", re.S | re.A)
_REFERENCE = re.compile(r"&#?\w++;?", re.A)
# Of a long series of tags, comments, blanks and entities, this leaves the end and takes the start.
_UNIT = rf"(?>{_ANY_MARKUP}|\s{{1,100}}+|&#?\w{{1,30}}+;)"
_FLOOD = rf"(?sa)({_UNIT}{{1,200}}+)(?>{_UNIT}{{200}}+(?={_UNIT}{{200}}+))*+"
_LONGEST_MARKUP = 5_000


def split_page(source: str, limit: int) -> list[str]:
    """The page's texts, with a piece of markup between each two."""
    if len(source) > limit:
        source = re.sub(_FLOOD, _start_of_flood, without_floods(source), count=limit // 10 + 1)
        source = limits.both_ends(source, limit)
    pieces = _MARKUP.split(source)
    last = pieces[-2].lower() if len(pieces) > 1 and not pieces[-1] else ""
    if last.startswith(RAW_TEXT, 1) and not last.rstrip("> ").endswith(RAW_TEXT):
        # A <style> or <title> that is never closed would swallow the page.
        body = re.search(r"(?i)<body\b", pieces[-2])
        pieces[-2:] = _MARKUP.split(pieces[-2][body.start() :])[1:] if body else pieces[-2:]
    return pieces


def _start_of_flood(flood: re.Match[str]) -> str:
    return "".join([piece for piece in _MARKUP.split(flood[1]) if len(piece) <= _LONGEST_MARKUP])


def unescape(text: str) -> str:
    """The text with its character references resolved."""
    return _REFERENCE.sub(lambda found: _resolved(found[0]), text)


@remembered
def _resolved(reference: str) -> str:
    if reference in ("&nbsp;", "&amp;"):  # most mail can do without the slow import below
        return " " if reference == "&nbsp;" else "&"
    import html

    return html.unescape(re.sub(r"#0*(\d{1,8})\d*+", r"#\1", reference))  # it raises on long ones
