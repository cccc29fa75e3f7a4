"""The text that an HTML part shows, the text that it hides, and its links."""

from collections.abc import Container, Iterator, Mapping
from operator import attrgetter

from spamnb.mail.html.markup import BLOCKS, RAW_TEXT, Tag, split_page, unescape
from spamnb.mail.html.sheet import Sheet
from spamnb.mail.html.style import SMALLEST_FONT, UNKNOWN_VALUE, Look, Style, is_harmless, within
from spamnb.mail.invisible import EMPTY_ISOLATE, END_OF_OVERRIDE
from spamnb.mail.memo import remembered
from spamnb.mail.parts import Content

# For each character of a page, and for each tag. What needs more work is taken as seen.
_MOST_RULE_CHARACTERS, _MOST_STEPS = 5, 20
_sheet_of, _tag_of = remembered(Sheet, most_characters=500_000), remembered(Tag)
_VOID = "area base basefont br col embed hr img input link meta param source track wbr".split()
_NEVER_OPEN = {"", "html", "head", "body", *_VOID, *RAW_TEXT}
# These go on behind the end of a block that they were opened in.
_FORMATTING = frozenset("a b big code em font i nobr s small strike strong tt u".split())
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_CELLS, _SECTIONS = {"td", "th", "caption"}, {"tbody", "thead", "tfoot"}
_FRAMES = {"table", "tr", *_SECTIONS}
_TABLE_PARTS = _CELLS | _FRAMES
_BOXES = BLOCKS | _TABLE_PARTS
# The open elements that a start tag ends, and those beyond which it looks for none.
_ENDED_BY_START: dict[str, tuple[Container[str], Container[str]]] = {
    **dict.fromkeys(BLOCKS, ({"p"}, _BOXES - {"p"})),
    **dict.fromkeys(["li", "dd", "dt"], ({"p", "li", "dd", "dt"}, {"ul", "ol", "dl", *_CELLS})),
    **dict.fromkeys(_CELLS, (_CELLS, _FRAMES)),
    **dict.fromkeys(_SECTIONS, (_TABLE_PARTS - {"table"}, {"table"})),
    "tr": ({"tr", *_CELLS}, {"table", *_SECTIONS}),
    "a": ({"a"}, _TABLE_PARTS),
}
_MOST_REOPENED = 4

# An element's name, its style, its own look, that of its text, and that which the parts of a table
# inherit. They differ, since text in a table but in none of its cells is shown before the table.
Element = tuple[str, Style | None, Look, Look, Look | None]


def _look_of_body(styles: Mapping[Tag, Style | None]) -> Look:
    """html and body hold the whole page, wherever their tags stand."""
    look = Look()
    for name in ("html", "body"):
        first = next(tag for tag in styles if tag.name == name and not tag.is_end)
        look = within(look, styles[first] or Style())
    return look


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
        body = _look_of_body(styles)
        pieces[0] = _as_shown(pieces[0], body, hidden)
        places = _Tree(body, _MOST_STEPS * len(tags)).follow(tags, styles)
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


class _Tree:
    """Follows elements as they open and close, and mends bad nesting much as a browser does."""

    def __init__(self, body: Look, most_work: int) -> None:
        self._open: list[Element] = [("", None, body, body, None)]
        self._work_left = most_work

    def follow(
        self, tags: list[Tag], styles: dict[Tag, Style | None]
    ) -> Iterator[tuple[int, Element, Look]]:
        """Where the page is not plain: a tag's index, its element, and the look behind the tag."""
        opened = self._open
        for index, tag in enumerate(tags):
            name = tag.name
            if tag.is_end:
                element = opened.pop() if opened[-1][0] == name else self._end(name)
            else:
                ended = _ENDED_BY_START.get(name)
                while ended and opened[-1][0] not in ended[1] and self._close(*ended):
                    pass
                element = self._start(name, styles[tag])
            style, look = element[1], opened[-1][3]
            if self._work_left < 0:
                return  # the rest is too tangled to judge, and is taken as plain
            is_laid_out_anew = (style and style.display) or element[2].is_removed or look.overrides
            if is_laid_out_anew or not look.shows_text:
                yield index, element, look

    def _start(self, name: str, style: Style | None) -> Element:
        _, _, _, look, table = self._open[-1]
        if look.overrides and name in _BOXES:
            look = look._replace(overrides="")
        around = table if name in _TABLE_PARTS and name != "table" else look
        if around is None:  # a cell without a table, which a browser ignores
            return name, None, look, look, None
        own = within(around, style, name in BLOCKS) if style else around
        look, table = (look, own) if name in _FRAMES else (own, table)
        element = name, style, own, look, table
        if name not in _NEVER_OPEN:
            self._open.append(element)
        return element

    def _end(self, name: str) -> Element:
        barriers: Container[str] = _BOXES  # as </span> cannot end a <div> that was opened in it
        if name in _BOXES or name in _FORMATTING:
            barriers = {"table"} if name in _TABLE_PARTS else _TABLE_PARTS
        look = self._open[-1][3]
        ended = self._close(_HEADINGS if name in _HEADINGS else {name}, barriers)
        return ended or (name, None, look, look, None)

    def _close(self, names: Container[str], barriers: Container[str]) -> Element | None:
        """End the innermost element of these names, with all that is open within it."""
        for depth in range(len(self._open) - 1, 0, -1):
            self._work_left -= 1
            name = self._open[depth][0]
            if name in names:
                ended, *inner = self._open[depth:]
                del self._open[depth:]
                reopened = [] if name in _TABLE_PARTS else inner[-_MOST_REOPENED:]
                for other, style, _, _, _ in reopened:
                    if other in _FORMATTING or (name in _FORMATTING and other in BLOCKS):
                        self._start(other, style)
                return ended
            if name in barriers:
                break
        return None
