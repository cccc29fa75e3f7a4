"""Find the parts of a MIME body, in one pass and at any depth.

The standard library's parser is recursive, has no limits, and loses the text of the broken
mails in docs/mail.md. This one leaves each part's content where it lies.
"""

import re

from spamnb.mail.parts import ENCLOSED_MAIL, Part, part_at

_DASHED_LINE = rb"--(?<![^\n]--)(.{0,1000}+)"
_EMPTY_PARTS = rb"(.*+\n)(?>\n*+\1)*+"
_LAST_SMALL_PARTS = 10
_ANY_DELIMITER = rb"(?im)^--(\S.{0,200}?)[ \t]*+\ncontent-"
# A search for a boundary that is never used runs to the end of the mail.
_MOST_MISSING_BOUNDARIES = 10


def find_parts(root: Part, data: bytes, most: int, enters_mails: bool = True) -> list[Part]:
    """The root and the parts within it, each before its own parts."""
    if root.is_multipart or root.media_type in ENCLOSED_MAIL:
        return _Scanner(data, most, enters_mails).scan(root)
    root.stop = len(data)
    return [root]


class _Scanner:
    def __init__(self, data: bytes, most: int, enters_mails: bool) -> None:
        self._data = data
        self._most = most
        self._enters_mails = enters_mails
        self._dashed_line = re.compile(_DASHED_LINE)
        self._open: list[tuple[Part, bytes]] = []
        """The multiparts around the current position, outermost first, with their boundaries."""
        self._depths: dict[bytes, list[int]] = {}
        """Where in that list each boundary stands. An inner multipart may reuse one."""
        self._missing_boundaries = 0

    def scan(self, root: Part) -> list[Part]:
        parts = [root]
        while len(parts) < 2 * self._most:
            if not (part := self._part_after(parts[-1], skip_small=len(parts) >= self._most)):
                return parts
            parts.append(part)
        rest = Part([], parts[-1].start, root)
        rest.stop = len(self._data)
        return [*parts, rest]

    def _part_after(self, part: Part, skip_small: bool) -> Part | None:
        """Find where `part` stops, and the part that comes next."""
        data = self._data
        if self._enters_mails and part.media_type in ENCLOSED_MAIL and not part.is_encoded:
            part.has_parts = True
            return part_at(data, part.start, part)
        if part.is_multipart:
            self._enter(part)
        line = self._next_delimiter(part.start)
        part.stop = max(part.start, line.start() - 1) if line else len(data)
        while line:
            start = min(line.end() + 1, len(data))
            if (multipart := self._cross(line[1].rstrip())) is None:
                line = self._next_delimiter(start)
                continue
            if data.startswith((b"\n", b"--"), start):
                start = self._after_empty_parts(line.start())
            if skip_small:
                start = self._after_small_parts(start, delimiter=line[0])
            multipart.has_parts = True
            return part_at(data, start, multipart)
        return None

    def _after_empty_parts(self, delimiter_start: int) -> int:
        run = re.compile(_EMPTY_PARTS).match(self._data, delimiter_start)
        return run.end() if run else len(self._data)

    def _after_small_parts(self, start: int, delimiter: bytes) -> int:
        """In a flood of parts, only those of some size and the last few are worth reading."""
        size = len(self._data) // self._most
        line = b"\n%b\n" % delimiter
        while start + _LAST_SMALL_PARTS * size < len(self._data):
            if (last := self._data.rfind(line, start - 1, start + size)) < 0:
                break
            start = last + len(line)
        return start

    def _next_delimiter(self, start: int) -> re.Match[bytes] | None:
        depths = self._depths
        if depths:
            for line in self._dashed_line.finditer(self._data, start):
                text = line[1].rstrip()
                if text in depths or (text[-2:] == b"--" and text[:-2] in depths):
                    return line
        return None

    def _cross(self, delimiter: bytes) -> Part | None:
        """Leave what the delimiter closes. Returns the multipart in which it begins a part."""
        if delimiter not in self._depths:
            self._leave(self._depths[delimiter[:-2]][-1])
            return None
        depth = self._depths[delimiter][-1]
        self._leave(depth + 1)
        return self._open[depth][0]

    def _enter(self, multipart: Part) -> None:
        if boundary := self._boundary(multipart):
            self._depths.setdefault(boundary, []).append(len(self._open))
            self._open.append((multipart, boundary))

    def _leave(self, depth: int) -> None:
        while len(self._open) > depth:
            _, boundary = self._open.pop()
            self._depths[boundary].pop()
            if not self._depths[boundary]:
                del self._depths[boundary]

    def _boundary(self, multipart: Part) -> bytes:
        """The boundary that it declares or, if that one is never used, the one that is."""
        data, start = self._data, multipart.start
        declared = multipart.options.get(b"boundary", b"").rstrip()
        if self._missing_boundaries >= _MOST_MISSING_BOUNDARIES:
            return declared
        if declared and data.find(b"--" + declared, start) >= 0:
            return declared
        self._missing_boundaries += 1
        used = re.compile(_ANY_DELIMITER).search(data, start, start + 10_000)
        return used[1] if used and used[1] not in self._depths else b""
