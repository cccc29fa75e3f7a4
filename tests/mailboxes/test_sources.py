import bz2
import gzip
import lzma
import os
import tracemalloc
from collections import Counter
from hashlib import md5

import pytest
from helpers import (
    ENVELOPE,
    HAM,
    SPAM,
    about,
    classes,
    failure,
    mail,
    make_maildir,
    mbox,
    run,
    write,
)
from hypothesis import given
from hypothesis import strategies as st

import spamnb
from spamnb.mail import limits
from spamnb.mail.canonical import canonical
from spamnb.mailboxes import reading
from spamnb.mailboxes.local.mbox import split_mbox
from spamnb.mailboxes.message import Gone
from spamnb.mailboxes.named import open_named
from spamnb.mailboxes.sources import list_source

FIRST, SECOND = mail("Hello.\n\nFrom Tuesday 10:00, all of 2026.\nBring: tea"), SPAM
BOX = mbox(FIRST, SECOND)


def read(path):
    return [reading.read(message).mail[:2] for message in list_source(str(path))]


def expected(*mails):
    return [canonical(raw)[:2] for raw in mails]


@pytest.mark.parametrize(
    "content",
    [
        BOX,
        BOX.replace(b">From", b"From"),
        BOX.replace(b"\n", b"\r\n"),
        BOX.replace(b"\n", b"\r"),
        BOX.replace(b"\n\n" + ENVELOPE, b"\n" + ENVELOPE),
        b"\xef\xbb\xbf\n" + BOX,
        BOX.decode().encode("utf-16"),
        BOX.replace(ENVELOPE, b"From 123@xxx Fri Sep 16 22:26:51 +0000 2016\n"),
        BOX.replace(ENVELOPE, b"From - Fri Sep 16 22:26:51 2016\n"),
        BOX.replace(ENVELOPE, b"From \r\n"),
        mbox(mail(headers="X-IMAP: 1 2\n"), FIRST, b"X-Mozilla-Status: 0009\n" + HAM, SECOND),
        gzip.compress(BOX),
        bz2.compress(BOX),
        lzma.compress(BOX),
    ],
    ids=range(14),
)
def test_mbox_dialects(home, content):
    assert read(write(home / "box", content)) == expected(FIRST, SECOND)


def test_content_length_protects_an_unescaped_envelope_and_a_wrong_one_is_ignored(home):
    body = "A patch:\n\n" + (ENVELOPE + HAM).decode()
    right = mail(body, headers=f"Content-Length: {len(body) + 1}\n")
    wrong = mail(headers="Content-Length: 100\n")
    content = b"".join(ENVELOPE + raw + b"\n" for raw in (right, wrong, SECOND, right))
    assert read(write(home / "box", content)) == expected(right, wrong, SECOND, right)


@given(st.integers(1, 900))
def test_chunk_borders_do_not_matter(size):
    content = BOX * 3
    chunks = (content[at : at + size] for at in range(0, len(content), size))
    assert [raw for _, raw in split_mbox(chunks)] == [mbox(FIRST), mbox(SECOND)] * 3


