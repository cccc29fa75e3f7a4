"""Read the lengths, colours and declarations of CSS that bear on how text is seen."""

import re
from colorsys import hls_to_rgb

from spamnb.mail.memo import remembered

Colour = tuple[float, ...]
"""Red, green, blue and opacity, each of 255."""

BLACK: Colour = (0, 0, 0, 255)
WHITE: Colour = (255, 255, 255, 255)
UNKNOWN = (-255, -255, -255, 255)
"""A picture, or a colour that we cannot read. It is taken to differ from any other."""

# #eee on white differs by 17, and the palest grey in use for small print, #ccc, by 51.
_LEAST_DIFFERENCE = 30
_DIGITS = re.compile(r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})")
# The basic names, and those that do not show on white.
_NAMES = """
aqua#0ff black#000 blue#00f fuchsia#f0f gray#808080 green#008000 lime#0f0 maroon#800000 red#f00
navy#000080 olive#808000 purple#800080 silver#c0c0c0 teal#008080 white#fff yellow#ff0 snow#fffafa
aliceblue#f0f8ff azure#f0ffff floralwhite#fffaf0 ghostwhite#f8f8ff honeydew#f0fff0 ivory#fffff0
lavender#e6e6fa lavenderblush#fff0f5 linen#faf0e6 mintcream#f5fffa oldlace#fdf5e6 seashell#fff5ee
whitesmoke#f5f5f5 transparent#0000
"""
_BY_NAME = dict(re.findall(r"(\w+)(#\w+)", _NAMES))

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


def shows_on(ink: Colour, paper: Colour, opacity: float = 1) -> bool:
    difference = max(abs(ink[0] - paper[0]), abs(ink[1] - paper[1]), abs(ink[2] - paper[2]))
    return (255 if ink is UNKNOWN else difference) * ink[3] / 255 * opacity >= _LEAST_DIFFERENCE


def colour(value: str) -> Colour:
    """`value` is in lower case."""
    if _DIGITS.fullmatch(value := _BY_NAME.get(value, value)):
        digits = value[1:] if len(value) > 5 else "".join(digit * 2 for digit in value[1:])
        return tuple(bytes.fromhex(digits.ljust(8, "f")))
    is_function = value.startswith(("rgb", "hsl")) and value.count("(") == 1
    found = re.findall(r"(-?\d*\.?\d+)(%?)", value[:100]) if is_function else []
    if len(found) not in (3, 4):
        return UNKNOWN
    wholes = (255, 255, 255, 1) if value.startswith("rgb") else (360, 100, 100, 1)
    shares = [
        min(max(float(number) / (100 if percent_sign else whole), 0), 1)
        for (number, percent_sign), whole in zip([*found, ("1", "")], wholes)
    ]
    if value.startswith("hsl"):
        shares[:3] = hls_to_rgb(shares[0], shares[2], shares[1])
    return tuple(255 * share for share in shares)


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
