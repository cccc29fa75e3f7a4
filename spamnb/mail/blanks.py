"""Characters that show nothing, and long runs of them."""

import re

# Control codes, zero-width characters, direction marks, fillers, variation selectors and tags.
INVISIBLE = (
    r"\x00-\x08\x0e-\x1b\x7f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180e\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
_BLANK = rf"[\s{INVISIBLE}]"
_LONG_RUN = 256
_STEP = 32
_ASCII_BLANKS = bytes([*range(ord(" ") + 1), 0x7F])
_SHOWS_BLANK = bytes(code in _ASCII_BLANKS or code == ord("?") for code in range(256))


def without_floods(text: str) -> str:
    """The text with each long run of blanks cut to one, so that it uses up no limit."""
    # Searching all of every mail would be slow, and a long run shows in a sample too.
    sample = text[::_STEP].encode("ascii", "replace").translate(_SHOWS_BLANK)
    if b"\1" * (_LONG_RUN // _STEP) in sample:
        # A pattern that begins with a plain set is searched for faster.
        text = re.sub(rf"{_BLANK}{_BLANK}{{{_STEP - 1},}}+", _one_blank, text)
    return text.strip()


def _one_blank(run: re.Match[str]) -> str:
    if "\n" in run[0]:
        return "\n"
    return " " if re.search(r"\s", run[0]) else ""


def collapsed(text: str) -> str:
    """The text on one line, less its invisible characters."""
    if not text.isascii():
        text = re.sub(rf"[{INVISIBLE}]++", "", text)
    return " ".join(text.split())
