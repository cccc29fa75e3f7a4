"""Undo transfer encodings, encoded words and charsets, as leniently as mail readers do."""

import binascii
import re
from itertools import groupby

from spamnb.mail import limits

_BASE64_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_NOT_BASE64 = bytes(range(256)).translate(None, _BASE64_ALPHABET)
_ESCAPE = 0x1B
_MOST_PIECES = 50_000
_MOST_CHARSET_CHANGES = 30
_PARAMETER = re.compile(rb"""[;\s]([\w-]++)(\*\d*+\*?)?\s*+=\s*+(?:"([^"]*+)"?|([^;\s]*+))""")
# These patterns are compiled when a mail first needs them.
_PROSE_MARK = rb"[ .:@<>_\x80-\xff-]"
# Senders leave a question mark in the text unencoded, and servers cut a long field short.
_ENCODED_WORD = rb"=\?([^?\s]*+)\?([bqBQ])\?((?:[^?]++|\?(?!=))*+)(?:\?=|\Z)"
# The charsets of mail that the web's Encoding Standard, and so w3lib, leaves out.
_MAIL_CHARSETS = {
    "utf-7": "utf-7",
    "unicode-1-1-utf-7": "utf-7",
    "csunicode11utf7": "utf-7",
    "iso-2022-kr": "iso-2022-kr",
    "csiso2022kr": "iso-2022-kr",
    "hz-gb-2312": "hz",
}
# Mailers write us-ascii over anything, and for the others w3lib blanks out the whole text.
_NO_LABEL = {"us-ascii", "ascii", "iso-2022-cn", "iso-2022-cn-ext", "replacement"}


def to_text(data: bytes, charset: bytes = b"") -> str:
    label = charset.strip(b"'").decode("latin-1").lower()
    if label in _MAIL_CHARSETS:
        # UTF-7 can spell half a surrogate pair, which nothing downstream could encode.
        return data.decode(_MAIL_CHARSETS[label], "replace").encode(errors="replace").decode()
    if _is_plain_ascii(data):
        return data.decode()
    from w3lib.encoding import html_to_unicode  # most mail does without its import

    return html_to_unicode(None if label in _NO_LABEL else f"text/plain; charset={label}", data)[1]


def _is_plain_ascii(data: bytes) -> bool:
    """ISO-2022 and UTF-16 may use no eighth bit either, but they hold escapes or zeros."""
    return data.isascii() and _ESCAPE not in data and 0 not in data


def undo_transfer(data: bytes, encoding: bytes) -> bytes:
    if b"base64" in encoding:
        return _base64_body(data)
    if b"quoted" in encoding:
        if b" \n" in data or b"\t\n" in data:
            data = re.sub(rb"=[ \t]++\n", b"=\n", data, count=_MOST_PIECES)
        return binascii.a2b_qp(data)
    if b"uue" in encoding:
        return _uuencoded_body(limits.both_ends(data, limits.TEXT_CHARACTERS))
    return data


def _base64_body(data: bytes) -> bytes:
    """Decode the base64, and keep as text what a list or a gateway put around it."""
    if data.count(b"\n") > min(_MOST_PIECES, 100 + len(data) // 30):  # too many lines to judge
        return _base64(data)
    pieces: list[bytes] = []
    for is_encoded, lines in groupby(filter(None, map(bytes.strip, data.split(b"\n"))), _is_base64):
        run = b"\n".join(lines)
        pieces.append(_base64(run) if is_encoded and (len(run) > 15 or not pieces) else run)
    return b"\n".join(pieces)


def _is_base64(line: bytes) -> bool:
    """A stray character does not make a line prose, and a lone word is no base64."""
    if strays := len(line.translate(None, _BASE64_ALPHABET)):
        return len(line) > 25 * strays or not re.search(_PROSE_MARK, line)
    return not (len(line) % 4 and line.isalpha() and line[1:].islower())


def _base64(data: bytes) -> bytes:
    """Padding may be missing, or stand in the middle where pieces were encoded apart."""
    runs = data.translate(None, _NOT_BASE64).split(b"=", _MOST_PIECES)
    runs[-1] = runs[-1].replace(b"=", b"")
    return b"".join(
        binascii.a2b_base64((run[:-1] if len(run) % 4 == 1 else run) + b"==") for run in runs
    )


def _uuencoded_body(data: bytes) -> bytes:
    decoded = []
    for line in data.split(b"\n"):
        try:
            decoded.append(binascii.a2b_uu(line) if line[:1] and line[0] <= ord("M") else b"")
        except binascii.Error:
            decoded.append(line + b"\n")
    return b"".join(decoded)


def header_text(value: bytes, charset: bytes = b"") -> str:
    """A field's value as text. `charset` is for raw 8-bit bytes outside encoded words."""
    if b"=?" not in value and _is_plain_ascii(value):
        return value.decode()
    value = value[: 2 * limits.FIELD_BYTES]
    # Neighbours are joined before decoding, since senders split characters across them.
    pieces: list[tuple[bytes, bytes]] = []
    at = 0
    for word in re.finditer(_ENCODED_WORD, value):
        gap, at = value[at : word.start()], word.end()
        label = word[1].partition(b"*")[0].lower()
        data = _base64(word[3]) if word[2] in b"bB" else binascii.a2b_qp(word[3], header=True)
        if len(pieces) > _MOST_CHARSET_CHANGES:
            data = pieces.pop()[0] + gap.strip() + data
        elif gap.strip():
            pieces.append((gap, charset))
        elif pieces and pieces[-1][1] == label and b"2022" not in label:
            data = pieces.pop()[0] + data
        pieces.append((data, label))
    pieces.append((value[at:], charset))
    return "".join(to_text(data, label) for data, label in pieces)


def parameters(value: bytes) -> dict[bytes, bytes]:
    """The parameters of a Content-Type or Content-Disposition, with RFC 2231's pieces joined."""
    found: dict[bytes, bytes] = {}
    for name, section, quoted, bare in _PARAMETER.findall(value):
        piece = quoted.replace(b"\n", b"") or bare
        if section.endswith(b"*"):
            from urllib.parse import unquote_to_bytes  # few mails need this import

            piece = unquote_to_bytes(piece.split(b"'", 2)[-1])
        if section.strip(b"*0"):
            found[name.lower()] = found.get(name.lower(), b"") + piece
        else:
            found.setdefault(name.lower(), piece)
    return found
