"""A folder that cannot be seen is unknown, and never empty."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import HAM, SPAM, make_maildir, mbox, write

from spamnb.errors import Unlisted
from spamnb.mailboxes.accounts import open_account
from spamnb.mailboxes.named import open_named
from spamnb.mailboxes.sources import list_source

NOBODY = 65534


@pytest.fixture
def root(monkeypatch):
    """No other user may enter a folder of pytest's."""
    with tempfile.TemporaryDirectory() as name:
        os.chmod(name, 0o755)
        monkeypatch.setenv("HOME", name)
        yield Path(name)


@contextmanager
def locked(path, mode=0):
    before, user = path.stat().st_mode, os.geteuid()
    path.chmod(mode)
    os.seteuid(user or NOBODY)  # root may read anything
    try:
        yield
    finally:
        os.seteuid(user)
        path.chmod(before)


def refusals(account, folder):
    """What `token` and `list` each say."""
    with pytest.raises(Unlisted) as by_token:
        account.sync_token(folder)
    with pytest.raises(Unlisted) as by_list:
        [*account.list(folder)]
    assert str(by_token.value) == str(by_list.value)
    return str(by_list.value)


@pytest.mark.parametrize("mode", [0o000, 0o444, 0o111])
@pytest.mark.parametrize("part", ["cur", "new", ".Junk", ".Junk/cur"])
def test_a_locked_part_of_a_maildir(root, part, mode):
    write(make_maildir(root) / "cur/1:2,S", HAM)
    folders = open_account(str(root)).folders()
    with locked(root / part, mode):
        account = open_account(str(root))
        assert account.folders() == folders
        cause = refusals(account, folders["Junk" in part])
        assert [*account.list(folders["Junk" not in part])] or "Junk" not in part
    assert cause.startswith(f"cannot read {root / part}: Permission denied; check")


@pytest.mark.parametrize("path", ["Work", "Work/cur/1:2,S", "Work/1.eml", "Work/.mh_sequences"])
def test_a_locked_folder_of_any_kind_keeps_its_id(root, path):
    write(root / "inbox", mbox(HAM))
    write(root / path, mbox(SPAM))
    with open_account(str(root)) as account:
        folders = account.folders()
    (work,) = [folder for folder in folders if folder.name == "Work"]
    with locked(root / "Work"):
        assert "Permission denied" in refusals(account, work)
        account = open_account(str(root))
        assert account.folders() == folders
        assert "Permission denied" in refusals(account, work)


def test_a_locked_dot_directory_is_a_folder_only_among_maildirs(root):
    write(root / "a.eml", HAM)
    (root / ".Work").mkdir()
    assert len([*list_source(str(root))]) == 1
    with locked(root / ".Work"):
        assert len([*list_source(str(root))]) == 1
    write(root / ".INBOX/cur/1:2,S", HAM)
    with locked(root / ".Work"):
        assert [folder.name for folder in open_account(str(root)).folders()] == ["INBOX", "Work"]


@pytest.mark.parametrize("part", [".Junk", ".Junk/cur", ".Junk/new"])
def test_what_has_vanished_is_named(root, part):
    write(make_maildir(root) / ".Junk/cur/1:2,S", SPAM)
    account = open_account(str(root))
    _, junk = account.folders()
    shutil.rmtree(root / part)
    assert refusals(account, junk).startswith(f"{root / part} is missing; ")


def test_an_inbox_without_cur_is_still_the_inbox_of_its_account(root):
    write(make_maildir(root) / "Work/cur/1:2,S", HAM)
    folders = open_account(str(root)).folders()
    (root / "cur").rmdir()
    account = open_account(str(root))
    assert account.folders() == folders and "cur is missing" in refusals(account, folders[0])


def test_thunderbirds_maildir_needs_no_new(root):
    write(root / "cur/1.eml", HAM)
    (root / "tmp").mkdir()
    assert [message.id for message in list_source(str(root))] == [f"{root}/cur/1.eml"]


def test_a_locked_account_cannot_be_opened(root):
    open_account(str(make_maildir(root / "M")))
    with locked(root / "M"):
        with pytest.raises(Unlisted, match="Permission denied"):
            open_account(str(root / "M"))
        with pytest.raises(Unlisted, match="Permission denied"), open_named(str(root / "M"), []):
            pass


def test_a_source_with_a_locked_subfolder_is_unlisted_though_classify_goes_on(root):
    write(root / "a/1.eml", HAM)
    write(root / "b/1.eml", SPAM)
    assert len([*list_source(str(root))]) == 2
    with locked(root / "a"):
        with open_named(None, [("ham", str(root))]) as ([(account, folder, _)], _):
            assert refusals(account, folder).startswith(f"cannot read {root}/a: ")
        unreadable, other = list_source(str(root))
    assert "Permission denied" in str(unreadable.content) and other.id == f"{root}/b/1.eml"
