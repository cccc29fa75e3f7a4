"""Every mail here holds the word "marigolds", in a form that some mail program misreads."""

import base64
import binascii
import gzip
import io

import pytest
from helpers import ENVELOPE, ROOT, mail, output
from hypothesis import given
from hypothesis import strategies as st

from spamnb.features.extract import Extractor
from spamnb.mail.canonical import canonical
from spamnb.mail.compression import CHUNK
from spamnb.mail.mime import Mail
from spamnb.mailboxes.reading import BOMB_BYTES, MOST_EXPANSION, Stream, read
from spamnb.mailboxes.sources import list_source

MAILS = ROOT / "tests/mails"
TEXT = b"Please water the marigolds."
B64 = base64.b64encode(TEXT)
BASE64 = b"Content-Transfer-Encoding: base64\n"
PART = BASE64 + b"\n" + B64 + b"\n"
QUOTED = b"Content-Transfer-Encoding: quoted-printable\n\n"
HTML = b"Content-Type: text/html\n\n"


def multipart(parameters=b"boundary=b", body=b"--b\n" + PART + b"--b--\n", kind=b"mixed"):
    return b"Content-Type: multipart/%b; %b\n\n%b" % (kind, parameters, body)


KINDS = {
    "no blank line before the body": TEXT,
    "blank in the blank line": b" \n" + TEXT,
    "space before a colon": b"X-Plot : seven\n" + PART,
    "a fold that lost its indent": b"To: a@example.com,\nb@example.com\n" + PART,
    "an envelope among the headers": b">" + ENVELOPE + PART,
    "8-bit header": b"X-Name: \xff\xfe\n" + PART,
    "encoding in capitals, quoted": b'Content-Transfer-Encoding: "BASE64" (x);\n\n' + B64,
    "encoding folded": b"Content-Transfer-Encoding:\n base64\n\n" + B64,
    "unknown encoding": b"Content-Transfer-Encoding: 8-bit\n\n" + TEXT,
    "base64 unpadded": BASE64 + b"\n" + base64.b64encode(TEXT + b"!").rstrip(b"="),
    "base64 a character over": BASE64 + b"\n" + B64 + b"A",
    "base64 in pieces": BASE64 + b"\n" + base64.b64encode(b"hi, ") + b"\n" + B64,
    "base64 with stray characters": BASE64 + b"\n" + B64[:9] + b"!\n " + B64[9:],
    "base64 with a footer": PART + b"_____\nOur list, and how to leave it\n",
    "base64 with a prose footer": PART + b"Sent by our list.\n",
    "base64 with a banner": BASE64 + b"\nCAUTION: mail from outside.\n\n" + B64,
    "base64 with a word behind it": BASE64 + b"\n" + base64.b64encode(b"marigolds") + b"\nThanks",
    "base64 with a link behind it": PART + b"https://lists.example.org/mailman/listinfo/garden",
    "base64 that is plain": BASE64 + b"\n" + TEXT,
    "soft line break": QUOTED + b"mari=\ngolds",
    "padded soft line break": QUOTED + b"mari= \ngolds",
    "bad quoted-printable": QUOTED + b"=ZZ =6darigolds =",
    "uuencode": b"Content-Transfer-Encoding: x-uuencode\n\nbegin 644 a\n" + binascii.b2a_uu(TEXT),
    "unknown charset": b"Content-Type: text/plain; charset=default\n\n" + TEXT,
    "charset that is no text codec": b"Content-Type: text/plain; charset=hex\n\n" + TEXT,
    "charset that browsers refuse": b"Content-Type: text/plain; charset=iso-2022-cn\n\n" + TEXT,
    "UTF-16": b"Content-Type: text/plain; charset=utf-16\n"
    + BASE64
    + b"\n"
    + base64.b64encode(TEXT.decode().encode("utf-16")),
    "no subtype": b"Content-Type: text\n\n" + TEXT,
    "no semicolon": b"Content-Type: text/plain charset=utf-8\n\n" + TEXT,
    "boundary with odd characters": multipart(b'boundary="a=(;) b"', b"--a=(;) b\n" + PART),
    "boundary folded": multipart(b'\n\tBOUNDARY = "b"'),
    "boundary in pieces": multipart(b"boundary*0=x; boundary*1=y", b"--xy\n\n" + TEXT),
    "boundary undeclared": multipart(b""),
    "boundary wrong": multipart(b"boundary=other"),
    "boundary never used": multipart(body=TEXT),
    "boundary never closed": multipart(body=b"--b\n" + PART),
    "boundary closed only": multipart(body=TEXT + b"\n--b--\n"),
    "boundary padded": multipart(body=b"--b \t\n" + PART + b"--b--"),
    "boundary right under the headers": multipart().replace(b"\n\n", b"\n", 1),
    "boundary within a line": multipart(body=b"--b\n\nsee --b\n--bb\n" + TEXT + b"\n--b--"),
    "boundary that begins another": multipart(
        body=b"--b\n" + multipart(b"boundary=bb", b"--bb\n" + PART + b"--bb--\n") + b"--b--\n"
    ),
    "boundary used twice": multipart(
        body=b"--b\n" + multipart(body=b"--b\n\nhi\n--b--\n") + b"--b\n" + PART + b"--b--\n"
    ),
    "text before an attachment's boundary": multipart(
        body=TEXT + b"\n--b\nContent-Type: image/png\n\nx\n--b--\n"
    ),
    "part without headers": multipart(body=b"--b\n" + TEXT + b"\n--b--"),
    "multipart in base64": BASE64 + multipart(body=base64.b64encode(b"--b\n" + PART + b"--b--")),
    "forwarded": b"Content-Type: message/rfc822\n\nSubject: x\n" + PART,
    "forwarded in base64": b"Content-Type: message/rfc822\n"
    + BASE64
    + b"\n"
    + base64.b64encode(b"Subject: x\r\n" + PART),
    "digest": multipart(body=b"--b\n\nSubject: x\n" + PART + b"--b--", kind=b"digest"),
    "flowed mid-word": b"Content-Type: text/plain; format=flowed; delsp=yes\n\nmari \ngolds",
    "HTML comment": HTML + b"mari<!-- x > y -->golds",
    "HTML inline tags": HTML + b"<p>the</p>mari<b></b><span>golds</span><br>now",
    "HTML entities": HTML + b"&#109;ari&#x67;olds&nbsp;now &#" + b"9" * 5000,
    "HTML invisible characters": HTML + b"mari&shy;go&#8203;lds",
    "HTML with > in an attribute": HTML + b'mari<b title="a > b">golds',
    "HTML with a lone <": HTML + b"1 < 2 marigolds",
    "HTML unlabelled": b"\n<html>mari<!-- -->golds",
    "HTML with an unclosed style": HTML + b"<style>p {}<body>marigolds",
    "half a character in UTF-7": b"Content-Type: text/plain; charset=utf-7\n\n+2AA- marigolds",
    "text file of no stated type": b"Content-Type: application/octet-stream; name=a.TXT\n" + PART,
    "calendar with escapes": b'Content-Type: text/calendar\n\nSUMMARY;X="a:b":hi\\nmari\n\tgolds',
    "signed, in pieces of no stated length": b"Content-Type: application/x-pkcs7-mime\n"
    + BASE64
    + b"\n"
    + base64.b64encode(
        bytes.fromhex("3080 06092a864886f70d010702 a080 3080 3080 06092a864886f70d010701 a080 2480")
        + b"\x04\x06\r\nmari\x04\x81\x05golds\0\0"
    ),
    "colour codes": b"\n\x1b[32mmarigolds\x1b[0m",
    "full width": "\nｍａｒｉｇｏｌｄｓ".encode(),
}
SUBJECTS = [
    b"=?utf-8?Q?mari?=\n =?utf-8?B?Z29sZHM?=",
    b"=?utf-8*en?q?the marigolds?=",
    b"Re:=?x-unknown?q?marigolds?=!",
    b"=?utf-8?B?!!!?= marigolds",
    b"=?utf-8?q?unclosed marigolds",
]


