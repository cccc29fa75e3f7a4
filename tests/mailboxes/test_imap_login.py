"""TLS, the secret, and one clear line for each way in which a login fails."""

import base64
import logging
import os
import re
import socket
import time
import traceback
from contextlib import closing

import pytest
from dovecot import PASSWORD
from imap_helpers import PASSWORD_COMMAND, Relay, cut_at

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.imap import client
from spamnb.mailboxes.imap.account import ImapAccount
from spamnb.mailboxes.imap.connection import Connection
from spamnb.mailboxes.imap.login import Address, parse_url

pytest_plugins = ["imap_fixtures"]


def folders(url, password_command=PASSWORD_COMMAND, token_command=None):
    with ImapAccount(AccountConfig("test", url, password_command, token_command)) as account:
        return [folder.name for folder in account.folders()]


def error_of(*arguments):
    with pytest.raises(SpamnbError) as caught:
        folders(*arguments)
    assert "\n" not in str(caught.value)
    assert PASSWORD not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


@pytest.fixture
def as_if_remote(monkeypatch):
    monkeypatch.setattr(Address, "is_loopback", lambda _: False)


@pytest.mark.parametrize(
    ("url", "address", "is_loopback"),
    [
        ("imaps://ann@imap.example.com", ("ann", "imap.example.com", 993, True), False),
        (
            "IMAP://ann@example.com@example.com/",
            ("ann@example.com", "example.com", 143, False),
            False,
        ),
        ("imap://ann%40example.com@[::1]:1143", ("ann@example.com", "::1", 1143, False), True),
        ("imap://ann@localhost.example.com", ("ann", "localhost.example.com", 143, False), False),
    ],
)
def test_urls(url, address, is_loopback):
    assert parse_url(url) == address
    assert parse_url(url).is_loopback() == is_loopback


@pytest.mark.parametrize(
    "rest",
    ["localhost", f"ann:{PASSWORD}@localhost", f"ann:{PASSWORD}/#@localhost", "a@localhost/x"],
)
def test_a_bad_url_is_not_repeated(rest):
    assert "URL" in error_of(f"imaps://{rest}")


def test_a_password_and_a_token_log_in_and_reach_no_log(dovecot, caplog):
    caplog.set_level(logging.DEBUG)
    url = dovecot.url("ann@example.com")
    assert folders(url, rf"printf '{PASSWORD}\r\nuser: ann\n'") == ["INBOX"]
    assert folders(url, None, PASSWORD_COMMAND) == ["INBOX"]
    assert "method=XOAUTH2" in dovecot.log()
    assert PASSWORD not in caplog.text


def test_starttls_comes_before_the_login_except_on_loopback(dovecot, request):
    with Relay(dovecot) as relay:
        url = relay.url("ann").replace("127.0.0.1", "localhost")
        assert folders(url) == ["INBOX"] and b"STARTTLS" not in relay.sent
        relay.sent.clear()
        request.getfixturevalue("as_if_remote")
        assert folders(url) == ["INBOX"]
        assert b"STARTTLS" in relay.sent and b"LOGIN" not in relay.sent


def test_no_password_is_sent_to_a_server_without_starttls(dovecot, as_if_remote):
    with Relay(dovecot, to_client=lambda data: data.replace(b" STARTTLS", b"")) as relay:
        assert "imaps://" in error_of(relay.url("ann"))
        assert b"LOGIN" not in relay.sent


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_the_certificate_and_its_name_are_checked(dovecot, scheme, as_if_remote, monkeypatch):
    url = dovecot.url("ann", scheme)
    assert "mismatch" in error_of(url.replace("localhost", "127.0.0.1"))
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "SSL_CERT_FILE" in error_of(url)


