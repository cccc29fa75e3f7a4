"""What an element's declarations of CSS do to its text, and how the text then looks."""

import re
from colorsys import hls_to_rgb
from functools import lru_cache
from itertools import chain
from operator import sub
from typing import NamedTuple

from spamnb.mail.invisible import LEFT_OVERRIDE, RIGHT_OVERRIDE
from spamnb.mail.memo import remembered

Colour = tuple[float, ...]
"""Red, green, blue and opacity, each of 255."""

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
SMALLEST_FONT, _SMALLEST_BOX = 4, 3  # pixels
_OFF_LEFT_OR_TOP, _OFF_RIGHT_OR_BOTTOM, _SCREEN = -500, 3000, 1000
_CLIPPED_SHRUNK_OR_MOVED_AWAY = (
    r"rect\((?:[01](?:px)?[ ,]*+){4}\)|inset\((?:[5-9]\d|100)%\)|circle\(0[a-z%]*\)"
    r"|scale[xy]?\(0?\.?0\d*[,)]|translate[xy]?\([^)]*-\d{4}"
)


class Style(NamedTuple):
    """What is empty is inherited."""

    font_size: str = ""
    ink: Colour | None = None
    paper: Colour | None = None
    display: str = ""
    is_removed: bool = False
    is_cut_off: bool = False  # which only a box can be, and no part of a line
    visibility: str = ""
    opacity: float = 1
    direction: str = ""
    bidi: str = ""


class Look(NamedTuple):
    font_pixels: float = FONT_PIXELS
    ink: Colour = (0, 0, 0, 255)
    paper: Colour = (255, 255, 255, 255)
    is_removed: bool = False
    is_visible: bool = True
    opacity: float = 1
    direction: str = "ltr"
    overrides: str = ""
    """The control characters that would lay the text out as its elements do."""
    shows_text: bool = True


@lru_cache(maxsize=10_000)
def within(around: Look, style: Style, is_block: bool = True) -> Look:
    """The look in a child element. It may undo all but removal and opacity."""
    size = pixels(style.font_size, around.font_pixels) if style.font_size else around.font_pixels
    is_box = style.display != "inline" if style.display else is_block
    is_removed = style.display == "none" or style.is_removed or (style.is_cut_off and is_box)
    direction = style.direction or around.direction
    override = RIGHT_OVERRIDE if direction == "rtl" else LEFT_OVERRIDE
    look = Look(
        FONT_PIXELS if size is None else size,
        style.ink or around.ink,
        style.paper or around.paper,
        around.is_removed or is_removed,
        style.visibility not in ("hidden", "collapse") if style.visibility else around.is_visible,
        around.opacity * style.opacity,
        direction,
        around.overrides[:3] + override if "override" in style.bidi else around.overrides,
    )
    return look._replace(shows_text=_shows_text(look))


def _shows_text(look: Look) -> bool:
    is_there = look.is_visible and not look.is_removed and look.font_pixels >= SMALLEST_FONT
    difference = 255 if look.ink is UNKNOWN else max(map(abs, map(sub, look.ink[:3], look.paper)))
    stands_out = difference * look.ink[3] / 255 * look.opacity >= _LEAST_DIFFERENCE
    return is_there and stands_out


@lru_cache(maxsize=10_000)
def is_harmless(style: Style) -> bool:
    """Whether text stays as it is under any nesting of such styles: dark ink on pale paper."""
    look = within(Look(SMALLEST_FONT), style)
    is_dark_on_pale = min(look.ink[:3]) <= 160 and (look.paper is UNKNOWN or min(look.paper) >= 190)
    is_solid = look.opacity == 1 and look.ink[3] == 255
    return look.shows_text and is_dark_on_pale and is_solid and not (style.display or style.bidi)


@remembered
def style_of(declarations: str) -> Style | None:
    """`declarations` are plain CSS. None if it changes nothing."""
    values = read_declarations(declarations)
    if "!" in declarations or "inherit" in declarations:
        values |= {name[1:]: value for name, value in values.items() if name[0] == "!"}
        values = {name: value for name, value in values.items() if value != "inherit"}
    is_floating = values.get("position") in ("absolute", "fixed") or "float" in values
    style = Style(
        font_size=values.get("font-size", ""),
        ink=colour(values["color"]) if "color" in values else None,
        paper=_paper(values),
        display=values.get("display", ""),
        is_removed=_is_off_screen(values) or (is_floating and _is_cut_off(values)),
        is_cut_off=_is_cut_off(values),
        visibility=values.get("visibility", ""),
        opacity=_opacity(values),
        direction=values.get("direction", ""),
        bidi=values.get("unicode-bidi", ""),
    )
    return None if style == Style() else style


def _is_off_screen(values: dict[str, str]) -> bool:
    offsets = ["left", "top"] if values.get("position", "static") != "static" else []
    shifts = _lengths(values, "margin-left", "margin-top", "text-indent", *offsets)
    return not all(_OFF_LEFT_OR_TOP < shift < _OFF_RIGHT_OR_BOTTOM for shift in shifts)


def _opacity(values: dict[str, str]) -> float:
    filtered = values.get("filter", "").partition("opacity(")[2].partition(")")[0]
    opacity = pixels(filtered or values.get("opacity", "1"), em=1)
    return 1 if opacity is None else min(max(opacity, 0), 1)


@remembered
def in_doubt(block: str) -> str:
    """The declarations of a rule that may or may not hold. Empty for one that would hide."""
    style = style_of(block) or Style()
    if not within(Look(), style._replace(ink=None, paper=None)).shows_text:
        return ""
    names = read_declarations(block)
    return ";".join(f"{name.strip('!')}:{UNKNOWN_VALUE}{'!' * ('!' in name)}" for name in names)


def _paper(values: dict[str, str]) -> Colour | None:
    if "background-color" in values and (paint := colour(values["background-color"]))[3]:
        return paint if paint[3] == 255 else UNKNOWN
    return None if values.get("background-image", "none") == "none" else UNKNOWN


def _lengths(values: dict[str, str], *names: str) -> list[float]:
    written = [values[name] for name in names if name in values]
    found = [pixels(value, _SCREEN if value.endswith("%") else FONT_PIXELS) for value in written]
    return [length for length in found if length is not None]


def _is_cut_off(values: dict[str, str]) -> bool:
    shapes = " ".join([values[n] for n in ("clip", "clip-path", "transform") if n in values])
    if shapes and re.search(_CLIPPED_SHRUNK_OR_MOVED_AWAY, shapes):
        return True
    return values.get("overflow") in ("hidden", "clip", "scroll", "auto") and any(
        min(_lengths(values, side, f"max-{side}"), default=_SCREEN) < _SMALLEST_BOX
        and pixels(values.get(f"min-{side}", "0")) == 0
        for side in ("height", "width")
    )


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
    return dict(chain.from_iterable(map(_declared, css.split(";"))))


@remembered
def _declared(declaration: str) -> list[tuple[str, str]]:
    name, _, value = declaration.partition(":")
    value, important, _ = value.partition("!")
    longhands = _longhands(_SAME_AS.get(name := name.strip(), name), value.strip()[:200])
    return [(important + longhand, part) for longhand, part in longhands.items() if part]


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
