"""What one mail shows of its sender."""

import pickle
from email.utils import getaddresses

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb.mail.canonical import canonical
from spamnb.mail.mime import Mail
from spamnb.senders.authentication import Proof
from spamnb.senders.sender import addresses, message_ids, sender_of


def shown(sender="news@mail.shop.co.uk", body="Hello", headers=""):
    parsed = canonical(f"{headers}From: {sender}\nSubject: Hi\n\n{body}\n".encode())
    return sender_of(parsed, Mail(parsed))


def proof(*results):
    return shown(headers="".join(f"Authentication-Results: {r}\n" for r in results)).proof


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
    ],
)
def test_the_address(sender, address):
    assert shown(sender).written == address
    assert bool(shown(sender).address) == bool(address)


@given(st.text('ab .,"<>()@\\:;', max_size=8), st.sampled_from(["<a.b@c.d>", "a@c.d", ""]))
def test_the_quick_way_to_an_address_agrees_with_the_librarys(name, rest):
    text = " ".join((name + rest).split())
    if expected := [address for _, address in getaddresses([text]) if "@" in address]:
        assert addresses(text.encode()) == expected


@pytest.mark.parametrize(
    ("results", "expected"),
    [
        ([], Proof.UNCHECKED),
        (["mx.example.net; none"], Proof.UNCHECKED),
        (["mx; dmarc=pass (p=REJECT) header.from=shop.co.uk"], Proof.PASSED),
        (["mx 1; DKIM/1 = Pass header.i=@em.shop.co.uk"], Proof.PASSED),
        (["mx; dkim=pass header.d=esp.example;\n\tdkim=pass header.d=shop.co.uk"], Proof.PASSED),
        (['mx; spf=pass smtp.mailfrom="b=1@bounce.shop.co.uk"'], Proof.PASSED),
        (
            ["mx; dkim=pass header.d=other.co.uk; spf=pass smtp.mailfrom=a@b.example"],
            Proof.UNPROVEN,
        ),
        (["mx; spf=pass smtp.helo=shop.co.uk; dmarc=none"], Proof.UNPROVEN),
        (["mx; dmarc=pass header.from=list.example"], Proof.UNPROVEN),
        (["mx; dkim=pass header.d=shop.co.uk; dmarc=fail"], Proof.FORGED),
        (["spf=none smtp.mailfrom=x.example; dmarc=none;compauth=fail reason=001"], Proof.FORGED),
        # Comments and quoted text are no results.
        (["mx; arc=pass (i=1; (a) dmarc=fail); dmarc=pass"], Proof.PASSED),
        (['mx; spf=none smtp.mailfrom="x; dmarc=pass "@x.example'], Proof.UNPROVEN),
        # A server may write a field for each method, and under several of its names.
        (["mx; dmarc=none", "mx; dkim=pass header.d=shop.co.uk"], Proof.PASSED),
        (["spf.example.net; spf=none", "dmarc.example.net; dmarc=fail"], Proof.FORGED),
        # What stands lower is the sender's word, or a forwarder's.
        (["mx; dmarc=fail", "mx; dmarc=pass"], Proof.FORGED),
        (["mx; dkim=none", "mx; dkim=pass header.d=shop.co.uk"], Proof.UNPROVEN),
        (["mx.example.net; spf=none", "mx.example.com; dmarc=pass"], Proof.UNPROVEN),
        (["mx.example.net; dkim=pass header.d=shop.co.uk", "list.org; dmarc=fail"], Proof.PASSED),
    ],
)
def test_the_receiving_servers_results(results, expected):
    assert proof(*results) == expected


@given(st.text('a;="()\\ .@/1', max_size=30))
def test_no_results_field_is_an_error(text):
    assert proof(f"{text}; spf={text}") in (Proof.UNCHECKED, Proof.UNPROVEN)


HTML = "Content-Type: text/html\n"


@pytest.mark.parametrize(
    ("sender", "body", "headers", "is_open"),
    [
        ("a@mail.home-shop.co.uk", "Thanks for your order at Home Shop", "", True),
        ("Home Shop <a@homeshop.example>", "Your code is 1234", "", True),
        ("=?utf-8?b?SG9tZSBTaG9w?= <a@homeshop.example>", "Your code", "", True),
        ("a@db.example", '<a href="https://click.db.example/1">Ticket</a>', HTML, True),
        ("a@db.example", "Your feedback", "", False),
        ("Your Bank <a@x7k2.example>", '<a href="https://other.example">Log in</a>', HTML, False),
        ('"a@x7k2.example" <a@x7k2.example>', "Log in", "", False),
        ("a@gmail.com", "Write to me on Gmail", "", False),
        ("a@shop.example", "The shop", "Authentication-Results: mx; spf=none\n", False),
        ("a@shop.example", "The shop", "Authentication-Results: mx; dmarc=pass\n", True),
        ("a@shop.example", "The shop", "Delivered-To: a@shop.example\n", False),
    ],
)
def test_who_writes_openly(sender, body, headers, is_open):
    assert shown(sender, body, headers).writes_openly == is_open


def test_only_a_bounce_is_searched_for_the_mail_that_it_returns():
    body = "It could not be delivered.\n\nMessage-ID:\n <1@me.example>"
    assert shown("MAILER-DAEMON@x.example", body).answers == (*message_ids(b"<1@me.example>"),)
    assert shown("eve@x.example", body).answers == ()


def test_a_header_alone_gives_a_sender_that_can_leave_a_worker():
    sender = sender_of(canonical(b"From: Shop <a@shop.example>\n"), None)
    assert sender.writes_openly
    assert pickle.loads(pickle.dumps(sender)) == sender
