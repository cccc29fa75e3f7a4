"""Hosted providers, played by a proxy on loopback before the real Dovecot.

The capabilities, folders and refusals are those of each provider's manual and of public logs.
"""

import re
import select
import socket
import socketserver
import threading
import time
import zlib
from contextlib import suppress
from typing import NamedTuple

import pytest

from spamnb.mailboxes.message import Flags

NO_FLAGS = Flags()
IN_INBOX = "InInbox"
"""The keyword that stands for Gmail's label \\Inbox."""
SUBJECT_OF_STUBS = "Retrieval using the IMAP4 protocol failed for the following message: 7"


class Profile(NamedTuple):
    greeting: str
    capabilities: str
    folders: dict[str, str]
    """Each with its attribute."""
    busy_login: str
    wrong_password: str
    busy: str
    """The refusal of one command."""
    throttled: str
    """The refusal of the whole account."""


PROFILES = {
    "gmail": Profile(
        "Gimap ready for requests from 127.0.0.1",
        "IMAP4rev1 UNSELECT IDLE NAMESPACE QUOTA ID XLIST CHILDREN X-GM-EXT-1 UIDPLUS ENABLE MOVE "
        "CONDSTORE ESEARCH UTF8=ACCEPT LIST-EXTENDED LIST-STATUS LITERAL- SPECIAL-USE",
        {
            "Archive": "",
            "[Gmail]/All Mail": "\\All",
            "[Gmail]/Drafts": "\\Drafts",
            "[Gmail]/Important": "\\Important",
            "[Gmail]/Sent Mail": "\\Sent",
            "[Gmail]/Spam": "\\Junk",
            "[Gmail]/Starred": "\\Flagged",
            "[Gmail]/Trash": "\\Trash",
        },
        "NO [ALERT] Too many simultaneous connections. (Failure)",
        "NO [AUTHENTICATIONFAILED] Invalid credentials (Failure)",
        "NO Some messages could not be FETCHed (Failure)",
        "NO [OVERQUOTA] Account exceeded command or bandwidth limits. (Failure)",
    ),
    "exchange": Profile(
        "The Microsoft Exchange IMAP4 service is ready.",
        "IMAP4 IMAP4rev1 AUTH=PLAIN AUTH=XOAUTH2 SASL-IR UIDPLUS MOVE ID UNSELECT "
        "CLIENTACCESSRULES CHILDREN IDLE NAMESPACE LITERAL+",
        {
            "Archive": "",
            "Calendar": "",
            "Contacts": "",
            "Deleted Items": "\\Trash",
            "Drafts": "\\Drafts",
            "Junk Email": "\\Junk",
            "Outbox": "",
            "Sent Items": "\\Sent",
            "Tasks": "",
        },
        "NO Server Unavailable. 15",
        "NO LOGIN failed.",
        "NO Server Unavailable. 15",
        "BAD Request is throttled. Suggested Backoff Time: 299961 milliseconds",
    ),
    "yahoo": Profile(
        "IMAP4rev1 Hello",
        # Yahoo's limit is 1000. A low one lets a few mails pass it.
        "IMAP4rev1 ID MOVE NAMESPACE XYMHIGHESTMODSEQ UIDPLUS LITERAL+ CHILDREN UNSELECT IDLE "
        "ENABLE UIDONLY SPECIAL-USE MESSAGELIMIT=10",
        {
            "Archive": "\\Archive",
            "Bulk": "\\Junk",
            "Draft": "\\Drafts",
            "Sent": "\\Sent",
            "Trash": "\\Trash",
        },
        "NO [LIMIT] LOGIN Rate limit hit.",
        "NO [AUTHENTICATIONFAILED] LOGIN Invalid credentials",
        "NO [UNAVAILABLE] UID FETCH Server error while fetching messages",
        "NO [LIMIT] UID FETCH Rate limit hit.",
    ),
}


def only_at(*names):
    return pytest.mark.parametrize("provider", names, indirect=True)


def stub(subject=SUBJECT_OF_STUBS):
    """What Exchange sends for an item that is no mail."""
    return f"From: Microsoft Exchange Server\nSubject: {subject}\n\nNo MIME form.\n".encode()


