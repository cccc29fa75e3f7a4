"""What other programs do to a mail makes it neither a new mail nor an easier one to judge."""

import base64
import codecs
import subprocess

import pytest
from helpers import ENVELOPE, ROOT, mail, program

from spamnb.features.extract import Extractor
from spamnb.legacy.keys import identity_v1
from spamnb.mail.canonical import canonical
from spamnb.mail.header import arrival_time, split_fields
from spamnb.mail.mime import Mail

MARKS = ROOT / "tests/mails/marks"
ORIGINAL = (MARKS / "original.eml").read_bytes()
WRAPPED = (MARKS / "report-safe-wrapped.eml").read_bytes()
FIRST_HOP, UNTRAVELLED = ORIGINAL.split(b"\n", 1)
LATER = b"; Wed, 4 Nov 2026 00:00:00 +0000\n"
FROM_OUTSIDE = b"Received: from a.example (a.example [203.0.113.5]) by mx.example.com" + LATER
HAND_OVERS = [
    b"Received: from mx.example.com ([192.0.2.1])\n\tby imap.example.com with LMTP id 1" + LATER,
    b"Received: by mx.example.com (Postfix, from userid 1001) id 1" + LATER,
    b"Received: from localhost (localhost [127.0.0.1]) by mx.example.com with ESMTP" + LATER,
    b"Received: from mx.example.com (localhost [IPv6:::1]) by mx.example.com with ESMTP" + LATER,
    b"Received: from mail by mx.example.com with spam-scanned (Exim 4.96)" + LATER,
    b"Received: from pop.example.com [192.0.2.9] by home with POP3 (fetchmail-6.4)" + LATER,
]


def known_as(raw):
    found = canonical(raw)
    return found.identity(), Extractor().features(Mail(found))


def with_subject(subject):
    return ORIGINAL.replace(b"Seed order", subject)


@pytest.mark.parametrize("path", sorted(MARKS.iterdir()), ids=lambda path: path.name)
def test_a_marked_mail_is_the_original(path):
    assert known_as(path.read_bytes()) == known_as(ORIGINAL)


@pytest.mark.parametrize(
    "change",
    [
        lambda raw: ENVELOPE + b"X-Spamnb: spam; probability=1\n" + raw + b"\n\n",
        lambda raw: raw.replace(b"\n", b"\r\n").replace(b"\nFrom here", b"\n>>From here"),
        lambda raw: raw.replace(b"\n\n", b"\nStatus: RO\nX-Spam-Status: Yes,\n\tscore=9\n\n", 1),
        lambda raw: b"Return-Path: <a@b>\nX-Pm-Spamscore: 9\nNever-Heard-Of: junk\n" + raw,
        lambda raw: raw.replace(b"From: Ann ", b"FROM:\n Ann\n\t"),
        lambda raw: codecs.BOM_UTF8 + raw,
        lambda raw: raw.decode().encode("utf-16"),
    ],
)
def test_storage_and_unknown_headers_change_nothing(change):
    raw = mail("Hello.\n\nFrom here on, water daily.")
    assert known_as(change(raw)) == known_as(raw)


@pytest.mark.parametrize("raw", [UNTRAVELLED, ORIGINAL, FROM_OUTSIDE + ORIGINAL, WRAPPED])
@pytest.mark.parametrize("line", HAND_OVERS)
def test_a_received_line_that_is_added_after_us_changes_nothing(raw, line):
    assert known_as(line + raw) == known_as(raw)


def test_only_the_first_hop_between_hosts_counts():
    assert known_as(FROM_OUTSIDE + ORIGINAL) == known_as(ORIGINAL)
    assert known_as(FROM_OUTSIDE + UNTRAVELLED)[1] != known_as(ORIGINAL)[1]


@pytest.mark.parametrize(
    "subject",
    [
        b"[SPAM] Seed order",
        b"*** SPAM *** Seed order",
        b"*****SPAM(7.2)***** Seed order",
        b"{Spam?} Seed order",
        b"[Possible Spam]Seed order",
        b"[EXTERNAL] [Junk-Mail]\n Seed order",
        b"SPAM: Seed order",
        b"Seed order [SPAM]",
        b"=?UTF-8?Q?***_SPAM_***_Seed_order?=",
    ],
)
def test_a_subject_tag_changes_nothing(subject):
    assert known_as(with_subject(subject)) == known_as(ORIGINAL)


def test_a_tag_on_an_encoded_or_a_missing_subject():
    whole = b"=?utf-8?b?%b?=" % base64.b64encode("[SPAM] café".encode())
    plain = b"=?iso-8859-1?q?caf=E9?="
    assert known_as(with_subject(whole)) == known_as(with_subject(plain))
    assert known_as(with_subject(b"[SPAM] " + plain)) == known_as(with_subject(plain))
    assert known_as(with_subject(b"[SPAM]")) == known_as(ORIGINAL.replace(b"Subject", b"X"))


