import pytest
from maildirs import Maildir, sort


@pytest.fixture
def ann(home):
    """A Maildir with a past, which has been sorted once."""
    account = Maildir(home / "Maildir").with_past()
    sort(account)
    return account
