"""What an element's declarations do to its text, and how the text then looks."""

import re
from functools import lru_cache
from typing import NamedTuple

from spamnb.mail.html import css
from spamnb.mail.html.css import BLACK, FONT_PIXELS, UNKNOWN, WHITE, Colour, colour, pixels
from spamnb.mail.invisible import LEFT_OVERRIDE, RIGHT_OVERRIDE
from spamnb.mail.memo import remembered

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
    ink: Colour = BLACK
    paper: Colour = WHITE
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
    is_there = look.is_visible and not look.is_removed and look.font_pixels >= SMALLEST_FONT
    return look._replace(shows_text=is_there and css.shows_on(look.ink, look.paper, look.opacity))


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
    values = css.read_declarations(declarations)
    if "!" in declarations or "inherit" in declarations:
        values |= {name[1:]: value for name, value in values.items() if name[0] == "!"}
        values = {name: value for name, value in values.items() if value != "inherit"}
    is_floating = values.get("position") in ("absolute", "fixed") or "float" in values
    filtered = values.get("filter", "").partition("opacity(")[2].partition(")")[0]
    opacity = pixels(filtered or values["opacity"], em=1) if filtered or "opacity" in values else 1
    style = Style(
        font_size=values.get("font-size", ""),
        ink=colour(values["color"]) if "color" in values else None,
        paper=_paper(values),
        display=values.get("display", ""),
        is_removed=_is_off_screen(values) or (is_floating and _is_cut_off(values)),
        is_cut_off=_is_cut_off(values),
        visibility=values.get("visibility", ""),
        opacity=1 if opacity is None else min(max(opacity, 0), 1),
        direction=values.get("direction", ""),
        bidi=values.get("unicode-bidi", ""),
    )
    return None if style == Style() else style


def _paper(values: dict[str, str]) -> Colour | None:
    if "background-color" in values and (paint := colour(values["background-color"]))[3]:
        return paint if paint[3] == 255 else UNKNOWN
    return None if values.get("background-image", "none") == "none" else UNKNOWN


def _lengths(values: dict[str, str], *names: str) -> list[float]:
    written = [values[name] for name in names if name in values]
    found = [pixels(value, _SCREEN if value.endswith("%") else FONT_PIXELS) for value in written]
    return [length for length in found if length is not None]


def _is_off_screen(values: dict[str, str]) -> bool:
    offsets = ["left", "top"] if values.get("position", "static") != "static" else []
    shifts = _lengths(values, "margin-left", "margin-top", "text-indent", *offsets)
    return not all(_OFF_LEFT_OR_TOP < shift < _OFF_RIGHT_OR_BOTTOM for shift in shifts)


def _is_cut_off(values: dict[str, str]) -> bool:
    shapes = " ".join([values[n] for n in ("clip", "clip-path", "transform") if n in values])
    if shapes and re.search(_CLIPPED_SHRUNK_OR_MOVED_AWAY, shapes):
        return True
    return values.get("overflow") in ("hidden", "clip", "scroll", "auto") and any(
        min(_lengths(values, side, f"max-{side}"), default=_SCREEN) < _SMALLEST_BOX
        and pixels(values.get(f"min-{side}", "0")) == 0
        for side in ("height", "width")
    )
