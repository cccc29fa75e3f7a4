"""Read CSS declarations, keeping those that bear on how text is seen."""

import re

from spamnb.mail.html.colours import UNKNOWN, colour
from spamnb.mail.memo import remembered

FONT_PIXELS = 16
UNKNOWN_VALUE = "var()"
"""Hides nothing, whatever the property."""

_LENGTH = re.compile(r"([+-]?(?:\d++\.?\d*+|\.\d++)(?:e[+-]?\d{1,2})?)([a-z%]*)")
_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 38, "mm": 3.8, "rem": 16}
_SHARE_PER_UNIT = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01, "vw": 0.6, "vh": 0.5}
_DISPLAY = re.compile("none$|block|in[hil]|flex|grid|table|list|contents|flow|unset|revert|var")
_KEPT = frozenset(
    "color background-color background-image font-size visibility opacity filter overflow clip "
    "clip-path transform position float left top margin-left margin-top text-indent height "
    "max-height min-height width max-width min-width direction unicode-bidi".split()
)
_SAME_AS = {"overflow-x": "overflow", "overflow-y": "overflow", "-webkit-text-fill-color": "color"}
_STRING_OR_COMMENT = re.compile(r"""/\*.*?(?:\*/|\Z)|"[^"\n]*+"|'[^'\n]*+'""", re.S)
_ESCAPE = r"\\(?:0{0,4}([2-7][0-9a-f]) ?)?"


def pixels(value: str, em: float = FONT_PIXELS) -> float | None:
    """`em` is what a relative length is a share of."""
    found = _LENGTH.fullmatch(value)
    if found and found[2] in _SHARE_PER_UNIT:
        return float(found[1]) * _SHARE_PER_UNIT[found[2]] * em
    return float(found[1]) * _PIXELS_PER_UNIT.get(found[2], FONT_PIXELS) if found else None


def plain_css(css: str) -> str:
    """Without comments and escapes, and without strings, which may hold any punctuation."""
    css = _STRING_OR_COMMENT.sub("", css)
    if "\\" in css:
        css = re.sub(_ESCAPE, lambda escape: bytes.fromhex(escape[1] or "").decode(), css)
    return css.lower()


def read_declarations(css: str) -> dict[str, str]:
    """Values by property, from plain CSS. An important one has a "!" before its property."""
    found: dict[str, str] = {}
    for longhands in filter(None, map(_declared, css.split(";"))):
        found |= longhands
    return found


@remembered
def _declared(declaration: str) -> dict[str, str]:
    name, _, value = declaration.partition(":")
    value, important, _ = value.partition("!")
    longhands = _longhands(_SAME_AS.get(name := name.strip(), name), value.strip()[:200])
    return {important + longhand: part for longhand, part in longhands.items() if part}


def _longhands(name: str, value: str) -> dict[str, str]:
    if name == "font":  # a bare number is a weight
        sizes = re.findall(r"(?<!\S)(?:[\d.]++[a-z%]++|0\b|\S*?(?:small|medium|large|\())", value)
        return {"font-size": sizes[0]} if sizes else {}
    if name == "background":
        pieces = re.findall(r"[^\s(]++(?:\([^)]*+\)?)?", value)
        paints = [piece for piece in pieces if colour(piece) is not UNKNOWN]
        image = "none" if value == "none" or paints == pieces else UNKNOWN_VALUE
        return {"background-color": [*paints, "transparent"][0], "background-image": image}
    if name == "margin" and (sides := value.split()):
        return {"margin-top": sides[0], "margin-left": sides[{1: 0, 4: 3}.get(len(sides), 1)]}
    return {name: value} if name in _KEPT or (name == "display" and _DISPLAY.match(value)) else {}
