"""A directory with a file for each mail, as MH keeps it or as a person saves mail."""

import os
import re
import stat
from collections.abc import Container, Iterable, Iterator

from spamnb.errors import Unreadable
from spamnb.mailboxes.listing import file_message, list_file, unreadable
from spamnb.mailboxes.message import Flags, Message

MH_SEQUENCES = ".mh_sequences"

_SIDE_FILE = re.compile(
    r"[.,#].*|cmds|dovecot.*|maildir(?:folder|size)|Thumbs\.db|desktop\.ini"
    r"|__MACOSX|Attachments|table_of_contents|.*\.(?:msf|plist|lock|mozmsgs|emlxpart)"
    r"|msgFilterRules\.dat|popstate\.dat|filterlog\.html",
    re.S,
)
# Each file of the public corpus is named by a number and its MD5 sum; npm's copy adds .txt.
_PUBLIC_NAME = re.compile(r"\d{4,5}\.[0-9a-f]{32}(?:\.txt)?")
_YEAR_OR_MONTH = re.compile(r"(?:19|20)\d\d(?:\d\d)?")


def is_side_file(name: str) -> bool:
    """An index, a lock or the like, which mail programs keep among the mail."""
    return _SIDE_FILE.fullmatch(name) is not None


def _names_one_mail(name: str) -> bool:
    """Whether the name shows that the file is no mbox, even if it begins like one."""
    if name.isdecimal():
        return not _YEAR_OR_MONTH.fullmatch(name)  # by which archives name their mboxes
    return name.endswith((".eml", ".emlx"))


def may_name_mbox(name: str) -> bool:
    """Whether it is a name that people give a folder, and not one that a saved mail gets."""
    return not (name[0].isdigit() or name.lower().endswith((".eml", ".emlx", ".txt")))


def mail_names(directory: str) -> list[str]:
    """The names that may be mail, with numbers in their natural order."""
    names = [name for name in os.listdir(directory) if not is_side_file(name)]
    return sorted(names, key=lambda name: (len(name) if name.isdigit() else 0, name))


def plain_files(directory: str) -> Iterator[tuple[str, os.stat_result]]:
    """The files of a directory that holds only mail, by name. A missing directory has none."""
    try:
        descriptor = os.open(directory, os.O_RDONLY | os.O_DIRECTORY)
    except FileNotFoundError:
        return
    try:
        for name in sorted(os.listdir(descriptor)):
            try:
                status = os.stat(name, dir_fd=descriptor)
            except FileNotFoundError:
                continue
            if stat.S_ISREG(status.st_mode) and not name.startswith("."):
                yield name, status
    finally:
        os.close(descriptor)


def list_entry(
    path: str, status: os.stat_result, known: Container[str], may_be_text: bool
) -> Iterable[Message]:
    """The messages of a file that may be one mail, an mbox or neither."""
    name = path.rpartition("/")[2].lower()
    is_public = _PUBLIC_NAME.fullmatch(name) is not None
    message = file_message(path, status, may_be_text or name.endswith((".txt", ".eml")), is_public)
    if is_public or _names_one_mail(name) or message.stamp in known:
        return [message]
    is_empty = stat.S_ISREG(status.st_mode) and not status.st_size
    if is_empty and os.path.splitext(name)[1] in ("", ".mbox"):
        return []  # an mbox with no mail in it
    return list_file(message)


def list_files(
    directory: str, names: Iterable[str], known: Container[str] = ()
) -> Iterator[Message]:
    prefix = os.path.join(directory, "")
    for name in names:
        path = prefix + name
        try:
            status = os.stat(path)
        except FileNotFoundError:
            continue
        except OSError as error:
            yield unreadable(path, error)
            continue
        if stat.S_ISREG(status.st_mode):
            yield from list_entry(path, status, known, may_be_text=False)
        elif not stat.S_ISDIR(status.st_mode):
            yield unreadable(path, Unreadable("it is not a plain file"))


def list_apple(mailbox: str) -> Iterator[Message]:
    """Apple Mail spreads a mailbox's files over numbered directories inside NAME.mbox."""
    for directory, subdirectories, _ in os.walk(mailbox):
        subdirectories[:] = sorted(
            name for name in subdirectories if not (name.endswith(".mbox") or is_side_file(name))
        )
        yield from list_files(directory, [n for n in mail_names(directory) if n.endswith(".emlx")])


def list_mh(directory: str) -> Iterator[Message]:
    sequences = _mh_sequences(directory)
    files = [(name, status) for name, status in plain_files(directory) if name.isdecimal()]
    for name, status in sorted(files, key=lambda file: int(file[0])):
        among = {key for key, spans in sequences.items() if any(int(name) in s for s in spans)}
        flags = Flags("unseen" not in among, "replied" in among, "flagged" in among)
        message = file_message(os.path.join(directory, name), status)
        yield message._replace(flags=flags)


def _mh_sequences(directory: str) -> dict[str, list[range]]:
    with open(os.path.join(directory, MH_SEQUENCES), encoding="latin-1") as file:
        text = file.read()
    sequences = {}
    for name, numbers in re.findall(r"(?m)^(unseen|replied|flagged):(.*(?:\n[ \t].*)*)", text):
        spans = re.findall(r"(\d+)(?:-(\d+))?", numbers)
        sequences[name] = [range(int(first), int(last or first) + 1) for first, last in spans]
    return sequences
