"""The kept listing: it always equals a fresh one, and asks only for what has changed."""

import random
import shutil
import time

import pytest
from helpers import HAM, about
from mailbox_suite import folder, listed

from spamnb.mailboxes.fingerprints import text_hash
from spamnb.mailboxes.imap import listing

pytest_plugins = ["imap_fixtures"]


def inbox(provider):
    with provider.open() as account:
        return listed(account, "INBOX")


def fill(provider, mails):
    client = provider.user.client
    client.multiappend("INBOX", [about("ham", number) for number in range(mails)])
    client.select_folder("INBOX")
    return client


@pytest.fixture
def state(home):
    return home / ".local/state/spamnb"


@pytest.mark.parametrize("listed_mails", [14, 1000])
def test_after_any_changes_it_equals_a_fresh_listing(provider, listed_mails, home, monkeypatch):
    monkeypatch.setattr(listing, "LISTED_MAILS", listed_mails)
    monkeypatch.setattr(listing, "BLOCK_MAILS", 3)
    client, chance = fill(provider, 20), random.Random(listed_mails)
    for step in range(15):
        for _ in range(chance.choice([0, 1, 1, 2, 5])):
            uids = chance.sample(client.search(), 1)
            match chance.choice(["add", "expunge", "flag"]):
                case "add":
                    client.append("INBOX", HAM)
                    client.noop()
                case "expunge":
                    client.delete_messages(uids)
                    client.expunge()
                case "flag":
                    client.set_flags(uids, chance.sample(["\\Seen", "\\Answered", "$Junk"], 1))
        if step % 5 != 4:
            kept = inbox(provider)
            with monkeypatch.context() as patch:
                patch.setenv("HOME", str(home / str(step)))
                assert kept == inbox(provider)
            assert [int(m.id.split("/")[1]) for m in kept] == client.search()[-listed_mails:]


@pytest.mark.parametrize("provider", ["gmail", "exchange"], indirect=True)
def test_a_change_costs_little_of_a_whole_listing(provider, monkeypatch):
    monkeypatch.setattr(listing, "NEWEST_MAILS", 20)
    client = fill(provider, 1000)
    inbox(provider)
    whole, provider.received = provider.received, 0
    client.append("INBOX", HAM)
    client.delete_messages([300])
    client.expunge()
    assert len(inbox(provider)) == 1000 and provider.received < whole / 10


@pytest.mark.parametrize("provider", ["exchange", "yahoo"], indirect=True)
def test_without_condstore_old_flags_are_read_every_few_hours(provider, monkeypatch):
    def look():
        with provider.open() as account:
            return account.sync_token(folder(account, "INBOX")), listed(account, "INBOX")[
                0
            ].flags.seen

    monkeypatch.setattr(listing, "NEWEST_MAILS", 2)
    monkeypatch.setattr(time, "time", lambda: 2e9)
    client = fill(provider, 3)
    look()
    client.add_flags([1], ["\\Seen"])
    token, is_seen = look()
    monkeypatch.setattr(time, "time", lambda: 2e9 + listing.OLD_FLAGS_SECONDS)
    later_token, is_seen_later = look()
    assert not is_seen and is_seen_later and later_token != token


@pytest.mark.parametrize("harm", ["lost", "old", "cut", "changed", "unwritable"])
def test_a_harmed_file_costs_only_traffic(provider, harm, state, home):
    client = fill(provider, 5)
    inbox(provider)
    shutil.copytree(state, home / "old")
    client.delete_messages([2])
    client.expunge()
    client.add_flags([1], ["\\Seen"])
    right = inbox(provider)
    for path in state.iterdir():
        text = path.read_text()
        harmed = {"cut": text[:-9], "changed": text.replace("seen", "junk")}
        path.write_text(harmed.get(harm, text))
    if harm in ("lost", "old", "unwritable"):
        shutil.rmtree(state)
    if harm == "old":
        shutil.copytree(home / "old", state)
    if harm == "unwritable":
        state.write_text("in the way")
    assert inbox(provider) == right


def test_a_mail_that_the_server_withholds_is_listed_later(provider):
    def without_second(_, answer):
        return "".join(line for line in answer.splitlines(True) if not line.startswith("* 2 FETCH"))

    fill(provider, 3)
    provider.change_answer = without_second
    assert len(inbox(provider)) == 2
    provider.change_answer = lambda _, answer: answer
    assert len(inbox(provider)) == 3


def test_stamps_are_those_that_released_models_hold(user):
    user.add("INBOX", HAM)
    validity = user.client.select_folder("INBOX")[b"UIDVALIDITY"]
    with user.account() as account:
        (message,) = listed(account, "INBOX")
    assert message.fingerprint == text_hash(f"{user.url}/INBOX/{validity}/1")
