"""A mail's parts, and the content of those that hold text."""

from typing import NamedTuple

from spamnb.mail import limits
from spamnb.mail.decoding import header_text, to_text, undo_transfer
from spamnb.mail.invisible import as_read
from spamnb.mail.parts import (
    CALENDAR_FILES,
    ENCLOSED_MAIL,
    SIGNED,
    Content,
    Part,
    find_parts,
    part_at,
)
from spamnb.mail.text import read_content


class _Budget(NamedTuple):
    encoded_bytes: int = limits.ENCODED_BYTES
    html_characters: int = limits.HTML_CHARACTERS
    depth: int = limits.ENCODED_DEPTH


class Body:
    def __init__(self, root: Part, data: bytes) -> None:
        self.parts: list[Part] = []
        self.contents: dict[Part, Content] = {}
        self.charset = b""
        """The first that a part with text names."""
        self._read(root, data, _Budget())
        if root.has_parts and not any(map(any, self.contents.values())):
            # With nothing in any part, the sender's words may stand before them.
            preamble = limits.both_ends(data[root.start : root.stop], limits.TEXT_CHARACTERS)
            self._read_text(root, preamble, limits.HTML_CHARACTERS)

    def shown_and_unshown(self) -> tuple[list[Content], list[Content]]:
        if len(self.parts) == 1:
            return [*self.contents.values()], []
        from spamnb.mail.alternatives import unshown_parts

        hidden_parts = unshown_parts(self.parts, self.contents)
        shown: list[Content] = []
        unshown: list[Content] = []
        for part in self.parts:
            contents = unshown if part in hidden_parts else shown
            if part.subject and part.parent and part.parent.read_as in ENCLOSED_MAIL:
                contents.append(Content(as_read(header_text(part.subject)).strip()))
            if part in self.contents:
                contents.append(self.contents[part])
        return shown, unshown

    def _read(self, root: Part, data: bytes, budget: _Budget) -> None:
        parts = find_parts(root, data, max(limits.PARTS - len(self.parts), 1))
        if len(data) > budget.html_characters:
            sizes = [part.stop - part.start for part in parts if part.is_read]
            budget = budget._replace(
                encoded_bytes=limits.fair_share(sizes, budget.encoded_bytes),
                html_characters=limits.fair_share(sizes, budget.html_characters),
            )
        for part in parts:
            self.parts.append(part)
            if part.is_read and not part.has_parts:
                self._read_leaf(part, _decoded(part, data, budget.encoded_bytes), budget)

    def _read_leaf(self, part: Part, content: bytes, budget: _Budget) -> None:
        has_room = budget.depth > 0 and len(self.parts) < limits.PARTS
        if has_room and (within := part_within(part, content)):
            # Every level stays in memory, so each may be only half the size of the one around it.
            inner = _Budget(budget.encoded_bytes // 2, budget.html_characters, budget.depth - 1)
            self._read(*within, inner)
        else:
            self._read_text(part, content, budget.html_characters)

    def _read_text(self, part: Part, content: bytes, html_characters: int) -> None:
        charset = part.options.get(b"charset", b"")
        self.charset = self.charset or charset
        self.contents[part] = read_content(to_text(content, charset), part, html_characters)


def _decoded(part: Part, data: bytes, size: int) -> bytes:
    if part.media_type in CALENDAR_FILES:  # IMAP may not have fetched the rest
        part.stop = min(part.stop, part.start + limits.ATTACHMENT_BYTES)
    if part.stop - part.start <= size:
        return undo_transfer(data[part.start : part.stop], part.encoding)
    start = data[part.start : part.start + size // 2]
    end = data[part.stop - size // 2 : part.stop]
    if b"base64" in part.encoding:
        end = end.partition(b"\n")[2]
    return undo_transfer(start, part.encoding) + undo_transfer(end, part.encoding)


def part_within(part: Part, content: bytes) -> tuple[Part, bytes] | None:
    """The part that shows only once this one is decoded, if there is one, and its bytes."""
    media_type = part.read_as
    if media_type in SIGNED:
        from spamnb.mail.formats import signed_content

        content = signed_content(content)
    elif part.is_multipart and part.is_encoded:  # forbidden, but sent
        boundary = part.options.get(b"boundary", b"")
        content = b'Content-Type: %b; boundary="%b"\n\n%b' % (
            media_type.encode(),
            boundary,
            content,
        )
    elif media_type not in ENCLOSED_MAIL:
        return None
    content = content.replace(b"\r", b"")
    return part_at(content, 0, part), content
