"""The text that an HTML part shows, the text that it hides, and its links."""

from operator import attrgetter

from spamnb.mail.html.markup import Tag, split_page, unescape
from spamnb.mail.html.sheet import Sheet
from spamnb.mail.html.style import SMALLEST_FONT, UNKNOWN_VALUE, Look, Style, is_harmless, within
from spamnb.mail.html.tree import Tree
from spamnb.mail.invisible import EMPTY_ISOLATE, END_OF_OVERRIDE
from spamnb.mail.memo import remembered
from spamnb.mail.parts import Content

# For each character of a page, and for each tag. What needs more work is taken as seen.
_MOST_RULE_CHARACTERS, _MOST_STEPS = 5, 20
_sheet_of, _tag_of = remembered(Sheet, most_characters=500_000), remembered(Tag)


def read_page(source: str, limit: int) -> Content:
    """`limit` bounds the characters that are read, once floods of markup are left out."""
    pieces = split_page(source.replace("\n", " "), limit)
    markup = pieces[1::2]  # and the texts stand at the even positions
    # Alike tags must be one object, also where the memo is emptied halfway through the page.
    known = {written: _tag_of(written) for written in dict.fromkeys([*markup, "<html>", "<body>"])}
    tags = [*map(known.__getitem__, markup)]
    styles = {tag: tag.style for tag in known.values()}
    pieces[1::2] = map(attrgetter("gap"), tags)
    if css := "".join([tag.sheet for tag in styles]):
        styles = _sheet_of(css).styles(styles, _MOST_RULE_CHARACTERS * min(len(source), limit))
    hidden: list[str] = []
    if not all(map(is_harmless, filter(None, styles.values()))):
        body = _body(styles)
        pieces[0] = _as_shown(pieces[0], body, hidden)
        places = Tree(body, _MOST_STEPS * len(tags)).follow(tags, styles)
        for index, (name, style, own, _, _), look in places:
            gap, text = pieces[2 * index + 1 : 2 * index + 3]
            pieces[2 * index + 1] = "" if own.is_removed else _gap(gap, name, style or Style(), own)
            pieces[2 * index + 2] = text and _as_shown(text, look, hidden)
            # A link in a tiny or pale font may still hold a picture.
            if own.is_removed or not own.is_visible or (text.strip() and not look.shows_text):
                tags[index] = _tag_of("")
    return Content(
        text=unescape("".join(pieces)).replace("\xa0", " "),
        hidden_text=unescape(" ".join(hidden)).strip(),
        links=[link for tag in dict.fromkeys(tags) for link in tag.links],
        is_page="img" in map(attrgetter("name"), known.values()),
    )


def _body(styles: dict[Tag, Style | None]) -> Look:
    """<html> and <body> hold the whole page, wherever their tags stand."""
    look = Look()
    for name in ("html", "body"):
        first = next(tag for tag in styles if tag.name == name and not tag.is_end)
        look = within(look, styles[first] or Style())
    return look


def _as_shown(text: str, look: Look, hidden: list[str]) -> str:
    if look.shows_text:
        return look.overrides + text + END_OF_OVERRIDE * len(look.overrides)
    if text.strip():
        hidden.append(text)
    # A white letter can stand in for a blank, while a hidden word may lie within another.
    is_blank = len(text) == 1 or " " in text or text == "&nbsp;"
    return " " if is_blank and not look.is_removed and look.font_pixels >= SMALLEST_FONT else ""


def _gap(usual: str, name: str, style: Style, own: Look) -> str:
    if "isolate" in style.bidi and len(own.overrides) == 1:
        usual += EMPTY_ISOLATE
    if style.display == "inline" and name not in ("br", "img", "textarea", "xmp"):
        return ""
    return usual or ("" if style.display in ("", "inline", "contents", UNKNOWN_VALUE) else " ")
