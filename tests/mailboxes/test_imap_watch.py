"""The loop of `sort --watch` at a provider, with a run that only lists the inbox."""

import pytest
from helpers import HAM
from mailbox_suite import listed

from spamnb.errors import SpamnbError
from spamnb.mailboxes.imap import client, connection
from spamnb.sorting import watch

pytest_plugins = ["imap_fixtures"]
pytestmark = pytest.mark.parametrize("provider", ["gmail", "exchange"], indirect=True)


class MailSeen(Exception):
    pass


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    for name in ("FIRST_RETRY_SECONDS", "SHORTEST_SECONDS"):
        monkeypatch.setattr(watch, name, 0.01)
    monkeypatch.setattr(watch, "RUN_SECONDS", 20)


def watch_until_mail_comes(provider):
    """Returns the warnings."""

    def run(account):
        if listed(account, "INBOX"):
            raise MailSeen
        return True

    warnings = []
    with provider.open() as account, pytest.raises(MailSeen):
        watch.watch([account], run, warnings.append, has_worked=lambda _: True)
    return warnings


def deliver_at_idle(provider, form):
    def change(command, answer):
        if command != "IDLE":
            return answer
        provider.add("INBOX", HAM)
        return form.format(answer)

    provider.change_answer = change


@pytest.mark.parametrize("command", ["^LOGIN", "^LIST", "^EXAMINE .INBOX"])
@pytest.mark.parametrize("has_lasted", [False, True])
def test_it_outlives_a_busy_server_from_the_start(provider, command, has_lasted, monkeypatch):
    monkeypatch.setattr(connection, "LASTING_SECONDS", 0 if has_lasted else 3600)
    provider.add("INBOX", HAM)
    provider.refuse(command, provider.profile.busy_login, times=6)
    assert len(watch_until_mail_comes(provider)) == has_lasted


def test_a_wrong_password_ends_it(provider):
    with pytest.raises(SpamnbError, match="refused the login"):
        watch.watch([provider.user.account(provider.url, "echo hunter2")], bool, pytest.fail, bool)


@pytest.mark.parametrize("form", ["* 1 EXISTS\r\n{}", "{}* 1 EXISTS\r\n"])
def test_mail_that_is_reported_as_idle_begins_is_sorted_at_once(provider, form):
    provider.is_mute_in_idle = True
    deliver_at_idle(provider, form)
    assert watch_until_mail_comes(provider) == []
    assert len(provider.asked("^LIST")) == 3  # the watch's own and the two runs': no timed run


def test_a_server_without_idle_is_polled(provider, monkeypatch):
    monkeypatch.setattr(watch, "SERVER_POLL_SECONDS", 0.01)
    provider.refuse("^IDLE", "BAD Unknown command", times=2)
    deliver_at_idle(provider, "{}")
    assert watch_until_mail_comes(provider) == []


def test_idle_that_never_begins_meets_a_deadline(provider, monkeypatch):
    def deliver_after_a_new_login(command, answer):
        if command.startswith("LOGIN") and provider.asked("^IDLE"):
            provider.add("INBOX", HAM)
        return answer

    monkeypatch.setattr(client, "SILENT_SECONDS", 1)
    provider.drip("^IDLE", "* OK still here\r\n")
    provider.change_answer = deliver_after_a_new_login
    (warning,) = watch_until_mail_comes(provider)
    assert "did not answer" in warning
