"""What one tag is: its element, and the style that its attributes ask for."""

import re

from spamnb.mail.html.markup import NAME, RAW_TEXT, unescape
from spamnb.mail.html.style import UNKNOWN_VALUE, plain_css, style_of
from spamnb.mail.invisible import END_OF_BOX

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
    rf"""({NAME})(?:\s*+=\s*+["']?+((?<=")[^"]*+|(?<=')[^']*+|[^\s>]*+)["']?)?""", re.A
)


class Tag:
    """A comment, a doctype and their likes are tags with no name."""

    __slots__ = ("_keys", "css", "gap", "is_end", "links", "name", "opening", "sheet", "style")

    def __init__(self, markup: str) -> None:
        found = _OPENING.match(markup)
        self.name, self.is_end = (found[2].lower(), bool(found[1])) if found else ("", False)
        opening, _, rest = markup.partition(">") if self.name in RAW_TEXT else (markup, "", "")
        self.opening = opening if found and not self.is_end else ""
        attributes = _attributes(self.opening)
        content = rest.rpartition("</")[0] or rest
        is_shown_raw = self.name in ("textarea", "xmp") and not self.is_end
        self.gap = f" {content} " if is_shown_raw else _GAPS.get(self.name, "")
        """What stands for the tag in the text."""
        is_sheet = self.name == "style" and content
        self.sheet = f"@media {attributes.get('media') or 'all'}{{{content}}}" if is_sheet else ""
        has_link = "href" in attributes or "src" in attributes or "action" in attributes
        self.links = (*map(unescape, _LINK.findall(markup)),) if has_link else ()
        implied = _OWN_CSS.get(self.name, "")
        for name, css in _MEANINGS.get(self.name, _ON_ANY).items():
            if name in attributes:
                value = attributes[name].strip().replace(";", "")  # a colour may lack its #
                implied += css.format("#" * bool(_BARE_DIGITS.fullmatch(value)) + value)
        inline = plain_css(unescape(attributes["style"])) if "style" in attributes else ""
        self.css = (implied, inline)
        """What a style sheet outranks, and what outranks a style sheet."""
        self.style = style_of(implied + inline)
        self._keys: set[str] | None = None

    def selector_keys(self) -> set[str]:
        """What a selector may ask of it, such as "td", ".footer", "#top" and "[align"."""
        if self._keys is None:
            attributes = _attributes(self.opening)
            self._keys = {"." + name for name in attributes.get("class", "").split()}
            self._keys.update(["[" + name for name in attributes], ["#" + attributes.get("id", "")])
            self._keys.update(["*", self.name] if self.opening else [])
        return self._keys


def _attributes(opening: str) -> dict[str, str]:
    """Of two alike, the first counts. The element's name is none."""
    return dict(_ATTRIBUTE.findall(opening.lower())[:0:-1])
