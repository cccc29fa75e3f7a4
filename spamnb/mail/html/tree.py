"""Follow a page's elements as they open and close, mending bad nesting much as a browser does."""

from collections.abc import Container, Iterator

from spamnb.mail.html.markup import BLOCKS, RAW_TEXT, Tag
from spamnb.mail.html.style import Look, Style, within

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


class Tree:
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
            if (
                (style and style.display)
                or element[2].is_removed
                or look.overrides
                or not look.shows_text
            ):
                yield index, element, look

    def _start(self, name: str, style: Style | None) -> Element:
        _, _, _, look, table = self._open[-1]
        if look.overrides and name in _BOXES:
            look = look._replace(overrides="")
        around = table if name in _TABLE_PARTS and name != "table" else look
        if around is None:  # a cell without a table, which a browser ignores
            return name, None, look, look, None
        own = within(around, style, name in BLOCKS) if style else around
        element = (
            (name, style, own, look, own) if name in _FRAMES else (name, style, own, own, table)
        )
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
                for other, style, _, _, _ in (
                    () if name in _TABLE_PARTS else inner[-_MOST_REOPENED:]
                ):
                    if other in _FORMATTING or (name in _FORMATTING and other in BLOCKS):
                        self._start(other, style)
                return ended
            if name in barriers:
                break
        return None
