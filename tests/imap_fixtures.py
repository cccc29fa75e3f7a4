"""For `pytest_plugins`. The servers are shared, and each test has a user of its own."""

import time

import pytest
from dovecot import PLAIN_SERVER, Dovecot
from imap_helpers import User
from imap_providers import PROFILES, Provider

from spamnb.mailboxes.imap import connection

KINDS = {"full": "", "no-move": f"{PLAIN_SERVER} UIDPLUS", "plain": PLAIN_SERVER, "hosted": ""}


@pytest.fixture(scope="session")
def servers():
    started = {}

    def server(kind):
        if kind not in started:
            uses = {"Pest": "Junk"} if kind == "full" else {}
            settings = "namespace inbox {\nseparator = /\n}\n" if kind == "hosted" else ""
            started[kind] = Dovecot(KINDS[kind], uses, settings=settings).__enter__()
        return started[kind]

    yield server
    for dovecot in started.values():
        dovecot.__exit__()


@pytest.fixture
def dovecot(servers, request, monkeypatch):
    """The full server, unless the test names other kinds as an indirect parameter."""
    server = servers(getattr(request, "param", "full"))
    monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    return server


@pytest.fixture
def user(dovecot):
    user = User(dovecot)
    yield user
    user.client.shutdown()


@pytest.fixture(params=PROFILES)
def provider(servers, request, monkeypatch):
    """An account at each provider, or at those that the test names as an indirect parameter."""
    monkeypatch.setattr(connection, "PAUSES", (0, 0))
    monkeypatch.setenv("SSL_CERT_FILE", str(servers("hosted").certificate))  # quick to load
    with Provider(User(servers("hosted")), PROFILES[request.param]) as provider:
        yield provider
    provider.user.client.shutdown()


@pytest.fixture
def later(monkeypatch):
    """Puts the clock forward."""

    def wait(seconds):
        now = time.time
        monkeypatch.setattr(time, "time", lambda: now() + seconds)

    return wait
