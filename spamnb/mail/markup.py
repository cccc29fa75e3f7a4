"""The text, links and tags of an HTML part.

Regular expressions stand in for a parser because each of these runs in linear time, and
the HTML parsers that we measured take seconds or gigabytes on a few kB of misnested tags.
"""

import re
from typing import NamedTuple

_UNSEEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(style|script)\b.*?(?:</\1[^>]*+>?|(?=<body\b)|\Z))",
    re.I | re.S,
)
_TAG = re.compile(r"""<([a-zA-Z/!?](?>[^>=]++|=\s*+"[^"<]{0,500}+"|=)*+)>?""")
_LINK = re.compile(r"""\s(?:href|src|action)\s*+=\s*+["']?\s*+([^\s"'>]{1,500})""", re.I)
_LONG_NUMBER = re.compile(r"&#0*+(\d{0,8})\d*+")
# Any other tag joins what is around it, as "Mo<b></b>rtgage" is one word on the screen.
_BREAKING_TAG = re.compile(
    r"/?(?:(t[dh]|img|input|button)|address|article|aside|blockquote|body|br|center|d[dlt]|div"
    r"|footer|form|h[1-6r]|header|li|main|nav|[ou]l|option|p|pre|section|table|title|tr)(?![^\s/])",
    re.I,
)


class Page(NamedTuple):
    text: str
    links: list[str]
    tags: list[str]


def read_html(source: str) -> Page:
    pieces = _TAG.split(_UNSEEN.sub("", source).replace("\n", " "))
    tags = pieces[1::2]
    breaks = {tag: _break_for(tag) for tag in dict.fromkeys(tags)}
    pieces[1::2] = map(breaks.__getitem__, tags)
    links = [link for link in _LINK.findall(" ".join(breaks)) if not link.startswith("data:")]
    return Page(_unescape("".join(pieces)), [*map(_unescape, links)], [*breaks])


def _break_for(tag: str) -> str:
    match = _BREAKING_TAG.match(tag)
    return "" if not match else " " if match[1] else "\n"


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    from html import unescape  # its table of entities is slow to load

    # unescape raises on a number of thousands of digits.
    return unescape(_LONG_NUMBER.sub(_shorten, text))


def _shorten(entity: re.Match[str]) -> str:
    return "&#" + (entity[1] or entity[0][2:3])
