"""What servers and filters leave on a mail: Received lines, subject tags, a report around it."""

import binascii
import re

from spamnb.mail import header, limits
from spamnb.mail.decoding import header_text, parameters

_STORAGE_PROTOCOLS = (b"lmtp", b"utf8lmtp", b"pop", b"imap", b"local")
_LOOPBACK = rb"\b127\.\d+\.\d+\.\d+|(?:ipv6:|(?<![\w:]))::(?:1\b|ffff:)"
_ADDRESS = rb"\d\.\d+\.\d+\.\d|:[0-9a-f]*:"

_VERDICTS = (
    b"spam junk bulk uce phish phishing virus suspicious marketing graymail disarmed unchecked "
    b"extern external"
).split()
_VERDICT_SET = frozenset([*_VERDICTS, b"antispam", b"spamassassin", b"spamverdacht"])
_LETTERS = bytes(code if bytes([code]).isalpha() else ord(" ") for code in range(256)).lower()
# A tag holds only these words, numbers and punctuation, so no message fits into one.
_QUALIFIERS = (
    b"possible possibly probable probably potential suspect suspected likely maybe detected "
    b"high medium low score warning caution mail email e message sender verdacht "
    b"anti assassin norton avast avg eset"
).split()
_FILLER = rb"(?:%b|[-\d\s.,:;=/?!%%()*+_])" % b"|".join(_QUALIFIERS)
_WORDS = rb"%b{0,20}?(?:%b)%b{0,30}" % (_FILLER, b"|".join(_VERDICTS), _FILLER)
_TAG = rb"(?:[\[{(<]{1,3}%b[\]})>]{1,3}:?|[*+#=!-]{1,9}+ ?%b(?<=[*+#=!-]))" % (_WORDS, _WORDS)
_LEADING_TAGS = rb"(?i)^(?:(?:%b|(?-i:SPAM)(?:-LOW|-MED|-HIGH)?:) ?){1,5}" % _TAG
_TRAILING_TAG = rb"(?i) %b$" % _TAG

_LONGEST_REPORT = 50_000
# SpamAssassin's report, with single blanks: a warning, a short preview, and a table of rules.
_STOCK_REPORT = (
    rb'Spam detection software, running on the system "\S+", has identified this incoming email '
    rb"as possible spam\. .{,300} for details\. Content preview: .{,400}"
    rb"Content analysis details: \(\S+ points, \S+ required\) pts rule name description [- ]+\d"
)


def _is_between_hosts(received: bytes) -> bool:
    """False for a hand-over within one host, and for a delivery to a mailbox or from one."""
    line = b" ".join(received[:1000].lower().split())
    if not line.startswith(b"from "):
        return False
    sender, _, receiver = line[5:].partition(b" by ")
    if receiver.partition(b" with ")[2].startswith(_STORAGE_PROTOCOLS):
        return False
    if b"localhost" in sender or b"127." in sender or b"::1" in sender:
        # A client may call itself localhost, but the server notes its address too.
        return re.search(_ADDRESS, re.sub(_LOOPBACK, b"", sender)) is not None
    return b"." in sender or b":" in sender  # otherwise a user's name


def origin(received: list[bytes]) -> list[bytes]:
    """The lines up to the first hop between hosts, newest first as in the mail.

    Any line above that one may have been added after a filter saw the mail.
    """
    for index in reversed(range(len(received))):
        if _is_between_hosts(received[index]):
            return received[index:]
    return []


def untagged(subject: bytes) -> bytes:
    """The subject in one spelling, since a filter that tags it may also encode it anew."""
    subject = b" ".join(subject.split())[: limits.FIELD_BYTES]
    if b"=?" not in subject or not subject.isascii() or b"\x1b" in subject:
        return _without_tags(subject)
    plain = _without_tags(b" ".join(header_text(subject).encode(errors="replace").split()))
    if plain.isascii() and b"=?" not in plain:
        return plain
    return b"=?utf-8?b?%b?=" % binascii.b2a_base64(plain, newline=False)


def _without_tags(subject: bytes) -> bytes:
    # The patterns are slow to compile, and few subjects need them.
    if not _VERDICT_SET.isdisjoint(subject.translate(_LETTERS).split()):
        return re.sub(_TRAILING_TAG, b"", re.sub(_LEADING_TAGS, b"", subject))
    return subject


def enclosed_mail(fields: header.Fields, body: bytes) -> bytes | None:
    """The original mail, if this one is a filter's report and that mail, and nothing else."""
    start = body[:_LONGEST_REPORT]
    if b"message/rfc822" not in start and b"x-spam-type=original" not in start:
        return None
    boundary = parameters(header.first(fields, "content-type")).get(b"boundary", b"")
    pieces = (b"\n" + body).split(b"\n--" + boundary, 3)
    if len(pieces) != 4 or not pieces[3].startswith(b"--") or pieces[3][2:].strip():
        return None
    report_type, report = _type_and_content(pieces[1])
    enclosed_type, enclosed = _type_and_content(pieces[2])
    if not report_type.startswith(b"text/plain"):
        return None
    if enclosed.startswith(b"From "):
        enclosed = enclosed.partition(b"\n")[2]
    original = header.split_fields(enclosed[: header.block_end(enclosed, 0)])
    message_id = header.first(original, "message-id")
    has_same_id = bool(message_id) and message_id == header.first(fields, "message-id")
    is_declared = b"x-spam-type=original" in enclosed_type
    if not (is_declared or (has_same_id and enclosed_type.startswith(b"message/rfc822"))):
        return None
    if not header.first(fields, "from").startswith(header.first(original, "from")):
        return None
    # A sender could forge a wrapper, and put the message where we expect the report.
    if _was_wrapped_on_arrival(fields, original):
        return enclosed
    # A milter's wrapper, or another host's, has travelled too. No spammer opens with its text.
    return enclosed if re.match(_STOCK_REPORT, b" ".join(report[:3000].split())) else None


def _type_and_content(part: bytes) -> tuple[bytes, bytes]:
    block, _, content = part.partition(b"\n\n")
    return header.first(header.split_fields(block), "content-type").lower(), content


def _was_wrapped_on_arrival(wrapper: header.Fields, original: header.Fields) -> bool:
    """A forged wrapper has to travel, and so gets a Received line that the mail in it lacks."""
    hops = [value for name, value in wrapper if name == "received"]
    if not hops and not header.first(wrapper, "x-spam-flag"):
        return False
    original_hops = {b"".join(value.split()) for name, value in original if name == "received"}
    travelled = {b"".join(hop.split()) for hop in hops if _is_between_hosts(hop)}
    return travelled <= original_hops
