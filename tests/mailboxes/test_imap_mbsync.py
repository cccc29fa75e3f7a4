"""With AltMap, the names of mbsync's files do not show that they are synced."""

import subprocess

import pytest
from dovecot import PASSWORD
from helpers import HAM, SPAM, about, program, write
from imap_helpers import PASSWORD_COMMAND

from spamnb.cli.main import cli

pytest_plugins = ["imap_fixtures"]
SETTINGS = """\
IMAPStore far
Host localhost
Port {user.server.tls_port}
User {user.name}
Pass {password}
AuthMechs LOGIN
SSLType IMAPS
CertificateFile {user.server.certificate}

MaildirStore near
Path {mirror}/
Inbox {mirror}/INBOX
SubFolders Verbatim
AltMap yes

Channel mail
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
"""


@pytest.mark.parametrize("order", [1, -1])
def test_sorting_both_the_mirror_and_the_server_doubles_nothing(user, home, order):
    def sync_and_sort():
        accounts = [str(mirror), user.url][::order]
        for _ in range(3):
            subprocess.run([program("mbsync"), "-qq", "mail"], check=True)
            command = ["sort", *accounts, "--password-command", PASSWORD_COMMAND, "--jobs", "1"]
            assert cli.main(command, standalone_mode=False) == 0
        names = [path.name for path in mirror.glob("*/[cn]*/*")]
        assert len(names) == 62 and not any(",U=" in name for name in names)

    (mirror := home / "Mail").mkdir()
    write(home / ".mbsyncrc", SETTINGS.format(user=user, mirror=mirror, password=PASSWORD))
    for number in range(30):
        user.add("Archive", about("ham", number), ["\\Seen"], days_old=50)
        user.add("Junk", about("spam", number), ["\\Seen"], days_old=50)
    for raw in (HAM, SPAM):
        user.add("INBOX", raw)
    sync_and_sort()
    assert user.mails("INBOX") == [(HAM, [])] and user.mails("Junk").count((SPAM, [])) == 1
    user.move(SPAM, "Junk", "INBOX")
    sync_and_sort()
    assert user.mails("INBOX") == sorted([(HAM, []), (SPAM, [])]) and len(user.mails("Junk")) == 30