@pytest.mark.parametrize(
    "subject", ["[SPAM cheap pills] hi", "[spam-talk] hi", "Spam is back", "Re: [SPAM] hi"]
)
def test_a_subject_that_only_speaks_of_spam_is_kept(subject):
    assert Mail(canonical(with_subject(subject.encode()))).subject == subject


@pytest.mark.parametrize("report_safe", [0, 1, 2])
def test_spamassassin_itself_changes_nothing(report_safe):
    settings = ["required_score -50", f"report_safe {report_safe}", "use_bayes 0"]
    settings.append("rewrite_header Subject *****SPAM(_SCORE_)*****")
    command = [program("spamassassin"), "--local", "-x", *(f"--cf={line}" for line in settings)]
    marked = subprocess.run(command, input=ORIGINAL, capture_output=True, check=True).stdout
    assert b"*****SPAM(" in marked
    assert known_as(marked) == known_as(ORIGINAL)


def test_a_wrapper_that_keeps_the_original_route_is_taken_off():
    wrapped = FIRST_HOP + b"\n" + WRAPPED.replace(b"; x-spam-type=original", b"")
    assert known_as(wrapped) == known_as(ORIGINAL)


@pytest.mark.parametrize(
    "forged",
    [
        FROM_OUTSIDE + WRAPPED,
        FROM_OUTSIDE.replace(b"from a.example", b"from localhost") + WRAPPED,
        FROM_OUTSIDE.replace(b"from a.example", b"from [127.0.0.1]") + WRAPPED,
        WRAPPED.replace(b"From: shop", b"From: other", 1),
        WRAPPED.replace(b"text/plain; charset=UTF-8", b"text/html"),
        WRAPPED.replace(b"60FE--", b"60FE\n\nmore\n------------=_6B372991.E08C60FE--"),
    ],
)
def test_a_forged_wrapper_hides_nothing(forged):
    assert "turnips" in Mail(canonical(forged)).text


def test_a_wrapper_from_a_milter_or_another_host_is_taken_off():
    made = subprocess.run(
        [program("spamassassin"), "--local", "--nocreate-prefs", "--cf=required_score -50"],
        input=ORIGINAL,
        capture_output=True,
        check=True,
    ).stdout
    assert b"x-spam-type=original" in made
    assert known_as(FROM_OUTSIDE + made) == known_as(ORIGINAL)
    forged = made.replace(b"\nSpam detection", b"\nBuy turnips! Spam detection")
    assert "turnips" in Mail(canonical(FROM_OUTSIDE + forged)).text


def test_the_notes_and_the_time_are_those_of_the_stored_mail():
    stored = b"Authentication-Results: ours\nStatus: RO\n" + HAND_OVERS[0] + WRAPPED
    found = canonical(b"X-Spamnb: spam\n" + stored.replace(b"\nTo:", b"\nStatus: old\nTo:"))
    names = ["x-spamnb", "status", "authentication-results", "x-spam-flag"]
    assert [found.notes[name] for name in names] == [b"spam", b"RO", b"ours", b"YES"]
    assert arrival_time(split_fields(found.header)) == 1793750400


def test_distinct_mails_have_distinct_identities():
    def with_file(content):
        part = b"--b\nContent-Type: application/zip\n\n%b\n--b--" % content
        return ORIGINAL.replace(b"text/plain", b"multipart/mixed; boundary=b") + part

    changes = [b"marigolds", b"Seed", b"case21", b"shop@", b"bob@", b"Date: Tue", b"192.0"]
    mails = [ORIGINAL, *(ORIGINAL.replace(text, text + b"1") for text in changes)]
    mails += [ORIGINAL + b"x" * 2_000_000 + end for end in (b"a", b"b")]
    mails += [with_file(b"x" * 100_000 + end) for end in (b"a", b"b")]
    assert len({canonical(raw).identity() for raw in mails}) == len(mails)


@pytest.mark.parametrize(
    ("raw", "identity"),
    [
        (ORIGINAL, "4307ec6f36dfac714f26bde6939f9a1e"),
        (
            ENVELOPE + b"Status: RO\r\n" + ORIGINAL.replace(b"\n", b"\r\n"),
            "4307ec6f36dfac714f26bde6939f9a1e",
        ),
        (WRAPPED, "58e0e8ff2988d13b88a1ec69cde6f00d"),
        (b"Buy marigolds.\n>From us.\n", "1be2a0ceb0a606fb1b61f7093acb415a"),
    ],
)
def test_the_identities_that_release_1_0_gave(raw, identity):
    assert identity_v1(raw) == identity
