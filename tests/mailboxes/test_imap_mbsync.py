"""With AltMap, the names of mbsync's files do not show that they are synced."""

import subprocess

import pytest
from helpers import HAM, SPAM, about, program
from imap_helpers import PASSWORD_COMMAND, mbsync_mirror

from spamnb.cli.main import cli

pytest_plugins = ["imap_fixtures"]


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

    mirror = mbsync_mirror(user, home, "AltMap yes")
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
