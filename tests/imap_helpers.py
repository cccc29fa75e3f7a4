"""A user of the tests' Dovecot, and a relay that watches or breaks the connection to it."""

import re
import select
import shutil
import socket
import socketserver
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from dovecot import PASSWORD

from spamnb.config import AccountConfig
from spamnb.mailboxes.imap.account import ImapAccount

PASSWORD_COMMAND = f"echo {PASSWORD}"
_MBSYNC_SETTINGS = """\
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
{more}

Channel mail
Far :far:
Near :near:
Patterns *
Create Both
Expunge Both
SyncState *
"""


def mbsync_mirror(user, home, more=""):
    """Set up the channel `mail`, with `more` settings for its local side."""
    (mirror := home / "Mail").mkdir()
    settings = _MBSYNC_SETTINGS.format(user=user, mirror=mirror, password=PASSWORD, more=more)
    (home / ".mbsyncrc").write_text(settings)
    return mirror


class User:
    """Someone with a new account on the server, and a mail program."""

    def __init__(self, server):
        self.server = server
        self.name = server.new_user()
        self.url = server.url(self.name)
        self.client = server.client(self.name)

    def account(self, url=None, command=PASSWORD_COMMAND, **more):
        return ImapAccount(AccountConfig("test", url or self.url, command, **more))

    def add(self, folder, raw, flags=(), days_old=0.0):
        if not self.client.folder_exists(folder):
            self.client.create_folder(folder)
        arrived = datetime.fromtimestamp(time.time() - days_old * 86400, UTC)
        self.client.append(folder, raw, flags, arrived)

    def _fetch(self, folder):
        self.client.select_folder(folder)
        answers = self.client.fetch(self.client.search(), ["FLAGS", "BODY.PEEK[]"])
        for uid, answer in answers.items():
            flags = sorted(flag.decode() for flag in answer[b"FLAGS"] if flag != b"\\Recent")
            raw = answer[b"BODY[]"].replace(b"\r\n", b"\n")
            yield uid, re.sub(rb"X-TUID: .*\n", b"", raw), flags  # mbsync adds that

    def mails(self, folder):
        """Each mail with its flags."""
        if not self.client.folder_exists(folder):
            return []
        return sorted((raw, flags) for _, raw, flags in self._fetch(folder))

    def uid(self, folder, raw):
        return next(uid for uid, stored, _ in self._fetch(folder) if stored == raw)

    def move(self, raw, folder, target):
        if not self.client.folder_exists(target):
            self.client.create_folder(target)
        uid = self.uid(folder, raw)
        # By imaplib's own command, as the server may not be announcing MOVE.
        assert self.client._imap.uid("MOVE", str(uid), f'"{target}"')[0] == "OK"

    def flag(self, raw, folder, flag):
        self.client.add_flags([self.uid(folder, raw)], [flag])

    def back_up(self, backup):
        shutil.copytree(self.server.maildir(self.name), backup)

    def restore(self, backup):
        """The server's folders become what they were, with their UIDVALIDITY and next UID."""
        self.client.logout()
        shutil.rmtree(self.server.maildir(self.name))
        self.server.hand_over(shutil.copytree(backup, self.server.maildir(self.name)))
        self.client = self.server.client(self.name)

    def renumber(self, folder="INBOX"):
        """Make the server give the folder a new UIDVALIDITY, and its mails new UIDs."""
        self.client.logout()
        place = self.server.maildir(self.name) / ("" if folder == "INBOX" else f".{folder}")
        for index in [
            *place.glob("dovecot.index*"),
            *self.server.maildir(self.name).glob("*.list.*"),
        ]:
            index.unlink()
        (place / "dovecot-uidlist").write_text("3 V12345 N1\n")
        self.client = self.server.client(self.name)


class Relay(socketserver.ThreadingTCPServer):
    """Stands between us and the server's plain port. Use it in `with`.

    `to_server` and `to_client` may change what passes, or raise OSError to cut the connection.
    """

    daemon_threads = True

    def __init__(self, server, to_server=bytes, to_client=bytes):
        super().__init__(("127.0.0.1", 0), _RelayHandler)
        self.target = ("127.0.0.1", server.port)
        self.to_server, self.to_client = to_server, to_client
        self.sent = bytearray()
        self.received = 0
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def url(self, user):
        return f"imap://{user}@127.0.0.1:{self.server_address[1]}"


class _RelayHandler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(relay.target) as server:
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)):
                    return
                if source is client:
                    relay.sent += data
                    server.sendall(relay.to_server(data))
                else:
                    relay.received += len(data)
                    client.sendall(relay.to_client(data))


def cut_at(word, times=1):
    """For a Relay: cuts the connection when `word` is about to pass."""
    left = [times]

    def watch(data):
        if word in data and left[0]:
            left[0] -= 1
            raise ConnectionResetError
        return data

    return watch
