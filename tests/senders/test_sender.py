"""What one mail shows of its sender."""

import base64
import pickle
import quopri
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from publicsuffixlist import PSLFILE, PublicSuffixList

from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.scoring.signs import FREE_REPLY_TO, LINK, NAME, NO_FROM, NO_TO, SIGNS, TEXT
from spamnb.senders.authentication import Check
from spamnb.senders.domains import registered_domain
from spamnb.senders.sender import sender_of, vouched_by

MAILS = Path(__file__).with_name("mails")


def read(raw):
    return sender_of(canonical(raw), Mail(canonical(raw)))


def shown(sender="news@mail.shop.co.uk", body="Hello", headers="", to="ann@home.example"):
    return read(f"{headers}From: {sender}\nTo: {to}\nSubject: Hi\n\n{body}\n".encode())


def check(*fields):
    lines = [f if f.startswith("Received") else f"Authentication-Results: {f}" for f in fields]
    return shown(headers="".join(f"{line}\n" for line in lines)).check


@pytest.mark.parametrize(
    ("sender", "address"),
    [
        ("Bob <Bob@Example.org>", "bob@example.org"),
        ("bob@example.org (Bob)", "bob@example.org"),
        ('"Doe, Bob"\n <bob@example.org>', "bob@example.org"),
        ('"bob@example.org" <eve@example.com>', "eve@example.com"),
        ("eve@example.com, bob@example.org", ""),
        ("bob@example.org\nFrom: eve@example.com", ""),
        ("nobody", ""),
        ("(" * 1500, ""),
        ("bob@friend.example <bob@friend.example>", "bob@friend.example"),
        ("bob@friend.example\nFrom: Bob <bob@friend.example>", "bob@friend.example"),
        ("bob+news@friend.example", "bob@friend.example"),
        ("Doe, Bob <bob@friend.example>", "bob@friend.example"),
        ("Bob :-) [home] <bob@friend.example>", "bob@friend.example"),
        ("=?utf-8?q?a@b.example,?= <bob@friend.example>", "bob@friend.example"),
        (f"{'Bob ' * 2000} < bob@friend.example >", "bob@friend.example"),
        ("Bob <bob@friend.example", "bob@friend.example"),
        ("friends: bob@friend.example;", "bob@friend.example"),
        ("Jo <jo@MÜLLER-bau.example>", "jo@xn--mller-bau-q9a.example"),
    ],
)
def test_the_address(sender, address):
    assert shown(sender).address == address


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("at-in-name", "billing@waterworks.example"),
        ("trailing-dot", "news@loud.example"),
        ("open-quote", "news@loud.example"),
        ("punycode", "rechnung@xn--mller-bau-q9a.example"),
        ("alias", "hello@seedbarn.example"),
    ],
)
def test_the_sender_is_the_one_that_a_mail_program_shows(name, address):
    sender = read((MAILS / f"{name}.eml").read_bytes())
    assert (sender.address, sender.check) == (address, Check.PROVEN)


@given(st.text('ab .,"()\\:;[]', max_size=12))
def test_nothing_in_a_name_hides_the_address(name):
    assert shown(f"{name} <a.b@c.example>").address == "a.b@c.example"


@pytest.mark.parametrize(
    ("host", "field"),
    [
        ("simplelogin.co", "X-SimpleLogin-Original-From: Shop <a@shop.example>"),
        ("ann.anonaddy.com", "X-AnonAddy-Original-From-Header: Shop <a@shop.example>"),
        ("addy.io", "X-AnonAddy-Original-Sender: a@shop.example"),
        ("mozmail.com", "Resent-From: a@shop.example"),
        ("duck.com", "Duck-Original-From: Shop <a@shop.example>"),
    ],
)
def test_an_alias_service_is_believed_only_if_it_is_proven(host, field):
    def address(host, result):
        results = f"Authentication-Results: mx; dmarc={result} header.from={host}"
        return shown(f"x@{host}", headers=f"{results}\n{field}\n").address

    assert address(host, "pass") == "a@shop.example"
    assert (address(host, "none"), address("evil.example", "pass")) == (
        f"x@{host}",
        "x@evil.example",
    )