def test_a_silent_server_a_closed_port_and_the_wrong_port(dovecot, monkeypatch):
    assert "check the port" in error_of(f"imaps://ann@localhost:{dovecot.port}")
    monkeypatch.setattr(client, "SILENT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        place = f"ann@127.0.0.1:{silent.getsockname()[1]}"
        assert "did not answer" in error_of(f"imaps://{place}")
        assert "did not answer" in error_of(f"imap://{place}")
    assert "cannot connect" in error_of(f"imaps://{place}")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (None, "--password-command"),
        (f"echo {PASSWORD}; echo {PASSWORD} >&2; exit 3", "status 3"),
        (PASSWORD, "not found"),
        ("true", "printed nothing"),
    ],
)
def test_a_failing_command_is_not_repeated(dovecot, command, cause, capfd):
    assert cause in error_of(dovecot.url("ann"), command)
    assert capfd.readouterr() == ("", "")


def test_a_wrong_password_waits_ever_longer_and_a_mended_one_does_not(dovecot, home, monkeypatch):
    now = time.time()
    with Relay(dovecot) as relay:
        for minutes, tries in [(0, 1), (5, 1), (55, 1), (65, 2), (130, 2), (190, 3)]:
            monkeypatch.setattr(time, "time", lambda minutes=minutes: now + 60 * minutes)
            assert "refused the login" in error_of(relay.url("ann"), "echo hunter2")
            assert relay.sent.count(b" LOGIN ") == tries
        notes = [path.read_text() for path in (home / ".local/state/spamnb").iterdir()]
        assert notes and "hunter2" not in "".join(notes)
        assert folders(relay.url("ann")) == ["INBOX"]


def test_a_server_that_falls_silent_after_the_login(dovecot, monkeypatch):
    monkeypatch.setattr(client, "SILENT_SECONDS", 2)
    with Relay(dovecot, to_server=lambda data: b"" if b" LIST " in data else data) as relay:
        assert "did not answer" in error_of(relay.url("ann"))


def test_a_person_at_a_terminal_may_try_a_refused_password_again(dovecot, monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda _: True)
    with Relay(dovecot) as relay:
        for _ in range(2):
            assert "refused the login" in error_of(relay.url("ann"), "echo hunter2")
        assert relay.sent.count(b" LOGIN ") == 2


def test_a_login_that_was_cut_off_is_no_refusal(dovecot):
    with Relay(dovecot, to_server=cut_at(b"LOGIN")) as relay:
        assert "was lost" in error_of(relay.url("ann"))
        assert folders(relay.url("ann")) == ["INBOX"]


@pytest.mark.parametrize("answer", [rb"OK (\[.*\] )?Logged in", b"OK List"])
@pytest.mark.parametrize("refusal", [b"NO", b"BAD", b"nonsense"])
def test_a_server_that_echoes_the_secret_is_not_quoted(dovecot, answer, refusal):
    secret = PASSWORD.encode()
    echo = b" ".join([refusal, secret, secret[:9], base64.b64encode(secret)])

    with Relay(dovecot, to_client=lambda data: re.sub(answer, echo, data)) as relay:
        line = error_of(relay.url("ann"))
    assert PASSWORD[:9] not in line and base64.b64encode(secret).decode() not in line


@pytest.mark.parametrize("scheme", ["imaps", "imap"])
def test_the_capabilities_are_those_after_the_login(dovecot, scheme, as_if_remote):
    config = AccountConfig("test", dovecot.url("ann", scheme), PASSWORD_COMMAND)
    with closing(Connection(config, is_dry_run=lambda: True)) as connection:
        assert connection.offers("MOVE") and not connection.offers("AUTH=PLAIN")


def test_what_comes_behind_the_answer_to_starttls_is_not_believed(dovecot, as_if_remote):
    def with_farewell(data):
        return data + b"* BYE\r\n" if b"Begin TLS" in data else data

    with Relay(dovecot, to_client=with_farewell) as relay:
        assert folders(relay.url("ann").replace("127.0.0.1", "localhost")) == ["INBOX"]
