"""Cut HTML into tags and text, at the places where a browser does, and read each tag.

Regular expressions stand in for a parser because each of these runs in linear time, and
the HTML parsers that we measured take seconds or gigabytes on a few kB of misnested tags.
"""

import re
from functools import cached_property

from spamnb.mail import limits
from spamnb.mail.html.style import UNKNOWN_VALUE, plain_css, style_of
from spamnb.mail.invisible import END_OF_BOX, without_floods
from spamnb.mail.memo import remembered

_NAME = r"[^\s/>][^\s/>=]*+"
# No tag counts within these elements, so each is one piece with its content.
RAW_TEXT = ("style", "script", "title", "textarea", "xmp", "iframe", "noembed", "noframes")

_ANY_ATTRIBUTE = rf"""{_NAME}(?>\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?"""
_RAW_ELEMENTS = "|".join(rf"{name}(?![^\s/>]).*?(?:</{name}(?![^\s/>])|\Z)" for name in RAW_TEXT)
# Most tags plainly end at their first ">", which is quicker to see than each attribute.
_PLAIN_ATTRIBUTES = r"""[^>"']*+(?>"[^>"']*+(?<![=\s])"[^>"']*+)*+>"""
_ANY_MARKUP = (
    r"<(?:/[a-zA-Z]++>|!--(?:-?>|.*?(?:--!?>|\Z))"
    rf"|(?=(?i:[stxin][tciemfo]))(?i:{_RAW_ELEMENTS})[^>]*+>?"
    rf"|/?[a-zA-Z](?:{_PLAIN_ATTRIBUTES}|[^\s/>]*+(?>[\s/]*+{_ANY_ATTRIBUTE})*+[\s/]*+>?)"
    r"|[/!?][^>]*+>?)"
)
_MARKUP = re.compile(f"({_ANY_MARKUP})", re.S | re.A)
_REFERENCE = re.compile(r"&#?\w++;?", re.A)
# Of a long series of tags, comments, blanks and entities, this leaves the end and takes the start.
_UNIT = rf"(?>{_ANY_MARKUP}|\s{{1,100}}+|&#?\w{{1,30}}+;)"
_FLOOD = rf"(?sa)({_UNIT}{{1,200}}+)(?>{_UNIT}{{200}}+(?={_UNIT}{{200}}+))*+"
_LONGEST_MARKUP = 5_000

BLOCKS = frozenset(
    "address article aside blockquote center dd details dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hr li main menu nav ol p pre section summary table "
    "ul".split()
)
# Any other tag joins what is around it, as "Mo<b></b>rtgage" is one word on the screen.
_GAPS = {
    **dict.fromkeys([*BLOCKS, "body", "br", "caption", "option", "tr"], "\n"),
    **dict.fromkeys(["td", "th", "button", "select"], END_OF_BOX),
    **dict.fromkeys(["img", "input"], " "),
}
_NEVER_SHOWN = ("template", "datalist", "dialog", "rp", "audio", "video")
_OWN_CSS = {**dict.fromkeys(_NEVER_SHOWN, "display:none;"), "bdo": "unicode-bidi:isolate-override;"}
# What an attribute comes to in CSS, on any element and on some.
_ON_ANY = {"hidden": "display:none;", "dir": "direction:{};"}
_ON_PAPER = _ON_ANY | {
    "bgcolor": "background-color:{};",
    "background": f"background:{UNKNOWN_VALUE};",
}
_MEANINGS = {
    **dict.fromkeys(["table", "thead", "tbody", "tfoot", "tr", "td", "th"], _ON_PAPER),
    "body": _ON_PAPER | {"text": "color:{};"},
    "font": _ON_ANY | {"color": "color:{};", "size": "font-size:10px;"},  # any size is legible
    "a": _ON_ANY | {"href": f"color:{UNKNOWN_VALUE};"},
}
_LINK = re.compile(
    r"""=(?i:(?<=href=)|(?<=src=)|(?<=action=)|(?<=href\s=))\s*+["']?\s*+(?!data:)([^\s"'>]{1,500})"""
)
_BARE_DIGITS = re.compile(r"[0-9a-f]{6}")
_OPENING = re.compile(r"<(/?)([a-z][^\s/>]*+)", re.A | re.I)
_ATTRIBUTE = re.compile(
    rf"""({_NAME})(?:\s*+=\s*+["']?+((?<=")[^"]*+|(?<=')[^']*+|[^\s>]*+)["']?)?""", re.A
)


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
    return _REFERENCE.sub(lambda found: _resolved(found[0]), text) if "&" in text else text


@remembered
def _resolved(reference: str) -> str:
    if reference in ("&nbsp;", "&amp;"):  # most mail can do without the slow import below
        return " " if reference == "&nbsp;" else "&"
    import html

    return html.unescape(re.sub(r"#0*(\d{1,8})\d*+", r"#\1", reference))  # it raises on long ones


class Tag:
    """A comment, a doctype and their likes are tags with no name."""

    def __init__(self, markup: str) -> None:
        found = _OPENING.match(markup)
        self.name, self.is_end = (found[2].lower(), bool(found[1])) if found else ("", False)
        opening, _, rest = markup.partition(">") if self.name in RAW_TEXT else (markup, "", "")
        self._is_start = bool(found) and not self.is_end
        written = _ATTRIBUTE.findall(opening.lower())[1:] if self._is_start else []
        self._attributes = attributes = dict(reversed(written))  # of two alike, the first counts
        content = rest.rpartition("</")[0] or rest
        is_shown_raw = self.name in ("textarea", "xmp") and not self.is_end
        self.gap = f" {content} " if is_shown_raw else _GAPS.get(self.name, "")
        """What stands for the tag in the text."""
        is_sheet = self.name == "style" and content
        self.sheet = f"@media {attributes.get('media') or 'all'}{{{content}}}" if is_sheet else ""
        has_link = "href" in attributes or "src" in attributes or "action" in attributes
        self.links = (*map(unescape, _LINK.findall(markup)),) if has_link else ()
        implied = _implied_css(self.name, attributes)
        inline = plain_css(unescape(attributes["style"])) if "style" in attributes else ""
        self.css = (implied, inline)
        """What a style sheet outranks, and what outranks a style sheet."""
        self.style = style_of(implied + inline)

    @cached_property
    def selector_keys(self) -> set[str]:
        """What a selector may ask of it, such as "td", ".footer", "#top" and "[align"."""
        attributes = self._attributes
        keys = {"." + name for name in attributes.get("class", "").split()}
        keys.update(["[" + name for name in attributes], ["#" + attributes.get("id", "")])
        return keys | {"*", self.name} if self._is_start else keys


def _implied_css(tag_name: str, attributes: dict[str, str]) -> str:
    """What the tag itself and attributes such as bgcolor stand for."""
    implied = _OWN_CSS.get(tag_name, "")
    for name, css in _MEANINGS.get(tag_name, _ON_ANY).items():
        if name in attributes:
            value = attributes[name].strip().replace(";", "")
            if _BARE_DIGITS.fullmatch(value):  # a colour may lack its #
                value = f"#{value}"
            implied += css.format(value)
    return implied
