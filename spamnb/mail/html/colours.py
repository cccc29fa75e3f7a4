"""Colours as CSS writes them, and how well one shows on another."""

import re
from colorsys import hls_to_rgb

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