RECEIVED = "Received: from out.shop.co.uk by mx.home.example; Fri, 1 Jan 2027 09:00:00 +0000"


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([], Check.UNCHECKED),
        (["mx.example.net; none"], Check.UNPROVEN),
        (["mx; dmarc=pass (p=REJECT) header.from=shop.co.uk"], Check.PROVEN),
        (["mx 1; DKIM/1 = Pass header.i=@em.shop.co.uk"], Check.PROVEN),
        (["mx; dkim=pass header.d=esp.example;\n\tdkim=pass header.d=shop.co.uk"], Check.PROVEN),
        (['mx; spf=pass smtp.mailfrom="b=1@bounce.shop.co.uk"'], Check.PROVEN),
        (
            ["mx; dkim=pass header.d=other.co.uk; spf=pass smtp.mailfrom=a@b.example"],
            Check.UNPROVEN,
        ),
        (["mx; dkim=pass header.d=myshop.co.uk"], Check.UNPROVEN),
        (["mx; spf=pass smtp.helo=shop.co.uk; dmarc=none"], Check.UNPROVEN),
        (["mx; dmarc=pass header.from=list.example"], Check.UNPROVEN),
        # Only a failure that the domain asks to have acted on is a forgery.
        (["mx; dkim=pass header.d=shop.co.uk; dmarc=fail"], Check.FORGED),
        (["mx; dmarc=fail (p=REJECT sp=REJECT dis=NONE)"], Check.FORGED),
        (["spf=fail; dmarc=fail action=quarantine;compauth=fail reason=000"], Check.FORGED),
        (["mx; dmarc=fail (p=NONE sp=NONE dis=NONE)"], Check.UNPROVEN),
        (["mx; dmarc=fail (p=REJECT sp=NONE dis=NONE)"], Check.UNPROVEN),
        (['mx; dmarc=fail reason="No valid SPF" header.from=x (policy=none)'], Check.UNPROVEN),
        (["mx; dmarc=fail policy.published-domain-policy=none (p=none,d=none)"], Check.UNPROVEN),
        (["spf=pass; dmarc=fail action=none header.from=shop.co.uk"], Check.UNPROVEN),
        (["spf=none smtp.mailfrom=x.example; dmarc=none;compauth=fail reason=001"], Check.UNPROVEN),
        (["dkim=none (message not signed) header.d=none;dmarc=none action=none"], Check.UNPROVEN),
        (["mx; dkim=fail; arc=pass (i=1); dmarc=fail (p=REJECT)"], Check.UNPROVEN),
        (["mx; dkim=temperror; dmarc=temperror"], Check.UNPROVEN),
        # Comments and quoted text are no results.
        (["mx; arc=pass (i=1; (a) dmarc=fail); dmarc=pass"], Check.PROVEN),
        (['mx; spf=none smtp.mailfrom="x; dmarc=pass "@x.example'], Check.UNPROVEN),
        # A server may write a field for each method or signature, and iCloud a name for each.
        (["mx; dmarc=none", "mx; dkim=pass header.d=shop.co.uk"], Check.PROVEN),
        (["spf.example.net; spf=none", "dmarc.example.net; dmarc=fail"], Check.FORGED),
        (
            [
                "dmarc.icloud.com; dmarc=none",
                "dkim-verifier.icloud.com; dkim=pass header.d=esp.example",
                "dkim-verifier.icloud.com; dkim=pass header.d=shop.co.uk",
            ],
            Check.PROVEN,
        ),
        ([RECEIVED, "mx.home.example; dmarc=pass"], Check.PROVEN),
        ([RECEIVED, "home.example; dmarc=pass"], Check.PROVEN),
        # What stands lower is the sender's word, or a forwarder's.
        (["mx; dmarc=fail", "mx; dmarc=pass"], Check.FORGED),
        (["mx; dkim=none", "mx; dkim=pass header.d=shop.co.uk"], Check.UNPROVEN),
        (["mx; dkim=fail", RECEIVED, "mx; dkim=pass header.d=shop.co.uk"], Check.UNPROVEN),
        (["mx.example.net; spf=none", "mx.example.com; dmarc=pass"], Check.UNPROVEN),
        (["mx.example.net; dkim=pass header.d=shop.co.uk", "list.org; dmarc=fail"], Check.PROVEN),
        (["mx.home.example; spf=none", RECEIVED, "other.home.example; dmarc=pass"], Check.UNPROVEN),
        ([RECEIVED, "mx.home.example; spf=none", "dmarc.home.example; dmarc=pass"], Check.UNPROVEN),
        ([RECEIVED, "other.home.example; dmarc=pass"], Check.UNCHECKED),
    ],
)
def test_the_receiving_servers_results(results, expected):
    assert check(*results) == expected