def words(raw):
    return Extractor().words(Mail(canonical(raw)))


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_word_is_found(kind, ending):
    assert "marigold" in words((b"From: a@example.com\n" + KINDS[kind]).replace(b"\n", ending))


@pytest.mark.parametrize("subject", SUBJECTS)
def test_the_word_is_found_in_a_subject(subject):
    assert "marigold" in words(b"Subject: " + subject + b"\n\n")


@pytest.mark.parametrize("case", sorted((MAILS / "words").iterdir()), ids=lambda case: case.name)
def test_a_saved_mail_yields_the_word_that_it_shows_and_not_the_one_that_it_hides(case):
    (message,) = list_source(str(case), split_stdin=False)
    found = Extractor().words(Mail(read(message).mail))
    assert found == words(case.read_bytes())
    assert "marigold" in found
    assert not [word for word in found if "turnip" in word]


def test_zstd_is_undone_on_standard_input():
    compressed = (MAILS / "words/dovecot-zstd.eml").read_bytes()
    assert "marigold" in output("preprocess", "-", stdin=compressed).split()


@pytest.mark.parametrize(
    ("label", "codec", "word"),
    [
        ("koi8-r", "koi8-r", "сад"),
        ("ks_c_5601-1987", "cp949", "정원"),
        ("gb2312", "gbk", "園"),
        ("iso-2022-jp", "iso-2022-jp", "庭"),
        ("us-ascii", "utf-8", "café"),
    ],
)
def test_charsets_in_body_and_raw_subject(label, codec, word):
    head = f"Content-Type: text/plain; charset={label}\nSubject: {word}\n\n"
    decoded = Mail(canonical((head + word).encode(codec)))
    assert (decoded.subject, decoded.text) == (word, word)


