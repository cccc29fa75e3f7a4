"""What one tag is: its element, and the style that its attributes ask for."""

import re
from functools import cached_property

from spamnb.mail.direction import END_OF_BOX
from spamnb.mail.html.css import UNKNOWN_VALUE, plain_css
from spamnb.mail.html.markup import NAME, RAW_TEXT, unescape
from spamnb.mail.html.style import style_of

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
_IMPLIED_BY_NAME = dict.fromkeys("template datalist dialog rp audio video".split(), "display:none;")
_IMPLIED_BY_NAME["bdo"] = "unicode-bidi:isolate-override;"
_TAKE_A_BACKGROUND = ("body", "table", "thead", "tbody", "tfoot", "tr", "td", "th")
# What an attribute comes to in CSS, and on which elements. None stands for any.
_IMPLIED_BY_ATTRIBUTE = {
    "hidden": ("display:none;", None),
    "dir": ("direction:{};", None),
    "href": (f"color:{UNKNOWN_VALUE};", ["a"]),
    "size": ("font-size:10px;", ["font"]),  # even the smallest of these sizes is legible
    "color": ("color:{};", ["font"]),
    "text": ("color:{};", ["body"]),
    "bgcolor": ("background-color:{};", _TAKE_A_BACKGROUND),
    "background": (f"background:{UNKNOWN_VALUE};", _TAKE_A_BACKGROUND),
}
_OPENING = re.compile(r"<(/?)([a-z][^\s/>]*+)", re.A | re.I)
_ATTRIBUTE = re.compile(
    rf"""({NAME})(?:\s*+=\s*+["']?+((?<=")[^"]*+|(?<=')[^']*+|[^\s>]*+)["']?)?""", re.A
)


class Tag:
    """A comment, a doctype and their likes are tags with no name."""

    def __init__(self, markup: str) -> None:
        opening = _OPENING.match(markup)
        self.name, self.is_end = (opening[2].lower(), bool(opening[1])) if opening else ("", False)
        self.gap = _GAPS.get(self.name, "")
        """What stands for the tag in the text."""
        attributes: dict[str, str] = {}
        self.attributes, self.sheet = attributes, ""
        if opening and not self.is_end:
            markup, _, rest = markup.partition(">") if self.name in RAW_TEXT else (markup, "", "")
            # Of two attributes alike, the first counts.
            attributes.update(reversed(_ATTRIBUTE.findall(markup.lower(), opening.end())))
            content = rest.rpartition("</")[0] or rest
            if self.name in ("textarea", "xmp"):
                self.gap = f" {content} "
            elif self.name == "style":
                self.sheet = f"@media {attributes.get('media') or 'all'}{{{content}}}"
        self.has_link = "href" in attributes or "src" in attributes or "action" in attributes
        self.implied_css = _IMPLIED_BY_NAME.get(self.name, "")
        for name in sorted(attributes.keys() & _IMPLIED_BY_ATTRIBUTE, reverse=True):
            css, elements = _IMPLIED_BY_ATTRIBUTE[name]
            if not elements or self.name in elements:
                value = attributes[name].strip().replace(";", "")  # a colour may lack its #
                self.implied_css += css.format(re.sub(r"^(?=[0-9a-f]{6}$)", "#", value))
        self.css = plain_css(unescape(attributes["style"])) if "style" in attributes else ""
        self.style = style_of(self.implied_css + self.css)

    @cached_property
    def keys(self) -> set[str]:
        """What a selector may ask of it, such as "td", ".footer", "#top" and "[align"."""
        keys = {"*", self.name, "#" + self.attributes.get("id", "")}
        keys.update(["." + name for name in self.attributes.get("class", "").split()])
        return set() if self.is_end else keys.union(["[" + name for name in self.attributes])
