"""A verified, logged-in IMAP connection, whose every failure is one line without the secret."""

import hashlib
import os
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.imap.client import Client, Wire
from spamnb.mailboxes.imap.errors import (
    Declined,
    Dropped,
    ImapError,
    LoginRefused,
    Unreachable,
    is_not_connected,
    is_throttled,
    may_pass,
)
from spamnb.mailboxes.imap.login import parse_url, read_secret, secret_kind
from spamnb.mailboxes.state import Notes
from spamnb.units import DAY, HOUR

PAUSES = (2, 8)
"""The seconds before each new try, when the server says "not now"."""
LASTING_SECONDS = HOUR
LOCKOUT_SECONDS = HOUR
"""A refused secret waits so long, then twice as long each time, lest the account be locked."""
BYTES_A_DAY = 500_000_000
"""Gmail blocks an account past five times this, and the user's mail programs need their share."""
_NOTED_EVERY_BYTES = 1_000_000
_MICROSOFT = (".office365.com", ".outlook.com")
_BUSY = "the server is busy; try again later"
_NOT_CONNECTED = (
    'it says "authenticated but not connected"; unless it is only busy, IMAP is turned off for '
    "the mailbox, or the token is for another account or lacks the scope IMAP.AccessAsUser.All"
)

T = TypeVar("T")


