"""Undo transfer encodings, encoded words and charsets, as leniently as mail readers do."""

import binascii
import re
from itertools import groupby

from w3lib.encoding import html_to_unicode

_BASE64_ALPHABET = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="
_PROSE_MARK = re.compile(rb"[ .:@<>_\x80-\xff-]")
_BASE64_RUN = re.compile(rb"[A-Za-z0-9+/]++")
_NOT_BASE64 = re.compile(rb"[^A-Za-z0-9+/=]++")
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]++\n")
_ENCODED_WORD = re.compile(rb"=\?([^?\s]*+)\?([bq])\?([^?]*+)\?=", re.I)
_PARAMETER = re.compile(
    rb"""[;\s]([\w-]++)(\*\d*+\*?)?\s*+=\s*+(?:"([^"]*+)"?|([^;\s]*+))""",
)
_PERCENT_ESCAPE = re.compile(rb"%([0-9a-fA-F]{2})")
# Mailers write us-ascii over anything, and for the others w3lib blanks out the whole text.
_NO_LABEL = {"us-ascii", "ascii", "iso-2022-kr", "iso-2022-cn", "iso-2022-cn-ext", "hz-gb-2312"}


def to_text(data: bytes, charset: bytes = b"") -> str:
    label = charset.strip(b"'").decode("latin-1").lower()
    return html_to_unicode(None if label in _NO_LABEL else f"text/plain; charset={label}", data)[1]


def undo_transfer(data: bytes, encoding: bytes) -> bytes:
    encoding = encoding.lower()
    if b"base64" in encoding:
        return _base64_body(data)
    if b"quoted" in encoding:
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=\n", data))
    if b"uue" in encoding:
        return _uuencoded_body(data)
    return data


def _base64_body(data: bytes) -> bytes:
    """Decode the base64, and keep as text what a list or a gateway put around it."""
    pieces: list[bytes] = []
    for is_encoded, lines in groupby(filter(None, map(bytes.strip, data.split(b"\n"))), _is_base64):
        run = b"\n".join(lines)
        pieces.append(_base64(run) if is_encoded and (len(run) > 15 or not pieces) else run)
    return b"\n".join(pieces)


def _is_base64(line: bytes) -> bool:
    """A stray character does not make a line prose, and a lone word is no base64."""
    if strays := len(line.translate(None, _BASE64_ALPHABET)):
        return len(line) > 25 * strays or not _PROSE_MARK.search(line)
    return not (len(line) % 4 and line.isalpha() and line[1:].islower())


def _base64(data: bytes) -> bytes:
    """Padding may be missing, or stand in the middle where pieces were encoded apart."""
    runs = _BASE64_RUN.findall(_NOT_BASE64.sub(b"", data))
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
    if b"=?" not in value and value.isascii() and b"\x1b" not in value:
        return value.decode()
    # Neighbours are joined before decoding, since senders split characters across them.
    pieces: list[tuple[bytes, bytes]] = []
    at = 0
    for word in _ENCODED_WORD.finditer(value):
        gap, at = value[at : word.start()], word.end()
        label = word[1].partition(b"*")[0].lower()
        data = _base64(word[3]) if word[2] in b"bB" else binascii.a2b_qp(word[3], header=True)
        if gap.strip():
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
            piece = _PERCENT_ESCAPE.sub(lambda m: binascii.a2b_hex(m[1]), piece.split(b"'", 2)[-1])
        if section.strip(b"*0"):
            found[name.lower()] = found.get(name.lower(), b"") + piece
        else:
            found.setdefault(name.lower(), piece)
    return found
