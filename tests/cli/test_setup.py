"""`setup`, and every command without arguments after it."""

import json
import os
import pty
import subprocess
import tomllib

import pytest
from dovecot import PASSWORD
from helpers import SPAM, SPAMNB, about, failure, mbox, output, run, write
from imap_helpers import PASSWORD_COMMAND
from maildirs import Maildir

pytest_plugins = ["imap_fixtures"]
CONFIG = ".config/spamnb/config.toml"


@pytest.fixture
def ann(home):
    account = Maildir(home / "My 100% mail").with_past()
    account.add(SPAM)
    return account


def accounts(home):
    return tomllib.loads((home / CONFIG).read_text())["accounts"]


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_as_cron(said, home):
    *_, command = said.strip().splitlines()[-1].split(" ", 5)
    assert "%" not in command.replace("\\%", "")
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin"}
    command = command.replace("\\%", "%")
    done = subprocess.run(command, shell=True, cwd="/", env=environment, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def typing(password, *arguments):
    """Returns the exit status, and all that the terminal showed."""
    process, terminal = pty.fork()
    if not process:
        os.execv(SPAMNB, [SPAMNB, *arguments])
    shown = b""
    try:
        while chunk := os.read(terminal, 4096):
            shown += chunk
            if b"Password for" in shown and shown.endswith((b": ", b":")) and password:
                os.write(terminal, f"{password}\n".encode())
                password = ""
    except OSError:  # the program has ended
        os.close(terminal)
    return os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]), shown.decode()


def fill(user, junk="Junk"):
    for number in range(25):
        user.add("INBOX", about("ham", number), ["\\Seen"], days_old=40)
        user.add(junk, about("spam", number), ["\\Seen"], days_old=40)
    user.add("INBOX", SPAM)


def test_a_maildir_is_shown_and_left_alone_until_the_cron_line_runs(ann, home):
    before = files(ann.root)
    said = output("setup", "My 100% mail")
    assert said.startswith(f"The account is in {home / CONFIG}, as home.\n\nfolder")
    assert "Junk     junk" in said and "Would move 1 to Junk." in said
    assert files(ann.root) == before and accounts(home) == {"home": {"path": str(ann)}}
    run_as_cron(said, home)
    assert SPAM in ann.mails(".Junk")


def test_after_it_no_command_needs_arguments(ann):
    run("setup", ann)
    assert output("status").endswith("Nothing needs you.\n")
    assert "lies in INBOX" in output("why", "example")
    assert "Perhaps spam" in output("review")
    assert output("classify", "--format", "verdict", stdin=SPAM) == "spam\n"
    assert "weighted" in output("evaluate")
    run("train")
    run("sort")
    assert SPAM in ann.mails(".Junk")


def test_a_second_run_changes_no_setting_and_a_second_account_gets_a_name(ann, home):
    written = '# mine\nthreshold = 0.99\n\n[accounts.old]\npath = "~/My 100% mail" # here\n'
    write(home / CONFIG, written)
    run("setup", ann, "--name", "new")
    assert (home / CONFIG).read_text() == written
    for name in ("b", "c", "c"):
        run("setup", Maildir(home / name))
    assert [*accounts(home)] == ["old", "home", "home2"]
    assert "another account is named old" in failure("setup", Maildir(home / "d"), "--name", "old")


def test_a_model_that_cron_would_not_find_is_named_in_its_line(ann, home):
    said = run("setup", ann, env=os.environ | {"SPAMNB_MODEL": "50% mine"}).stdout.decode()
    run_as_cron(said, home)
    assert json.loads(output("status", "--format", "json", "--model", "50% mine"))["record"][
        "moved"
    ]


def test_what_cannot_be_sorted_is_not_added(home):
    write(home / "mail/inbox", mbox(SPAM))
    assert "sort works on a Maildir or over IMAP" in failure("setup", "mail")
    assert "no such account" in failure("setup", "nowhere")
    assert not (home / ".config").exists()


def test_a_typed_password_is_kept_private_and_serves_cron(user, home):
    fill(user, "Pest")
    status, shown = typing(PASSWORD, "setup", user.server.url(user.name), "--name", "work")
    assert status == 0 and "Would move 1 to Pest." in shown and PASSWORD not in shown
    (holder,) = [path for path, held in files(home).items() if PASSWORD.encode() in held]
    assert holder.name == "work.password" and holder.stat().st_mode & 0o777 == 0o600
    assert (SPAM, []) in user.mails("INBOX")
    run_as_cron(shown, home)
    assert (SPAM, []) in user.mails("Pest") and "lies in Pest" in output("why", "example")
    assert "Password for" not in typing("", "setup", "work")[1]

    holder.write_text("outdated\n")
    assert typing(PASSWORD, "setup", "work")[0] == 0 and holder.read_text() == f"{PASSWORD}\n"


def test_a_wrong_password_writes_nothing(user, home):
    status, shown = typing("wrong", "setup", user.server.url(user.name))
    assert status == 1 and "refused the login" in shown and "app password" in shown
    assert "give --password-command" in failure("setup", user.server.url(user.name))
    assert not files(home)


def test_a_wrong_port_or_certificate_names_its_cure_and_writes_nothing(user, home, monkeypatch):
    login = "--password-command", PASSWORD_COMMAND
    assert "check the host name, the port" in failure("setup", "imaps://ann@127.0.0.1:1", *login)
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "set SSL_CERT_FILE" in failure("setup", user.server.url(user.name), *login)
    assert not files(home)


def test_at_each_provider(provider, home):
    fill(provider.user, provider.name("Junk"))
    said = output("setup", provider.url, "--password-command", PASSWORD_COMMAND)
    assert f"Would move 1 to {provider.name('Junk')}." in said
    assert not provider.asked("(?i) (move|copy|store|create|expunge) ")
    run_as_cron(said, home)
    assert (SPAM, []) in provider.user.mails(provider.name("Junk"))
    assert json.loads(output("status", "--format", "json"))["ok"]