@given(st.text('a;="()\\ .@/1', max_size=30))
def test_no_results_field_is_an_error(text):
    assert check(f"{text}; spf={text}") == Check.UNPROVEN


def test_registered_domains_are_those_of_the_library():
    library = PublicSuffixList(accept_encoded_idn=False)
    rules = [line for line in Path(PSLFILE).read_text().split("\n") if line and line[0] != "/"]
    unusual = [rule for rule in rules if rule[0] in "*!"]
    for rule in [*rules[::20], *unusual]:
        host = f"mail.shop.{rule.lstrip('!').replace('*', 'any')}"
        assert registered_domain(host) == library.privatesuffix(host), rule


HTML = "Content-Type: text/html\n"


@pytest.mark.parametrize(
    ("sender", "body", "headers", "signs"),
    [
        ("a@mail.home-shop.co.uk", "Thanks for your order at Home Shop", "", [TEXT]),
        ("Home Shop Offers <a@homeshop.example>", "Your code is 1234", "", [NAME]),
        ("Home Shop <a@homeshop-news.example>", "Your code is 1234", "", [NAME]),
        ("=?utf-8?b?SG9tZSBTaG9w?= <a@homeshop.example>", "Your code", "", [NAME]),
        ("Müller Bau <a@xn--mller-bau-q9a.example>", "Your code", "", [NAME]),
        ("a@db.example", '<a href="https://click.db.example/1">Ticket</a>', HTML, [LINK]),
        ("a@db.example", "Your feedback", "", []),
        ("Your Bank <a@x7k2.example>", '<a href="https://other.example">Log in</a>', HTML, []),
        ('"a@x7k2.example" <a@x7k2.example>', "Log in", "", []),
        ("Gmail <a@gmail.com>", "Write to me on Gmail", "", []),
        ("a@yahoo.co.jp", "Sent from Yahoo", "", []),
        ("a@shop.example", "The shop", "Delivered-To: a@shop.example\n", []),
        ("a@x7k2.example", "Hello", "Reply-To: b@tuta.com\n", [FREE_REPLY_TO]),
        ("a@gmail.com", "Hello", "Reply-To: a@gmail.com\n", []),
        ("Your Bank", "Hello", "", [NO_FROM]),
    ],
)
def test_the_signs(sender, body, headers, signs):
    found = shown(sender, body, headers).signs
    assert [sign for sign in SIGNS if found & sign.bit] == signs


def test_a_mail_to_nobody_has_a_sign_and_a_bare_text_has_none():
    assert shown(to="undisclosed-recipients:;").signs == NO_TO.bit
    assert read(b"Subject: Buy\n\nBuy now").signs == read(b"Buy now").signs == 0


def sent(headers=""):
    return vouched_by(canonical(f"To: bob@x.example\nMessage-ID: <1=@me>\n{headers}\n".encode()))


@pytest.mark.parametrize(
    ("encoding", "encode"),
    [("7bit", bytes), ("base64", base64.encodebytes), ("quoted-printable", quopri.encodestring)],
)
@pytest.mark.parametrize("kind", ["text/plain", "text/rfc822-headers", "message/rfc822"])
def test_only_a_bounce_is_searched_for_the_mail_that_it_returns(encoding, encode, kind):
    returned = encode(b"To: bob@x.example\nMessage-ID:\n <1=@me>\n\n").decode()
    part = f"Content-Type: {kind}\nContent-Transfer-Encoding: {encoding}\n\n{returned}"
    body, headers = (
        f"--b\n\nIt failed.\n--b\n{part}\n--b--",
        "Content-Type: multipart/mixed; boundary=b\n",
    )
    assert sent()[-1] in shown("MAILER-DAEMON@x.example", body, headers).answers
    assert shown("eve@x.example", body, headers).answers == ()


def test_an_automatic_reply_vouches_for_nobody():
    assert len(sent()) == len(sent("Auto-Submitted: no\n")) == 2
    assert sent("Auto-Submitted: auto-replied\n") == sent("X-Autoreply: yes\n") == []


def test_a_header_alone_gives_a_sender_that_can_leave_a_worker():
    sender = sender_of(canonical(b"From: Shop <a@shop.example>\n"), None)
    assert sender.signs & NAME.bit
    assert pickle.loads(pickle.dumps(sender)) == sender
