"""Which part of a multipart/alternative is shown, and whether the others say the same."""

import re

from spamnb.mail.parts import Content, Part

# What a mail program prefers to show, from worst to best.
_NOTHING, _OTHER_TEXT, _PLAIN_TEXT, _PAGE = range(4)
# A run of letters in an alphabet, or one letter of a script that is written without blanks.
_WORD = r"[a-z\xdf-\u0dff\u1e00-\u1fff]++|[^\W\d_]"
_SMALL_LETTERS = bytes(c if c > 127 or chr(c).isalpha() else 32 for c in range(256)).lower()
_LINK = r"://\S*+"


def unshown_parts(parts: list[Part], contents: dict[Part, Content]) -> set[Part]:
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


def differing(unseen: list[str], seen: str) -> list[str]:
    """The unseen texts that say something else: half or more of their words are not seen."""
    seen_words = _words(seen)
    found = []
    for text in unseen:
        # The plain version of a page spells out the links that the page keeps in its tags.
        words = _words(re.sub(_LINK, "", text))
        if words and len(words - seen_words) >= len(words) / 2:
            found.append(text)
    return found


def _words(text: str) -> set[str]:
    # The pattern is slow, so it sees each piece once, and only those beyond ASCII.
    pieces = set(text.encode(errors="replace").translate(_SMALL_LETTERS).decode().split())
    others = {piece for piece in pieces if not piece.isascii()}
    return (pieces - others).union(re.findall(_WORD, " ".join(others).lower()))