class Connection:
    """Connects on first use, and again on the first use after a failure."""

    def __init__(self, config: AccountConfig, is_dry_run: Callable[[], bool]) -> None:
        self.address = parse_url(config.location)
        self.notes = Notes(f"{self.address}:{self.address.port}", is_dry_run)
        self._config = config
        self._client: Client | None = None
        self._secret = ""
        self._pauses = [*PAUSES]
        self._unnoted_bytes = 0

    def ask(self, action: str, command: Callable[[Client], T], may_repeat: bool = True) -> T:
        """`action` completes "the server would not ..."."""
        client = self._client or self._patiently("log in", self._connect)
        return self._patiently(action, lambda: self._ask_once(client, action, command), may_repeat)

    def offers(self, capability: str) -> bool:
        return bool(self.ask("say what it offers", lambda c: c.has_capability(capability)))

    def is_spent(self) -> bool:
        return self._bytes_today() >= BYTES_A_DAY

    def _bytes_today(self) -> int:
        noted_at, noted = self.notes.read("traffic")
        return self._unnoted_bytes + (noted if noted_at // DAY == time.time() // DAY else 0)

    def close(self) -> None:
        # LOGOUT and not CLOSE, which would expunge what the user has flagged as deleted.
        if self._client and not self._client.is_idle:
            with suppress(IMAPClientError, OSError):
                self._client.logout()
        self._drop()

    def _drop(self) -> None:
        if self._client:
            with suppress(OSError):
                self._client.shutdown()
        self._client = None
        self._count(0, noted_from=1)

    def _count(self, size: int, noted_from: int = _NOTED_EVERY_BYTES) -> None:
        """The traffic is noted now and then, as the run may be killed."""
        self._unnoted_bytes += size
        if self._unnoted_bytes >= noted_from and self.notes.write("traffic", self._bytes_today()):
            self._unnoted_bytes = 0

    def _patiently(self, action: str, attempt: Callable[[], T], may_repeat: bool = True) -> T:
        """Once the pauses have been in vain, no later refusal gets any, so that a run ends soon."""
        client, has_paused = self._client, False
        while True:
            try:
                result = attempt()
                break
            except ImapError as error:
                can_repeat = may_repeat and self._pauses and self._client is client
                if not (error.is_passing and can_repeat):
                    error.is_passing = error.is_passing and not self._has_lasted(action)
                    if isinstance(error, Unreachable):
                        self._drop()
                    raise
            time.sleep(self._pauses.pop(0))
            has_paused = True
        if has_paused:
            self._pauses = [*PAUSES]
        self.notes.remove(action)
        return result

    def _has_lasted(self, action: str) -> bool:
        """True also where we can keep no note, as it would else be new for ever."""
        if first_seen := self.notes.read(action)[0]:
            return time.time() - first_seen >= LASTING_SECONDS
        return not self.notes.write(action, "refused")

    def _ask_once(self, client: Client, action: str, command: Callable[[Client], T]) -> T:
        try:
            return command(client)
        except (IMAPClientAbortError, OSError) as error:
            self._drop()
            raise self._lost(error) from None
        except (IMAPClientError, ValueError) as error:
            raise self._declined(action, str(error)) from None
        except BaseException:
            self._drop()  # the rest of an answer may be under way
            raise

    def _connect(self) -> Client:
        # Read anew for each login, as a token lasts only an hour or so.
        self._secret = read_secret(self._config, self.address)
        refused_at, refusal = self.notes.read("secret")
        pause = refusal["pause"] if refusal and refusal["digits"] == self._check_digits() else 0
        if refused_at + pause > time.time() and not _is_attended():
            when = time.strftime("%a %H:%M", time.localtime(refused_at + pause))
            raise self._refused(f"; to avoid a lock-out, the same one is not tried until {when}")
        try:
            client = self._open()
            self._log_in(client, next_pause=min(2 * pause or LOCKOUT_SECONDS, DAY))
            # Some servers open no folder until they have heard ID. Others just do without these.
            with suppress(Declined):
                self._ask_once(client, "hear ID", lambda c: c.id_({"name": "spamnb"}))
            with suppress(Declined):
                self._ask_once(client, "enable CONDSTORE", lambda c: c.enable("CONDSTORE"))
        except BaseException:
            self._drop()
            raise
        return client

    def _open(self) -> Client:
        context = ssl.create_default_context()
        try:
            client = self._client = Client(Wire(self.address, context, self._count))
            may_be_plain = self.address.is_loopback() and not client.has_capability("LOGINDISABLED")
            if self.address.implicit_tls or may_be_plain:
                return client
            if not client.has_capability("STARTTLS"):
                raise self._failure("the server offers no STARTTLS; use imaps:// in the URL")
            client.starttls(context)
            return client
        except ssl.SSLCertVerificationError as error:
            raise self._failure(
                f"the server's certificate is not trusted ({error.verify_message.rstrip('.')}); "
                "check the host name, or set SSL_CERT_FILE to the certificate of your own server"
            ) from None
        except (ssl.SSLEOFError, ConnectionResetError, TimeoutError, IMAPClientError) as error:
            raise self._lost(error) from None
        except ssl.SSLError as error:
            cure = "check the port: imaps:// is for 993, and imap:// for 143"
            raise self._failure(f"TLS failed ({error.reason}); {cure}") from None
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "no valid host name"
            cure = "check the host name, the port and the network"
            problem = f"cannot connect to port {self.address.port} ({cause}); {cure}"
            raise Unreachable(f"{self.address}: {problem}") from None

    def _log_in(self, client: Client, next_pause: int) -> None:
        """What the server says here is never shown, as it may quote the secret in any encoding."""
        user, secret = self.address.user, self._secret
        try:
            if self._config.token_command:
                # A server that refuses a token sends its reason, and waits for an empty answer.
                answers = [f"user={user}\x01auth=Bearer {secret}\x01\x01"]
                client.sasl_login("XOAUTH2", lambda _: answers.pop() if answers else "")
            elif (user + secret).isascii() and not client.has_capability("LOGINDISABLED"):
                quoted = user.replace("\\", "\\\\").replace('"', '\\"')
                client.login(f'"{quoted}"', secret)  # imaplib quotes only the password
            else:
                client.plain_login(user, secret)
        except (IMAPClientError, OSError, ValueError) as error:
            if isinstance(error, OSError) or "socket error" in str(error) or may_pass(str(error)):
                raise self._lost(error) from None
            self.notes.write("secret", {"digits": self._check_digits(), "pause": next_pause})
            raise self._refused() from None
        self.notes.remove("secret")

    def _check_digits(self) -> str:
        """Two bytes tell a changed secret from the old one, and are too few to find it by."""
        salt = str(self.address).encode()
        return hashlib.pbkdf2_hmac("sha256", self._secret.encode(), salt, 100_000, 2).hex()

    def _failure(self, problem: str) -> SpamnbError:
        return SpamnbError(f"{self.address}: {problem}")

    def _refused(self, more: str = "") -> LoginRefused:
        kind = secret_kind(self._config)
        cure = f"check the user name and what the {kind} command prints"
        if self._config.typed_password:
            cure = "check the user name in the URL, and the password"
        if kind == "password" and self.address.host.endswith(_MICROSOFT):
            cure = "Outlook takes no password, so give --token-command (see the manual's IMAP page)"
        elif kind == "password":
            cure += " (many providers want an app password)"
        problem = f"the server refused the login with this {kind}"
        return LoginRefused(f"{self.address}: {problem}; {cure}{more}")

    def _lost(self, error: Exception) -> Unreachable:
        if isinstance(error, TimeoutError):
            cure = f"check the network and port {self.address.port}, and try again"
            return Unreachable(f"{self.address}: the server did not answer in time; {cure}")
        if isinstance(error, OSError) or not may_pass(str(error)):
            cure = "run again to go on from there"
            return Dropped(f"{self.address}: the connection to the server was lost; {cure}")
        kind = Unreachable if is_throttled(str(error)) else Dropped
        problem = _NOT_CONNECTED if is_not_connected(str(error)) else _BUSY
        return kind(f"{self.address}: {problem}", is_passing=True)

    def _declined(self, action: str, answer: str) -> ImapError:
        if "quota" in answer.lower() and not may_pass(answer):
            reason = "the mailbox is over its quota; empty the trash or delete large mail"
        elif is_not_connected(answer):
            reason = _NOT_CONNECTED
        elif _shares_text(answer, self._secret):
            reason = "try again later" if may_pass(answer) else "check the account's permissions"
        else:
            reason = answer.strip()[:200]
        kind = Unreachable if is_throttled(answer) else Declined
        return kind(f"{self.address}: the server would not {action}: {reason}", may_pass(answer))


def _is_attended() -> bool:
    """A person at a terminal, who may just have mended the login on the server."""
    return os.isatty(0) and os.isatty(2)


def _shares_text(answer: str, secret: str) -> bool:
    """Pieces count too, since a server may quote the secret cut short or escaped."""
    size = min(4, len(secret))
    return any(secret[start : start + size] in answer for start in range(len(secret) - size + 1))
