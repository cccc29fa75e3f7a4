"""Characters that show nothing: floods of blanks, and the overrides that turn text round."""

import re
from itertools import groupby

from spamnb.mail import limits

# Control codes, zero-width characters, direction marks, fillers, variation selectors and tags.
_INVISIBLE = (
    r"\x00-\x08\x0e-\x1b\x7f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180e\u200b-\u200f"
    r"\u202a-\u202e\u2060-\u206f\u2800\u3164\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e01ef"
)
_BLANK = rf"[\s{_INVISIBLE}]"
_LONG_RUN = 256
_STEP = 32
_ASCII_BLANKS = bytes([*range(ord(" ") + 1), 0x7F])
_SHOWS_BLANK = bytes(code in _ASCII_BLANKS or code == ord("?") for code in range(256))

LEFT_OVERRIDE, RIGHT_OVERRIDE, END_OF_OVERRIDE = "\u202d", "\u202e", "\u202c"
EMPTY_ISOLATE = "\u2068\u2069"
"""Keeps the overrides on its two sides from turning round as one."""
END_OF_BOX = "\x1c"
"""Ends every override, as the end of a line does."""

_CONTROL = "([\u202a-\u202e\u2066-\u2069])"
_END_OF_ISOLATE = "\u2069"
_ISOLATES = "\u2066\u2067\u2068"
_LEFTWARD_CONTROLS = "\u202b\u202e\u2067"
_PARAGRAPH = "[^\n\x1c\u2029]*+"
_LETTER = "(?s).[\u0300-\u036f]*+"
# Hebrew, Arabic and the other scripts that are written from the right.
_LEFTWARD = "\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
_LEFTWARD_WORDS = rf"[{_LEFTWARD}](?>[^\w{_LEFTWARD}]*+[{_LEFTWARD}])*+"
_RIGHTWARD_WORDS = rf"[^\W\d{_LEFTWARD}](?>[^\w{_LEFTWARD}]*+[^\W{_LEFTWARD}])*+"
_DEEPEST_LEVEL = 6
_MOST_CONTROLS = 100_000

_Run = tuple[int, str]
"""How deep a text lies within controls, and the text. An odd level runs from right to left."""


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
        text = re.sub(rf"[{_INVISIBLE}]++", "", text)
    return " ".join(text.split())


def as_read(text: str, limit: int = 2 * limits.FIELD_BYTES) -> str:
    """The text in the order in which its reader takes it from the screen (Unicode's annex 9).

    Of a text with overrides, at most `limit` characters are read.
    """
    if text.isascii() or (RIGHT_OVERRIDE not in text and LEFT_OVERRIDE not in text):
        return text
    if len(text) > limit:
        text = limits.both_ends(without_floods(text), limit)
    first, *rest = re.split(_CONTROL, text, maxsplit=_MOST_CONTROLS)
    runs = [(0, first)]
    opened: list[tuple[str, int]] = []
    for control, piece in zip(rest[::2], rest[1::2]):
        if control in _ISOLATES:  # what it holds does not turn round together with its neighbours
            runs.append((opened[-1][1] if opened else 0, ""))
        _follow(control, opened)
        if piece:
            within = re.match(_PARAGRAPH, piece)
            end = within.end() if within else 0
            runs.append(_run(piece[:end], *opened[-1]) if opened else (0, piece[:end]))
            if end < len(piece):
                opened.clear()
                runs.append((0, piece[end:]))
    return _in_order(runs, 0)


def _follow(control: str, opened: list[tuple[str, int]]) -> None:
    if control == _END_OF_ISOLATE:
        isolates = [at for at, (opener, _) in enumerate(opened) if opener in _ISOLATES]
        del opened[max(isolates, default=len(opened)) :]
    elif control != END_OF_OVERRIDE:
        del opened[_DEEPEST_LEVEL:]
        level = min(opened[-1][1] if opened else 0, _DEEPEST_LEVEL) + 1
        opened.append((control, level + (level % 2 != (control in _LEFTWARD_CONTROLS))))
    elif opened and opened[-1][0] not in _ISOLATES:
        opened.pop()


def _run(text: str, control: str, level: int) -> _Run:
    if control == LEFT_OVERRIDE:
        return (level, re.sub(_LEFTWARD_WORDS, _backwards, text))
    # Only an override turns letters round.
    return (level if control == RIGHT_OVERRIDE else level + level % 2, text)


def _in_order(runs: list[_Run], level: int) -> str:
    is_leftward = level % 2 == 1
    # One who reads Arabic or Hebrew starts at the right, so those stay as they are stored.
    is_native = is_leftward and re.search(f"[{_LEFTWARD}]", "".join(text for _, text in runs))
    texts = []
    for is_deeper, group in groupby(runs, lambda run: run[0] > level):
        if is_deeper:
            texts.append(_in_order([*group], level + 1))
        elif text := "".join(piece for _, piece in group):
            turned = _RIGHTWARD_WORDS if is_native else "(?s).+"
            texts.append(re.sub(turned, _backwards, text) if is_leftward else text)
    return "".join(reversed(texts) if is_leftward and not is_native else texts)


def _backwards(found: re.Match[str]) -> str:
    """Each accent stays behind its letter."""
    return "".join(reversed(re.findall(_LETTER, found[0])))
