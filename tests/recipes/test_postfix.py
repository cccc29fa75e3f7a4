"""The Postfix recipes of docs/server.md, pasted into a private mail host."""

import re
import shutil

import pytest
from helpers import HAM, ROOT, SPAM, about, classes, code_blocks, make_maildir, program, run, write
from mailhost import mail_host, wait_for

PAGE = "docs/server.md"
SOCKET = "/run/spamnb/spamd.sock"
MAIN_CF = """\
compatibility_level = 3.6
myhostname = mx.example.com
mydestination =
inet_interfaces = loopback-only
inet_protocols = ipv4
default_transport = error
smtpd_peername_lookup = no
alias_maps =
maillog_file = /var/log/postfix.log
recipient_delimiter = +
virtual_mailbox_domains = example.com example.org
virtual_mailbox_base = /home/mail
virtual_mailbox_maps = inline:{ ann@example.com=ann/ bob@example.com=bob/ ann@example.org=other/ }
virtual_alias_maps = inline:{ {bob@example.com = bob@example.com, ann@example.com} }
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
"""


def shell_block(holding):
    (block,) = [block for block in code_blocks(PAGE, "sh") if holding in block]
    return block


def start_server(host, model):
    """As the docs and the systemd unit have it."""
    host.run(re.search("useradd.*", shell_block("useradd"))[0])
    host.run("mkdir -p /run/spamnb /var/lib/spamnb/users")
    shutil.copy(model, host.path("/var/lib/spamnb/site.joblib"))
    host.run("chown -R spamnb: /run/spamnb /var/lib/spamnb")
    command = re.search(r"ExecStart=(.*\\\n.*)", (ROOT / "docs/spamnb.service").read_text())[1]
    host.run(f"runuser -u spamnb -- {command} >/dev/null 2>/var/log/spamnb &")
    wait_for(host.path(SOCKET).exists)


def with_pipe(host):
    master = host.path("/etc/postfix/master.cf")
    others = re.sub(r"(?m)^smtp +inet .*\n", "", master.read_text())
    master.write_text(others + code_blocks(PAGE, "postfix")[0])
    host.run("postfix start")
    host.run(shell_block("recipient_limit"))


def with_milter(host, more_options=""):
    program("spamass-milter")
    options = code_blocks(PAGE, "milter")[0].replace(" -- ", f" {more_options} -- ")
    host.path("/etc/default/spamass-milter").write_text(options)
    host.run("postfix start")
    host.run(shell_block("smtpd_milters"))


def with_rejecting_milter(host):
    with_milter(host, "-r -1")


@pytest.fixture(scope="module")
def running(request, trained_once):
    program("spamc")
    with mail_host() as host:
        start_server(host, trained_once)
        host.path("/etc/postfix/main.cf").write_text(MAIN_CF)
        host.run("install -d -o 65534 /home/mail")
        request.param(host)
        yield host


@pytest.fixture
def host(running):
    running.run("rm -rf /home/mail/* /var/lib/spamnb/users/*")
    return running


def recipes(*set_ups):
    return pytest.mark.parametrize("running", set_ups, indirect=True)


def send(host, raw, *recipients):
    """What each mailbox holds once the queue is empty."""
    raw = raw.replace(b"\n", b"\r\n")
    host.python(
        "import smtplib\n"
        "with smtplib.SMTP('127.0.0.1', local_hostname='out.example.net') as smtp:\n"
        f"    smtp.sendmail('eve@example.net', {recipients}, {raw})"
    )
    # A mail on its way back from the pipe can slip past one look at the queue.
    wait_for(lambda: not host.run("postqueue -j; postqueue -j"))
    return {
        box.name: [path.read_bytes() for path in box.glob("new/*")]
        for box in host.path("/home/mail").iterdir()
    }


@recipes(with_pipe, with_milter)
class TestEachRecipe:
    def test_only_spam_is_flagged_and_the_text_is_kept(self, host):
        forged = b"X-Spam-Flag: YES\n" + HAM + b".\n..\nFrom here\n"
        (good,) = send(host, forged, "ann@example.com")["ann"]
        assert b"X-Spam-Flag" not in good and b"tests=SPAMNB_HAM" in good
        assert good.partition(b"\n\n")[2] == forged.partition(b"\n\n")[2]
        (spam,) = send(host, b"X-Spam-Flag: NO\n" + SPAM, "ann@example.org")["other"]
        assert re.findall(rb"X-Spam-Flag: (.*)", spam) == [b"YES"]
        assert spam.partition(b"\n\n")[2] == SPAM.partition(b"\n\n")[2]

    def test_a_large_spam_is_filtered_too(self, host):
        large = SPAM + b"casino jackpot bonus\n" * 50_000
        assert b"X-Spam-Flag: YES" in send(host, large, "ann@example.com")["ann"][0]

    def test_an_alias_delivers_once(self, host):
        boxes = send(host, HAM, "bob@example.com")
        assert {name: len(mails) for name, mails in boxes.items()} == {"ann": 1, "bob": 1}

    def test_the_users_of_two_domains_are_apart(self, host):
        for number in range(2000, 2012):
            host.run(f"spamc -x -U {SOCKET} -u ann@example.org -L spam", about("work", number))
        send(host, about("work", 1), "ann@example.com")
        boxes = send(host, about("work", 1), "Ann+lists@example.org")
        assert b"X-Spam-Flag" in boxes["other"][0] and b"X-Spam-Flag" not in boxes["ann"][0]

    def test_training_knows_the_verdict_as_our_own(self, host, home, model):
        (spam,) = send(host, SPAM, "ann@example.com")["ann"]
        unread = write(make_maildir(home / "Maildir") / ".Junk/new/1", spam)
        run("train", "Maildir")
        assert classes()["spam"] == 30
        unread.rename(home / "Maildir/.Junk/cur/1:2,S")
        run("train", "Maildir")
        assert classes()["spam"] == 30
        (home / "Maildir/.Junk/cur/1:2,S").rename(home / "Maildir/cur/1:2,S")
        run("train", "Maildir")
        assert classes()["ham"] == 31

    def test_mail_arrives_while_the_server_is_down(self, host):
        host.run(f"mv {SOCKET} {SOCKET}.away")
        try:
            (spam,) = send(host, SPAM, "ann@example.com")["ann"]
        finally:
            host.run(f"mv {SOCKET}.away {SOCKET}")
        assert b"X-Spam" not in spam and spam.endswith(SPAM)


@recipes(with_rejecting_milter)
def test_a_milter_that_rejects_spam_accepts_good_mail(host):
    assert len(send(host, HAM, "ann@example.com")["ann"]) == 1
    with pytest.raises(AssertionError, match="550"):
        send(host, SPAM, "ann@example.com")