def test_an_mbox_is_streamed_and_a_huge_mail_in_it_is_cut(monkeypatch):
    monkeypatch.setattr(limits, "MAIL_BYTES", 200_000)
    filler = [b"x" * 50_000] * 400
    chunks = iter([mbox(FIRST), *filler, b"\n", *[mbox(mail("y" * 50_000))] * 400])
    tracemalloc.start()
    spans = [(offset, len(raw)) for offset, raw in split_mbox(chunks)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    second, size = len(mbox(FIRST)) + 20_000_001, len(mbox(mail("y" * 50_000)))
    assert spans == [(0, 200_000)] + [(second + number * size, size) for number in range(400)]
    assert peak < 2_000_000


def labelled(corpus=None, **sources):
    """The classes of the mail that a command would be given, each mail read."""
    with open_named(corpus, [*sources.items()]) as (folders, _):
        return Counter(
            given
            for account, folder, given in folders
            for m in account.list(folder)
            if reading.read(m)
        )


def test_a_maildir_as_a_source_is_one_folder_less_its_trashed_mail(home):
    names = "cur/1:2,S new/2 tmp/3 cur/4:2,ST .Work/cur/7:2,S dovecot-uidlist cur/.9".split()
    for number, name in enumerate(names):
        write(home / "Maildir" / name, gzip.compress(about("ham", number)))
    assert labelled(ham="Maildir", Work="Maildir/.Work") == {"ham": 2, "work": 1}
    assert labelled(ham="Maildir/cur") == {"ham": 1}
    assert [message.flags.seen for message in list_source("Maildir/new")] == [False]


def test_mboxes_named_by_year_are_no_mh_folder(home):
    write(home / "archive/2024", BOX)
    write(home / "mh/12", BOX)
    assert labelled(ham="archive", work="mh") == {"ham": 2, "work": 1}


@pytest.mark.parametrize("suffix", ["", ".txt"])
def test_the_public_corpus_is_known_by_its_file_names_however_it_came(home, suffix):
    public = write(home / f"easy_ham/00001.{md5(HAM).hexdigest()}{suffix}", ENVELOPE + HAM)
    write(home / f"easy_ham/00002.mine{suffix}", SPAM)
    assert [message.public for message in list_source("easy_ham")] == [True, False]
    assert [message.public for message in list_source(str(public))] == [True]


def test_a_plain_folder_s_token_changes_with_any_file_below_it(home):
    def token():
        with open_named(None, [("ham", "box")]) as ([(account, folder, _)], _):
            return account.sync_token(folder)

    write(home / "box/2025/a.eml", HAM)
    (home / "box/loop").symlink_to(home / "box")
    before = token()
    assert token() == before
    write(home / "box/2025/a.eml", SPAM)
    assert token() != before


def test_the_corpus_as_apache_ships_it_has_two_classes(home):
    for number, name in enumerate(["easy_ham", "easy_ham_2", "hard_ham", "spam", "spam_2"]):
        write(home / "c" / name / "00001.abc", ENVELOPE + about("ham", number))
        write(home / "c" / name / "cmds", "mv 1 2")
    assert run("train", "c").stderr == b""
    assert classes() == {"ham": 3, "spam": 2}
    assert "corpus/ham/" in failure("train", "c/spam")


def test_takeout_labels_decide(home):
    labels = ["Inbox,Opened", "Archived", "Spam,Unread", "=?UTF-8?B?0KHQv9Cw0Lw=?=", "Trash"]
    mails = (
        f"X-Gmail-Labels: {text}\n".encode() + about("ham", n) for n, text in enumerate(labels)
    )
    box = write(home / "All mail.mbox", mbox(*mails))
    assert spamnb.train(sources=[("ham", box)]).classes == {"ham": 2}
    assert spamnb.train(sources=[("ham", box), ("spam", box)]).classes == {"ham": 2, "spam": 2}


def test_mh_takes_numeric_names_only(home):
    for name, raw in {"10": SECOND, "9": FIRST, ",3": HAM, "draft": HAM, "sub/1": HAM}.items():
        write(home / "mh" / name, raw)
    write(home / "mh/.mh_sequences", "unseen: 10-12\n")
    assert read(home / "mh") == expected(FIRST, SECOND)
    assert [message.flags.seen for message in list_source("mh")] == [True, False]


def test_apple_mail(home):
    emlx = b"%d   \n%b<?xml version='1.0'?><plist><key>flags</key></plist>" % (len(FIRST), FIRST)
    write(home / "Inbox.mbox/Data/Messages/1.emlx", emlx)
    (home / "Inbox.mbox/Data/loop").symlink_to("..")
    assert read(home / "Inbox.mbox") == expected(FIRST)


@pytest.mark.parametrize("name", ["Junk/b.eml", "INBOX.Junk/cur/1", "Papierkorb/1", "Spam.mbox"])
def test_junk_and_trash_below_good_mail_are_left_out(home, name):
    write(home / "mail/2025/sent.eml", HAM)
    write(home / "mail" / name, mbox(SPAM))
    assert labelled(ham="mail") == {"ham": 1}


def test_in_a_corpus_a_name_that_mail_programs_use_is_just_a_name(home):
    write(home / "c/ham/bulk/a.eml", HAM)
    write(home / "c/Vorlagen/b.eml", SPAM)
    assert labelled("c") == {"ham": 1, "vorlagen": 1}


def test_what_is_no_mail_is_named_and_skipped(home):
    bad = {
        "photo.eml": b"\x89PNG\r\n\x1a\n\0\0",
        "notes": b"no headers here",
        "empty.eml": b"",
        "zstd": b"\x28\xb5\x2f\xfd....",
        "cut": gzip.compress(HAM)[:-20],
    }
    for name, content in {"good.eml": HAM, **bad}.items():
        write(home / "box" / name, content)
    os.mkfifo(home / "box/pipe")
    (home / "box/loop").symlink_to(home / "box")
    named = [line.split()[2] for line in run("train", "--ham", "box").stderr.decode().splitlines()]
    assert sorted(named) == sorted(f"box/{name}:" for name in [*bad, "pipe"])
    assert classes() == {"ham": 1}


def test_a_mail_that_vanishes_is_gone(home):
    path = write(make_maildir(home) / "cur/1:2,S", HAM)
    (message,) = list_source(str(home))
    path.unlink()
    with pytest.raises(Gone):
        reading.read(message)


def test_stdin_is_split_for_train_but_not_for_classify():
    run("train", "--ham", "-", stdin=BOX)
    assert classes() == {"ham": 2}
    assert run("classify", "--format", "label", stdin=BOX).stdout == b"ham\n"
