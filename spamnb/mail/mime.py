"""Read a mail as its reader would see it."""

import re

from spamnb.mail import limits
from spamnb.mail.canonical import Canonical, with_attachments_cut
from spamnb.mail.decoding import header_text, to_text
from spamnb.mail.invisible import END_OF_BOX, as_read, collapsed, without_floods
from spamnb.mail.parts import CALENDAR, ENCLOSED_MAIL, Content, Part, find_parts, part_within

_HTML_STARTS = ("<!doctype html", "<html", "<body")
_COLOUR_CODE = r"\x1b\[[\d;]{0,40}[mK]"  # as in the output that cron mails
# What a mail program prefers to show, from worst to best.
_NOTHING, _OTHER_TEXT, _PLAIN_TEXT, _PAGE = range(4)
# A run of letters in an alphabet, or one letter of a script that is written without blanks.
_WORD = r"[a-z\xdf-\u0dff\u1e00-\u1fff]++|[^\W\d_]"
_SMALL_LETTERS = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256)).lower()
_LINK = r"://\S*+"


class Mail:
    """A mail's header fields, its text, and what else its parts hold."""

    text: str
    """What a reader sees of the body."""
    hidden_text: str
    """What the body says besides, in hidden HTML or in an alternative that is not shown."""

    def __init__(self, source: Canonical) -> None:
        self.fields = [*source.fields]
        self._source = source
        self._parts: list[Part] = []
        self._contents: dict[Part, Content] = {}
        self._charset = b""
        """The first that a part with text names."""
        root = Part(self.fields, 0)
        self._read(root, source.body, limits.ENCODED_BYTES, limits.HTML_CHARACTERS)
        if root.has_parts and not any(map(any, self._contents.values())):
            # With nothing in any part, the sender's words may stand before them.
            preamble = limits.both_ends(source.body[root.start : root.stop], limits.TEXT_CHARACTERS)
            self._read_text(root, preamble, limits.HTML_CHARACTERS)
        self.subject = self.decode(root.subject)
        self.part_types = [part.description for part in self._parts]
        self.file_names = [part.file_name for part in self._parts if part.file_name]
        shown, unshown = self._shown_and_unshown()
        self.links = [link for content in shown for link in content.links]
        self.text = _joined([content.text for content in shown])
        self.hidden_text = _hidden_text(shown, unshown, self.text)
        del self._parts, self._contents  # they hold text past the limits too

    @property
    def size(self) -> int:
        return len(self._source.head) + len(with_attachments_cut(self._source.body))

    def decode(self, value: bytes) -> str:
        """A header value as text. Raw 8-bit bytes are taken to be in the body's charset."""
        return as_read(header_text(value, self._charset))

    def _read(self, root: Part, data: bytes, size: int, html_size: int, depth: int = 0) -> None:
        """The parts share `size` encoded bytes, and `html_size` characters of markup."""
        parts = find_parts(root, data, max(limits.PARTS - len(self._parts), 1))
        if len(data) > html_size:
            sizes = [part.stop - part.start for part in parts if part.is_read]
            size, html_size = limits.fair_share(sizes, size), limits.fair_share(sizes, html_size)
        for part in parts:
            self._parts.append(part)
            if part.has_parts or not part.is_read:
                continue
            content = part.decoded(data, size)
            has_room = depth < limits.ENCODED_DEPTH and len(self._parts) < limits.PARTS
            if has_room and (within := part_within(part, content)):
                # Every level stays in memory, so each may be only half the size of the last.
                self._read(*within, size // 2, html_size, depth + 1)
            else:
                self._read_text(part, content, html_size)

    def _read_text(self, part: Part, content: bytes, html_size: int) -> None:
        charset = part.options.get(b"charset", b"")
        self._charset = self._charset or charset
        self._contents[part] = _content(to_text(content, charset), part, html_size)

    def _shown_and_unshown(self) -> tuple[list[Content], list[Content]]:
        passed_over = _passed_over(self._parts, self._contents) if len(self._parts) > 1 else ()
        shown: list[Content] = []
        unshown: list[Content] = []
        for part in self._parts:
            contents = unshown if part in passed_over else shown
            if part.subject and part.parent and part.parent.read_as in ENCLOSED_MAIL:
                contents.append(Content(as_read(header_text(part.subject)).strip()))
            if part in self._contents:
                contents.append(self._contents[part])
        return shown, unshown


def _content(text: str, part: Part, limit: int) -> Content:
    """What a part shows, be it a page, an invitation or prose. `limit` is its share of markup."""
    if "\x1b" in text:
        text = re.sub(_COLOUR_CODE, "", text, count=limit)
    if part.options.get(b"delsp", b"").lower() == b"yes":  # RFC 3676: such a break may split a word
        text = text.replace(" \r\n", "").replace(" \n", "")
    text = text.strip()
    if "html" in part.read_as or text[:20].lower().startswith(_HTML_STARTS):
        from spamnb.mail.html.page import read_page

        page = read_page(text, limit)
        text = _as_shown(page.text, limit)
        return Content(text, page.hidden_text, page.links, page.is_page or bool(text))
    if part.read_as == CALENDAR:
        from spamnb.mail.invitations import read_calendar

        event = read_calendar(limits.both_ends(text, min(limit, limits.TEXT_CHARACTERS)))
        return event._replace(text=_as_shown(event.text, limit))
    return Content(_as_shown(text, limit))


def _as_shown(text: str, limit: int) -> str:
    return without_floods(as_read(text, limit).replace(END_OF_BOX, " "))


def _passed_over(parts: list[Part], contents: dict[Part, Content]) -> set[Part]:
    """Every part but the last of the best kind in each multipart/alternative, and its parts.

    An invitation is shown wherever it stands.
    """
    best_rank: dict[Part, int] = {}
    best_part: dict[Part, Part] = {}
    for part in reversed(parts):
        rank = max(best_rank.get(part, _NOTHING), _rank(part, contents.get(part)))
        if part.parent and rank > best_rank.get(part.parent, _NOTHING):
            best_rank[part.parent], best_part[part.parent] = rank, part
    unshown = set()
    for part in parts:
        if parent := part.parent:
            is_choice = parent.media_type == "multipart/alternative"
            if parent in unshown or (is_choice and best_part.get(parent, part) is not part):
                unshown.add(part)
    return {part for part in unshown if not (part in contents and contents[part].is_invitation)}


def _rank(part: Part, content: Content | None) -> int:
    if content and content.is_page:
        return _PAGE
    if content and content.text and not content.is_invitation:
        return _PLAIN_TEXT if part.media_type == "text/plain" else _OTHER_TEXT
    return _NOTHING


def _joined(texts: list[str]) -> str:
    return limits.both_ends("\n".join(filter(None, texts)), limits.TEXT_CHARACTERS)


def _hidden_text(shown: list[Content], unshown: list[Content], seen: str) -> str:
    """The unseen texts that say something else: half or more of their words are not seen."""
    unseen = [content.hidden_text for content in shown + unshown if content.hidden_text]
    unseen += [content.text for content in unshown if content.text]
    if not unseen:
        return ""
    seen_words, differing = _words(seen), []
    for whole in unseen:
        text = limits.both_ends(whole, limits.TEXT_CHARACTERS)
        # The plain version of a page spells out the links that the page keeps in its tags.
        words = _words(re.sub(_LINK, "", text))
        if words and len(words - seen_words) >= len(words) / 2:
            differing.append(text)
    return collapsed(_joined(differing))


def _words(text: str) -> set[str]:
    # The pattern is slow, so it sees each piece once, and only those beyond ASCII.
    pieces = set(text.encode(errors="replace").translate(_SMALL_LETTERS).decode().split())
    others = {piece for piece in pieces if not piece.isascii()}
    return (pieces - others).union(re.findall(_WORD, " ".join(others).lower()))
