"""A mail that is forwarded as an attachment is the mail that it was."""

import base64
import binascii

import pytest
from helpers import ENVELOPE, ROOT, mail

from spamnb.mail.attached import attached_mails
from spamnb.mail.canonical import canonical

MARKS = ROOT / "tests/mails/marks"
ORIGINAL = (MARKS / "original.eml").read_bytes()
WRAPPED = (MARKS / "report-safe-wrapped.eml").read_bytes()
RFC822 = b"Content-Type: message/rfc822\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"
FILE = b"Content-Type: application/octet-stream; name=%b\n" + BASE64
WAYS = {
    "as it is": lambda raw: RFC822 + b"\n" + raw,
    "with an envelope": lambda raw: RFC822 + b"\n" + ENVELOPE + raw,
    "base64": lambda raw: RFC822 + BASE64 + base64.encodebytes(raw.replace(b"\n", b"\r\n")),
    "quoted-printable": lambda raw: (
        RFC822 + b"Content-Transfer-Encoding: quoted-printable\n\n" + binascii.b2a_qp(raw)
    ),
    "file": lambda raw: FILE % b"Spam.EML" + base64.encodebytes(raw),
}


def forward(*parts, boundary=b"f"):
    head = b"From: bob@example.com\nContent-Type: multipart/mixed; boundary=%b\n" % boundary
    delimiter = b"\n--" + boundary
    return head + b"".join(delimiter + b"\n" + p for p in [b"\nSpam!", *parts]) + delimiter + b"--"


def identities(mails):
    return [canonical(raw).identity() for raw in mails]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
@pytest.mark.parametrize("way", WAYS)
def test_each_attached_mail_keeps_its_identity_and_its_own_attachments(way, ending):
    nested = forward(RFC822 + b"\n" + mail(), boundary=b"ff")
    mails = [ORIGINAL, nested, WRAPPED, mail("Café\n>From here\n-- \nAnn")]
    raw = forward(*map(WAYS[way], mails)).replace(b"\n", ending)
    assert identities(attached_mails(raw)) == identities(mails)


def test_a_mail_may_be_the_whole_body():
    raw = b"From: bob@example.com\n" + RFC822 + b"\n" + ORIGINAL
    assert identities(attached_mails(raw)) == identities([ORIGINAL])


def test_a_signed_forward():
    content = forward(RFC822 + b"\n" + ORIGINAL)
    signed = bytes.fromhex("3080 06092a864886f70d010702 a080 3080 06092a864886f70d010701 a080 0482")
    signed += len(content).to_bytes(2) + content
    raw = b"Content-Type: application/pkcs7-mime\n" + BASE64 + base64.encodebytes(signed)
    assert identities(attached_mails(raw)) == identities([ORIGINAL])


def test_a_report_around_the_forward_is_taken_off():
    inner = forward(RFC822 + b"\n" + mail()).replace(b"bob@example.com", b"shop")
    start = WRAPPED.index(b"\n\n", WRAPPED.index(b"x-spam-type=original")) + 2
    wrapped = WRAPPED[:start] + inner + WRAPPED[WRAPPED.rindex(b"\n------------=") :]
    assert identities(attached_mails(wrapped)) == identities([mail()])


def test_the_mail_in_a_report_is_attached_to_it():
    assert identities(attached_mails(WRAPPED)) == identities([ORIGINAL])


@pytest.mark.parametrize(
    "raw",
    [b"", ORIGINAL, forward(RFC822 + b"\n"), forward(FILE % b"a.mht" + base64.b64encode(ORIGINAL))],
)
def test_no_mail_is_attached(raw):
    assert attached_mails(raw) == []