class Provider(socketserver.ThreadingTCPServer):
    """One user's account. Use it in `with`. It is also a `store` for the mailbox suite."""

    daemon_threads = True

    def __init__(self, user, profile):
        super().__init__(("127.0.0.1", 0), _Session)
        self.user, self.profile = user, profile
        self.url = f"imap://{user.name}@127.0.0.1:{self.server_address[1]}"
        self.more_folders = len(profile.folders) - 4
        self.commands, self.received = [], 0
        self.refusals, self.drips = [], {}
        self.is_mute_in_idle = False
        self.change_answer = lambda command, answer: answer
        for name in profile.folders:
            user.client.create_folder(name)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def refuse(self, pattern, answer, times=10**6):
        """Answer the commands that match, so that they never reach the server."""
        self.refusals.append([pattern, answer, times])

    def drip(self, pattern, drop):
        """Send this for ever, in place of an answer to the commands that match."""
        self.drips[pattern] = drop

    def asked(self, pattern):
        return [command for command in self.commands if re.search(pattern, command)]

    def name(self, use):
        """The provider's name for Junk, Sent or Trash."""
        names = (name for name, mark in self.profile.folders.items() if mark == f"\\{use}")
        return next(names, use)

    def open(self):
        return self.user.account(self.url)

    def add(self, folder, raw, flags=NO_FLAGS, days_old=0):
        names = [f"\\{name}" for name, on in flags._asdict().items() if on]
        self.user.add(self.name(folder), raw, names, days_old)

    def mark_seen(self, folder):
        self.user.client.select_folder(self.name(folder))
        self.user.client.add_flags(self.user.client.search(), ["\\Seen"])

    def label(self, raw, folder, label, is_in_inbox=False):
        """Show a mail in one more of Gmail's folders."""
        self.user.client.copy([self.user.uid(folder, raw)], label)
        if is_in_inbox:
            self.user.flag(raw, label, IN_INBOX)


