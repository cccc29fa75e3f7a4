"""No flood before a mail's text keeps that text from being read."""

import base64
import gzip
import io

import pytest

from spamnb.mail import limits
from spamnb.mail.canonical import canonical
from spamnb.mail.compression import whole
from spamnb.mail.mime import Mail
from spamnb.mailboxes.reading import Stream

TEXT = b"Buy marigolds today."
PART = b"Content-Transfer-Encoding: base64\n\n" + base64.b64encode(TEXT) + b"\n"
PAGE = b"Content-Type: text/html\n\n"
MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"
LAST_PART = b"--b\n" + PART + b"--b--\n"
ENCODED_MAIL = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: quoted-printable\n\n"


def nested(depth):
    opening = b"Content-Type: multipart/mixed; boundary=%d_\n\n--%d_\n"
    return b"".join(opening % (level, level) for level in range(depth))


def past_the_limit(markup):
    return markup * (limits.HTML_CHARACTERS // len(markup) + 1000)


FLOODS = {
    "nesting": lambda: nested(10_000) + PART,
    "forwards": lambda: b"Content-Type: message/rfc822\n\n" * 10_000 + PART,
    "false boundaries": lambda: MULTIPART + b"--bx\n" * 50_000 + LAST_PART + b"--b\n" * 50_000,
    "empty parts": lambda: MULTIPART + b"--b\n\n" * 100_000 + LAST_PART[:-6] + b"--b\n" * 100_000,
    "tiny parts": lambda: MULTIPART + b"--b\nContent-Type: image/png\n\nx\n" * 50_000 + LAST_PART,
    "headers": lambda: b"X-A: b\n" * 500_000 + PART,
    "one header": lambda: b"To: " + b"x" * 3_000_000 + b"\n" + PART,
    "a part's headers": lambda: MULTIPART + b"--b\n" + b"X-A: b\n" * 100_000 + PART,
    "blanks": lambda: b"\n" + b" " * 600_000 + TEXT,
    "invisible characters": lambda: b"\n" + "\u200b\u2800 ".encode() * 300_000 + TEXT,
    "comments": lambda: PAGE + past_the_limit(b"<!-- x -->") + TEXT,
    "one comment": lambda: PAGE + (b"<!--%b-->" % past_the_limit(b"x ")).join([b"", TEXT, b""]),
    "tags": lambda: PAGE + past_the_limit(b"<b></b>").join([b"", TEXT, b""]),
    "entities": lambda: PAGE + past_the_limit(b"&nbsp;&#8203;") + TEXT,
    "hidden text": lambda: PAGE + b"<p hidden>%b</p>" % past_the_limit(b"turnips ") + TEXT,
}


def read(entity):
    return Mail(canonical(b"From: ann@example.com\n" + entity))


@pytest.mark.parametrize("flood", FLOODS)
def test_a_flood_leaves_the_text_as_it_is(flood):
    assert read(FLOODS[flood]()).text == TEXT.decode()


def test_a_flood_of_blanks_in_the_middle_is_one_blank():
    assert read(b"\nBuy" + b" " * 5000 + b"marigolds today.").text == TEXT.decode()


@pytest.mark.parametrize("levels", [nested(50_000), ENCODED_MAIL * 100], ids=["parts", "encoded"])
def test_what_lies_too_deep_is_read_as_text(levels):
    assert read(levels + b"\n" + TEXT).text.endswith(TEXT.decode())


def test_a_long_text_is_read_at_both_ends():
    text = read(b"\nfirst " + b"word " * 200_000 + b"last").text
    assert (text[:5], text[-4:], len(text)) == ("first", "last", limits.TEXT_CHARACTERS)


def test_the_largest_parts_are_cut_first():
    assert limits.fair_share([10, 500, 30, 900], budget=240) == 100
    assert limits.fair_share([10, 20], budget=240) == 240


def test_a_mail_past_the_size_limit_is_read_and_known_again(monkeypatch):
    monkeypatch.setattr(limits, "MAIL_BYTES", 200_000)
    monkeypatch.setattr(limits, "BODY_BYTES", 180_000)
    raw = b"Subject: x\n\n" + TEXT + b"\nand a good deal more of it" * 1_000_000
    start = whole(Stream(io.BytesIO(gzip.compress(raw, 1))).chunks())
    assert len(start) < 300_000
    assert Mail(canonical(start)).text.startswith(TEXT.decode())
    stored = b"X-Spamnb: spam\r\n" + raw.replace(b"\n", b"\r\n")
    assert canonical(stored).identity() == canonical(start).identity()