@pytest.mark.parametrize("charset", ["utf-7", "iso-2022-kr", "hz-gb-2312"])
def test_charsets_that_only_mail_has(charset):
    head = f"Content-Type: text/plain; charset={charset}\n\n".encode()
    assert Mail(canonical(head + "庭".encode(charset))).text == "庭"


def test_a_character_split_across_encoded_words():
    assert words(b"Subject: =?utf-8?q?caf=C3?= =?utf-8?q?=A9?=\n\n") == ["café"]


def test_what_no_reader_sees_gives_no_words():
    image = b"--b\nContent-Type: image/png\n" + PART
    page = b"--b\n" + HTML + b"<style>colour</style><script>code</script><b class=big>shown</b>\n"
    assert words(multipart(body=b"preamble\n" + image + page + b"--b--\n")) == ["shown"]


@pytest.mark.parametrize("text", [b"Note: buy marigolds", b"From Tuesday on, 10:00, 2026"])
def test_prose_that_begins_like_a_mail_is_a_body(text):
    assert canonical(text)[:2] == (b"", text)


FRAGMENTS = [*b"\n".join(KINDS.values()).splitlines(True), *SUBJECTS, b"\nSubject: ", b"\x1b\t\0"]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.binary(max_size=8), max_size=25).map(b"".join))
def test_any_bytes_give_printable_terms(raw):
    features = Extractor().features(Mail(canonical(raw)))
    assert all(term and term.isprintable() for found in features.terms.values() for term in found)


def test_text_behind_a_large_attachment_is_read():
    attachment = (
        b"--b\nContent-Type: application/pdf\n" + BASE64 + b"\n" + (B64 + b"\n") * 1_400_000
    )
    assert "marigold" in words(multipart(body=attachment + b"--b\n" + PART))


def test_an_mbox_that_is_a_decompression_bomb_is_unsure(model, home):
    (home / "bomb").write_bytes(gzip.compress((ENVELOPE + mail()) * 10**5) * 200)
    assert output("classify", "bomb", "--format", "verdict") == "unsure\n"


def test_a_reader_that_asks_far_ahead_gets_little_and_a_short_read_is_filled():
    stream = Stream(io.BytesIO(bytes(3 * CHUNK)))
    taken = len(stream.read(2 * CHUNK))
    assert 0 < taken < BOMB_BYTES / MOST_EXPANSION
    while taken < CHUNK - 1:
        taken += len(stream.read(CHUNK - 1 - taken))
    assert len(stream.read(2)) == 2
