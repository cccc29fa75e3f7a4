"""The Dovecot recipe of docs/delivery.md, pasted into a stock Dovecot in a private mail host."""

import json
import shutil

import pytest
from helpers import HAM, SPAM, about, code_blocks, program
from mailhost import mail_host, wait_for

PAGE = "docs/delivery.md"
MODEL = "/home/ann/.local/share/spamnb/model.joblib"
CALLED_SPAM = b"X-Spamnb: spam; probability=0.9990; threshold=0.9500\n"
SETTINGS = {
    "2.3": "mail_location = maildir:~/Maildir\n",
    "2.4": "mail_driver = maildir\nmail_path = ~/Maildir\nmail_inbox_path = ~/Maildir\n",
}


def paste_recipe(host):
    version = host.run("dovecot --version")[:3]
    recipe = dict(zip(SETTINGS, code_blocks(PAGE, "dovecot")))[version]
    (wrapper,) = [block for block in code_blocks(PAGE, "sh") if 'case "$1"' in block]
    (steps,) = [block for block in code_blocks(PAGE, "sh") if "sievec" in block]
    users_script, moved_script = code_blocks(PAGE, "sieve")
    host.run("cat > /etc/dovecot/conf.d/99-spamnb.conf", recipe.encode())
    host.run("mkdir /etc/dovecot/spamnb; cat > /etc/dovecot/spamnb/spamnb", wrapper.encode())
    host.run("cat > /etc/dovecot/spamnb/moved.sieve", moved_script.encode())
    host.run("runuser -u ann -- tee /home/ann/.dovecot.sieve", users_script.encode())
    ours = f"{SETTINGS[version]}listen = 127.0.0.1\nlog_path = /var/log/dovecot.log\n"
    host.run("cat > /etc/dovecot/conf.d/98-test.conf", ours.encode())
    host.run("echo 'ssl = no' > /etc/dovecot/conf.d/10-ssl.conf")  # there may be no certificate
    host.run("dovecot >/run/said 2>&1 || { cat /run/said >&2; exit 1; }")
    wait_for(host.path("/run/dovecot/master.pid").exists)
    host.run(steps)


@pytest.fixture(scope="module")
def running():
    program("sievec")
    with mail_host() as host:
        host.run("useradd --create-home ann; echo ann:secret | chpasswd")
        host.run("runuser -u ann -- mkdir -p /home/ann/.local/bin /home/ann/.local/share/spamnb")
        host.run("ln -s /usr/local/bin/spamnb /home/ann/.local/bin/")
        paste_recipe(host)
        yield host


@pytest.fixture
def host(running, trained_once):
    shutil.copy(trained_once, running.path(MODEL))
    running.run(f"chown ann: {MODEL}; rm -rf /home/ann/Maildir; : > /var/log/dovecot.log")
    running.run("doveadm mailbox create -u ann Junk Archive Papierkorb")
    yield running
    assert "Error" not in running.path("/var/log/dovecot.log").read_text()


def put(host, folder, *mails):
    """Stores mail as no IMAP client would, so that nothing is learned from it."""
    maildir = "/home/ann/Maildir" + ("" if folder == "INBOX" else f"/.{folder}")
    for number, raw in enumerate(mails):
        host.path(f"{maildir}/new/{number}").write_bytes(raw)
    host.run(f"chown -R ann: {maildir}")


def imap(host, *calls):
    login = "imap = imapclient.IMAPClient('127.0.0.1', ssl=False); imap.login('ann', 'secret')"
    host.python("\n".join(["import imapclient", login, *(f"imap.{call}" for call in calls)]))


def learned(host):
    classes = json.loads(host.run(f"spamnb inspect --format json --model {MODEL}"))["classes"]
    return {label: mails - 30 for label, mails in classes.items() if mails != 30}


def transfer(host, how, source, target, raw):
    if how == "append":
        imap(host, f"append({target!r}, {raw})")
    else:
        put(host, source, raw)
        imap(host, f"select_folder({source!r})", f"{how}('1', {target!r})")


@pytest.mark.parametrize(("raw", "folder"), [(SPAM, ".Junk"), (CALLED_SPAM + HAM, ".")])
def test_delivery_files_spam_and_learns_nothing(host, raw, folder):
    host.run("/usr/lib/dovecot/dovecot-lda -d ann", raw)
    (stored,) = host.path(f"/home/ann/Maildir/{folder}/new").iterdir()
    assert b"X-Spamnb: " in stored.read_bytes() and learned(host) == {}


@pytest.mark.parametrize("how", ["copy", "move", "append"])
@pytest.mark.parametrize(
    ("source", "target", "raw", "lesson"),
    [
        ("INBOX", "Junk", SPAM, {"spam": 1}),
        ("INBOX", "Junk", CALLED_SPAM + SPAM, {}),
        ("Junk", "Archive", CALLED_SPAM + HAM, {"ham": 1}),
        ("Junk", "Papierkorb", CALLED_SPAM + SPAM, {}),
        ("INBOX", "Archive", HAM, {}),
    ],
    ids=["junked", "our own verdict", "rescued", "trashed", "filed"],
)
def test_what_a_move_teaches(host, how, source, target, raw, lesson):
    transfer(host, how, source, target, raw)
    assert learned(host) == lesson


def test_a_rescue_can_be_taken_back(host):
    transfer(host, "move", "Junk", "INBOX", CALLED_SPAM + SPAM)
    assert learned(host) == {"ham": 1}
    imap(host, "select_folder('INBOX')", "move('1:*', 'Junk')")
    assert learned(host) == {}


def test_a_move_by_sort_teaches_nothing_and_nor_does_its_undoing(host):
    sort = "runuser -u ann -- spamnb sort imap://ann@127.0.0.1 --password-command 'echo secret'"
    count = "doveadm mailbox status -u ann -t messages Junk"
    put(host, "INBOX", SPAM)
    host.run(sort)
    assert (host.run(count), learned(host)) == ("messages=1\n", {})
    host.run(f"{sort} --undo")
    assert (host.run(count), learned(host)) == ("messages=0\n", {})


def test_200_mails_moved_at_once_are_all_learned_within_the_vsz_limit(host):
    assert host.run("doveconf -h default_vsz_limit") == "256 M\n"
    put(host, "INBOX", *(about("spam", number) for number in range(100, 300)))
    imap(host, "select_folder('INBOX')", "move('1:*', 'Junk')")
    assert learned(host) == {"spam": 200}
