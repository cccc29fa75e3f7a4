"""The recipes, taken out of the docs and run by the real programs."""

import os
import subprocess
from pathlib import Path

import pytest
from helpers import (
    ENVELOPE,
    HAM,
    SPAM,
    SPAMNB,
    TOPICS,
    about,
    classes,
    code_blocks,
    make_corpus,
    make_maildir,
    program,
    run,
    unstamped,
    write,
)

PAGE = "docs/delivery.md"


@pytest.fixture(autouse=True)
def maildir(home):
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/spamnb").symlink_to(SPAMNB)
    return make_maildir(home / "Maildir")


def delivered(maildir):
    """The one mail, and its folder."""
    (path,) = [*maildir.rglob("new/*"), *maildir.rglob("cur/*")]
    return str(path.parent.parent.relative_to(maildir)), path.read_bytes()


def bare(home, command, stdin=b""):
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "USER": "ann"}
    done = subprocess.run(command, input=stdin, capture_output=True, env=environment, timeout=120)
    assert done.returncode == 0, done.stderr
    return done


def procmail(home, raw, recipe=None):
    # Both agents take HOME from the password file.
    rc = write(home / "rc", f"HOME={home}\n" + (recipe or code_blocks(PAGE, "procmail")[0]))
    bare(home, [program("procmail"), "-m", rc], ENVELOPE + raw)
    return (home / ".procmail.log").read_bytes()


def maildrop(home, raw):
    rc = write(home / "rc", f'HOME="{home}"\n' + code_blocks(PAGE, "maildrop")[0])
    rc.chmod(0o600)
    bare(home, [program("maildrop"), rc], raw)
    return (home / ".spamnb.log").read_bytes()


def shell_script(holding):
    (script,) = [block for block in code_blocks(PAGE, "sh") if holding in block]
    return script


def sieve(home, raw, page=PAGE):
    """Without Dovecot's master process, which test_dovecot.py has."""
    folder = home / "dovecot"
    write(folder / "spamnb", shell_script('case "$1"')).chmod(0o755)
    script = write(folder / "user.sieve", code_blocks(page, "sieve")[0])
    settings = code_blocks(PAGE, "dovecot")[0].replace("/etc/dovecot/spamnb", str(folder))
    config = write(folder / "conf", f"mail_location = maildir:{home}/Maildir\n{settings}")
    command = [program("sieve-test"), "-c", config, "-e", script, write(home / "incoming", raw)]
    if os.geteuid() == 0:  # Dovecot does not run as root, so root becomes a user in a namespace
        command = ["unshare", "--map-user=65534", "--map-group=65534", *command]
    return bare(home, command).stderr


AGENTS = pytest.mark.parametrize("agent", [procmail, maildrop, sieve])


@AGENTS
@pytest.mark.parametrize(
    ("raw", "folder"),
    [
        (SPAM, ".Junk"),
        (b"X-Spamnb: spam; x\n" + HAM, "."),
        (b"Subject: z\n\nX-Spamnb: spam; z\n", "."),
    ],
    ids=["spam", "ham", "unsure"],
)
def test_only_the_verdict_spam_is_moved(home, maildir, model, agent, raw, folder):
    agent(home, raw)
    where, stored = delivered(maildir)
    assert where == folder
    assert unstamped(stored).rstrip() == raw.removeprefix(b"X-Spamnb: spam; x\n").rstrip()


@AGENTS
@pytest.mark.parametrize("cause", [b"no model", b"spamnb"])
def test_when_the_filter_fails_the_mail_arrives_and_the_cause_is_logged(
    home, maildir, agent, cause
):
    if cause == b"spamnb":
        (home / ".local/bin/spamnb").unlink()
    raw = b"X-Spamnb: spam; forged\n" + SPAM
    assert cause in agent(home, raw)
    where, stored = delivered(maildir)
    assert (where, stored.rstrip()) == (".", raw.rstrip())


@pytest.mark.parametrize(("topic", "folder"), [("work", ".work"), ("spam", ".Junk"), ("ham", ".")])
def test_procmail_sorts_into_more_folders(home, maildir, topic, folder):
    run("train", make_corpus(home / "c", topics=TOPICS))
    procmail(home, about(topic, 999), code_blocks(PAGE, "procmail")[1])
    assert delivered(maildir)[0] == folder


def test_the_procmail_recipe_for_the_server(home, maildir, model, serve):
    program("spamc")
    serve(socket=model.with_name("spamd.sock"), by_default=True)
    procmail(home, SPAM, code_blocks("docs/server.md", "procmail")[0])
    where, stored = delivered(maildir)
    assert where == ".Junk" and stored.rstrip().endswith(SPAM.rstrip())


@pytest.mark.parametrize(("raw", "folder"), [(SPAM, ".Junk"), (HAM, ".")])
def test_a_hosts_sieve_script_files_flagged_mail(home, maildir, model, raw, folder):
    marked = run("filter", "--spamassassin-headers", stdin=raw).stdout
    sieve(home, marked, "docs/server.md")
    assert delivered(maildir)[0] == folder


def test_the_cron_line_trains_in_silence(home, maildir):
    write(maildir / "cur/1:2,S", HAM)
    write(maildir / ".Junk/cur/2:2,S", SPAM)
    command = code_blocks(PAGE, "cron")[0].split(maxsplit=5)[5]
    done = bare(home, ["/bin/sh", "-c", command])
    assert "%" not in command and done.stdout + done.stderr == b""
    assert classes() == {"ham": 1, "spam": 1}


def test_notmuch_tags_spam_and_trains_from_the_tags(home, maildir, model):
    def notmuch(*arguments):
        return bare(home, [program("notmuch"), *arguments]).stdout.decode().strip()

    def train():
        done = bare(home, ["/bin/sh", "-c", shell_script("mktemp")])
        assert done.stdout + done.stderr == b""
        return classes()

    settings = f"[database]\npath={maildir}\n[user]\nprimary_email=me@example.com\n"
    write(home / ".notmuch-config", settings)
    notmuch("new")
    bare(home, ["/bin/sh", "-c", shell_script("new.tags")])
    hooks = Path(notmuch("config", "get", "database.hook_dir"))
    write(hooks / "post-new", shell_script("tag:new")).chmod(0o755)
    for number, topic in ((101, "ham"), (102, "spam"), (103, "spam")):
        write(maildir / f"new/{number}", about(topic, number))
    write(maildir / "cur/100:2,S", about("ham", 100))

    notmuch("new")
    assert notmuch("search", "--output=tags", "id:101@example.com").split() == ["inbox", "unread"]
    assert notmuch("count", "tag:spam and not tag:inbox") == "2"
    assert train() == {"ham": 31, "spam": 30}
    notmuch("tag", "-unread", "id:101@example.com or id:102@example.com")
    assert train() == {"ham": 32, "spam": 30}
    notmuch("tag", "-spam", "id:102@example.com")
    assert train() == {"ham": 33, "spam": 30}