class _Session(socketserver.StreamRequestHandler):
    """Passes on one command at a time, and then its whole answer."""

    disable_nagle_algorithm = True

    def handle(self):
        self.provider, self.profile = self.server, self.server.profile
        self.offered = self.profile.capabilities.split()
        self.is_exchange, bad_commands = "Exchange" in self.profile.greeting, 0
        address = ("127.0.0.1", self.provider.user.server.port)
        with suppress(OSError), socket.create_connection(address) as self.dovecot:
            self.answers = self.dovecot.makefile("rb")
            self.answers.readline()
            self.say(f"* OK {self.profile.greeting}\r\n")
            for line in self.rfile:
                tag, command = line.decode("latin-1").rstrip().split(" ", 1)
                self.provider.commands.append(command)
                for pattern, drop in self.provider.drips.items():
                    while re.search(pattern, command):
                        self.say(drop)
                        time.sleep(0.03)
                if refusal := self.refusal(command):
                    self.say(f"{refusal}\r\n" if refusal[0] == "*" else f"{tag} {refusal}\r\n")
                    bad_commands += refusal.startswith("BAD Command")
                    if self.is_exchange and bad_commands == 3:
                        return self.say("* BYE Connection closed. 14\r\n")
                    if refusal.startswith("* BYE"):
                        return
                    continue
                self.dovecot.sendall(f"{tag} {self.for_dovecot(command)}\r\n".encode("latin-1"))
                self.answer(tag, command)
                if command == "IDLE":
                    self.idle(tag)

    def say(self, text):
        self.provider.received += len(text)
        self.wfile.write(text.encode("latin-1"))

    def refusal(self, command):
        for refusal in self.provider.refusals:
            if refusal[2] and re.search(refusal[0], command):
                refusal[2] -= 1
                return refusal[1]
        if self.is_exchange and re.search(r"KEYWORD (?!\$MDNSent)", command):
            return "BAD Command Argument Error. 11"
        if self.is_exchange and command.split()[0] in ("ENABLE", "XLIST", "COMPRESS"):
            return "BAD Command Error. 12"
        if "CONDSTORE" not in self.offered and "CHANGEDSINCE" in command:
            return "BAD Command Argument Error"
        if "CONDSTORE" not in self.offered and command == "ENABLE CONDSTORE":
            return "OK ENABLE completed"

    def for_dovecot(self, command):
        if "XYMHIGHESTMODSEQ" in self.offered and re.match("EXAMINE|SELECT", command):
            return f"{command} (CONDSTORE)"
        return command.replace("X-GM-MSGID", "X-GUID").replace(" X-GM-LABELS", "")

    def answer(self, tag, command):
        lines = []
        while not (lines and lines[-1].startswith((f"{tag} ", "+"))):
            if not (line := self.answers.readline().decode("latin-1")):
                raise ConnectionResetError
            line = self.for_client(command, line)
            while literal := re.search(r"\{(\d+)\}\r\n\Z", line):
                rest = self.answers.read(int(literal[1])) + self.answers.readline()
                line += rest.decode("latin-1")
            lines.append(line)
        self.say(self.provider.change_answer(command, "".join(self.within_limit(lines))))

    def for_client(self, command, line):
        line = re.sub(r"(?<=[*\[])( ?CAPABILITY) [^]\r]*", rf"\1 {self.profile.capabilities}", line)
        if command.startswith("LOGIN"):
            line = re.sub(r"(?<= )NO .*\r", f"{self.profile.wrong_password}\r", line)
        if listed := re.match(r'\* LIST \((.*)\) "/" "?(.*?)"?\r', line):
            marks = f"{listed[1]} {self.profile.folders.get(listed[2], '')}".strip()
            is_yahoos = listed[2] == "INBOX" and "XYMHIGHESTMODSEQ" in self.offered
            return f'* LIST ({marks}) "/" "{"Inbox" if is_yahoos else listed[2]}"\r\n'
        if self.is_exchange:  # which counts no changes, estimates sizes, and keeps no keywords
            line = re.sub(r"(?<=FLAGS \()[^)]*", _exchange_flags, line)
            line = re.sub(r"\* OK \[HIGHESTMODSEQ.*\n", "", line)
            line = re.sub(r"(?<=RFC822.SIZE )\d+", lambda size: str(int(size[0]) + 4000), line)
        line = re.sub(r'X-GUID ("[^"]*"|[^ )]+)', _gmail_id, line)
        if "X-GM-LABELS" in command and " FETCH (" in line:
            labels = '"\\\\Inbox"' if IN_INBOX in line else ""
            line = line.replace(" FETCH (", f" FETCH (X-GM-LABELS ({labels}) ")
        return line

    def within_limit(self, lines):
        """Past the limit of RFC 9738, only the mails with the highest UIDs are given."""
        if not (stated := re.search(r"MESSAGELIMIT=(\d+)", self.profile.capabilities)):
            return lines
        limit, first = int(stated[1]), lines[0].split()
        if first[:2] == ["*", "SEARCH"] and len(first) > limit + 2:
            lines = [f"* SEARCH {' '.join(first[-limit:])}\r\n", lines[-1]]
        elif first[2:3] == ["FETCH"] and len(lines) > limit + 1:
            lines = lines[-limit - 1 :]
        else:
            return lines
        return [*lines[:-1], lines[-1].replace(" OK ", f" OK [MESSAGELIMIT {limit}] ", 1)]

    def idle(self, tag):
        while self.connection not in select.select([self.connection, self.dovecot], [], [])[0]:
            if not (news := self.dovecot.recv(4096)):
                raise ConnectionResetError
            if not self.provider.is_mute_in_idle:
                self.say(news.decode("latin-1"))
        self.dovecot.sendall(self.rfile.readline() or b"DONE\r\n")
        self.answer(tag, "DONE")


def _gmail_id(guid):
    """Dovecot's own id of a mail also stays the same when it is copied or moved."""
    return f"X-GM-MSGID {zlib.crc32(guid[1].encode())}"


def _exchange_flags(flags):
    is_of_a_mail = " FETCH " in flags.string
    kept = [flag for flag in flags[0].split() if flag.startswith("\\") and flag != "\\*"]
    return " ".join(kept if is_of_a_mail else [*kept, "$MDNSent"])
