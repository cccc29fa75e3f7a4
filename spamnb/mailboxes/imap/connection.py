"""A verified, logged-in IMAP connection, whose every failure is one line without the secret."""

import os
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError
from imapclient.response_parser import parse_fetch_response

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.imap.errors import Declined, Dropped, LoginRefused, Unreachable
from spamnb.mailboxes.imap.login import Refusals, parse_url, read_secret, secret_kind

CONNECT_SECONDS = 30
ANSWER_SECONDS = 60

FetchedItems = dict[int, dict[bytes, Any]]
"""By UID, the items that FETCH gave."""


class _Client(IMAPClient):  # type: ignore[misc]
    def __init__(self, host: str, port: int, context: ssl.SSLContext | None) -> None:
        super().__init__(
            host, port, ssl=bool(context), ssl_context=context, timeout=CONNECT_SECONDS
        )
        self._imap.debug = 0  # or else each line, the login's too, goes to `logging`
        self.folder_encode = False  # one badly encoded name would fail the whole LIST
        self.normalise_times = False

    def fetch_from(self, first_uid: int, items: list[str]) -> FetchedItems:
        """`fetch` takes no range, and a list of every UID would outgrow a command line."""
        status, lines = self._imap.uid("FETCH", f"{first_uid}:*", f"({' '.join(items)})")
        self._checkok("fetch", status, lines)
        return dict(parse_fetch_response(lines, normalise_times=False))

    def set_timeout(self, seconds: float) -> None:
        self._timeout.read = seconds
        self._set_read_timeout()


class Connection:
    """Connects on first use, and again on the first use after a failure."""

    def __init__(self, config: AccountConfig) -> None:
        self.address = parse_url(config.location)
        self.selected: tuple[str, bool] | None = None
        """The open folder, and whether it is open for writing."""
        self.is_idle = False
        self._config = config
        self._client: _Client | None = None
        self._secret = ""

    @contextmanager
    def asking(self, action: str) -> Iterator[_Client]:
        """`action` completes "the server would not ..."."""
        client = self._client or self._connect()
        try:
            yield client
        except SpamnbError:
            raise
        except TimeoutError:
            self._drop()
            raise self._silent(ANSWER_SECONDS) from None
        except (IMAPClientAbortError, OSError):
            self._drop()
            raise self._dropped() from None
        except (IMAPClientError, ValueError) as error:
            raise self._declined(action, str(error)) from None
        except BaseException:
            self._drop()  # the rest of an answer may be under way
            raise

    def close(self) -> None:
        # LOGOUT and not CLOSE, which would expunge what the user has flagged as deleted.
        if self._client and not self.is_idle:
            with suppress(IMAPClientError, OSError):
                self._client.logout()
        self._drop()

    def _drop(self) -> None:
        if self._client:
            with suppress(OSError):
                self._client.shutdown()
        self._client, self.selected, self.is_idle = None, None, False

    def _connect(self) -> _Client:
        # Read anew for each login, as a token lasts only an hour or so.
        self._secret = read_secret(self._config, self.address)
        refusals = Refusals(self.address, self._secret)
        if refusals.next_try() > time.time() and not _is_attended():
            when = time.strftime("%a %H:%M", time.localtime(refusals.next_try()))
            raise self._refused(f"; to avoid a lock-out, the same one is not tried until {when}")
        try:
            self._client = client = self._open()
            self._log_in(client, refusals)
        except BaseException:
            self._drop()
            raise
        refusals.clear()
        client.set_timeout(ANSWER_SECONDS)
        with suppress(Declined), self.asking("enable CONDSTORE"):
            if client.has_capability("CONDSTORE") and client.has_capability("ENABLE"):
                client.enable("CONDSTORE")
        return client

    def _open(self) -> _Client:
        _, host, port, implicit_tls = self.address
        context = ssl.create_default_context()
        try:
            self._client = client = _Client(host, port, context if implicit_tls else None)
            if implicit_tls:
                return client
            if self.address.is_loopback() and not client.has_capability("LOGINDISABLED"):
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
        except (ssl.SSLEOFError, ConnectionResetError, IMAPClientError):
            raise self._dropped() from None
        except ssl.SSLError as error:
            cure = "check the port: imaps:// is for 993, and imap:// for 143"
            raise self._failure(f"TLS failed ({error.reason}); {cure}") from None
        except TimeoutError:
            raise self._silent(CONNECT_SECONDS) from None
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "no valid host name"
            cure = "check the host name, the port and the network"
            problem = f"cannot connect to port {port} ({cause}); {cure}"
            raise Unreachable(f"{self.address}: {problem}") from None

    def _log_in(self, client: _Client, refusals: Refusals) -> None:
        """What the server says here is never shown, as it may quote the secret in any encoding."""
        try:
            self._authenticate(client)
        except TimeoutError:
            raise self._silent(CONNECT_SECONDS) from None
        except OSError:
            raise self._dropped() from None
        except (IMAPClientError, ValueError) as error:
            if any(code in str(error) for code in ("[UNAVAILABLE]", "[INUSE]", "[LIMIT]")):
                raise Unreachable(f"{self.address}: the server is busy; try again later") from None
            if "socket error" in str(error):
                raise self._dropped() from None
            with suppress(OSError):
                refusals.add()
            raise self._refused() from None

    def _authenticate(self, client: _Client) -> None:
        user, secret = self.address.user, self._secret
        if self._config.token_command:
            # A server that refuses a token sends its reason, and waits for an empty answer.
            answers = [f"user={user}\x01auth=Bearer {secret}\x01\x01"]
            client.sasl_login("XOAUTH2", lambda _: answers.pop() if answers else "")
        elif (user + secret).isascii() and not client.has_capability("LOGINDISABLED"):
            quoted = user.replace("\\", "\\\\").replace('"', '\\"')  # imaplib quotes only passwords
            client.login(f'"{quoted}"', secret)
        else:
            client.plain_login(user, secret)

    def _failure(self, problem: str) -> SpamnbError:
        return SpamnbError(f"{self.address}: {problem}")

    def _refused(self, more: str = "") -> LoginRefused:
        kind = secret_kind(self._config)
        cure = f"check the user name and what the {kind} command prints"
        if kind == "password":
            cure += " (many providers want an app password)"
        problem = f"the server refused the login with this {kind}"
        return LoginRefused(f"{self.address}: {problem}; {cure}{more}")

    def _silent(self, seconds: float) -> Unreachable:
        cure = f"check the network and port {self.address.port}, and try again"
        return Unreachable(f"{self.address}: the server did not answer within {seconds} s; {cure}")

    def _dropped(self) -> Dropped:
        cure = "run again to go on from there"
        return Dropped(f"{self.address}: the connection to the server was lost; {cure}")

    def _declined(self, action: str, answer: str) -> Declined:
        if "quota" in answer.lower():
            reason = "the mailbox is over its quota; empty the trash or delete large mail"
        elif _shares_text(answer, self._secret):
            reason = "check the account's permissions"
        else:
            reason = answer[:200]
        return Declined(f"{self.address}: the server would not {action}: {reason}")


def _is_attended() -> bool:
    """A person at a terminal, who may just have mended the login on the server."""
    return os.isatty(0) and os.isatty(2)


def _shares_text(answer: str, secret: str) -> bool:
    """Pieces count too, since a server may quote the secret cut short or escaped."""
    size = min(4, len(secret))
    return any(secret[start : start + size] in answer for start in range(len(secret) - size + 1))
