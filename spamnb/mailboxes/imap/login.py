"""Whom to log in as and with what secret, and the pause after a server has refused it."""

import hashlib
import ipaddress
import os
import subprocess
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError
from spamnb.mailboxes.imap.memory import Memory

COMMAND_SECONDS = 120
"""Long enough to type a passphrase."""
FIRST_PAUSE_SECONDS = 3600
LONGEST_PAUSE_SECONDS = 24 * 3600


class Address(NamedTuple):
    user: str
    host: str
    port: int
    implicit_tls: bool

    def __str__(self) -> str:
        return f"{self.user}@{self.host}"

    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


def parse_url(url: str) -> Address:
    """No error repeats the URL, as a password may have been written into it."""
    malformed = SpamnbError("an IMAP URL must look like imaps://ann@imap.example.com")
    try:
        parts = urlsplit(url)
        port = parts.port
    except ValueError:
        raise malformed from None
    if parts.password is not None:
        raise SpamnbError("take the password out of the URL, and give --password-command")
    if not (parts.username and parts.hostname) or parts.path.strip("/"):
        raise malformed
    implicit_tls = parts.scheme == "imaps"
    default_port = 993 if implicit_tls else 143
    return Address(unquote(parts.username), parts.hostname, port or default_port, implicit_tls)


def secret_kind(config: AccountConfig) -> str:
    return "token" if config.token_command else "password"


def read_secret(config: AccountConfig, address: Address) -> str:
    """No error repeats the command or its output, as either may hold the secret."""
    if config.password_command and config.token_command:
        raise SpamnbError(f"{address}: give a password command or a token command, not both")
    command = config.password_command or config.token_command
    if not command:
        raise SpamnbError(f"{address}: give --password-command, or --token-command for OAuth2")

    def failure(problem: str) -> SpamnbError:
        cure = "run it by hand to see why, and mind that cron has a short PATH and no terminal"
        return SpamnbError(f"{address}: the {secret_kind(config)} command {problem}; {cure}")

    try:
        done = subprocess.run(command, shell=True, capture_output=True, timeout=COMMAND_SECONDS)
    except subprocess.TimeoutExpired:
        raise failure(f"did not end within {COMMAND_SECONDS} seconds") from None
    if done.returncode == 127:
        raise failure("was not found")
    if done.returncode:
        raise failure(f"failed with status {done.returncode}")
    first_line = done.stdout.decode("utf-8-sig", "replace").partition("\n")[0].rstrip("\r")
    if not first_line:
        raise failure("printed nothing")
    return first_line


class Refusals:
    """Keeps cron from trying a refused secret until the server locks the account.

    The same secret waits an hour, then twice as long each time. Any other is tried at once.
    """

    def __init__(self, memory: Memory, secret: str) -> None:
        self._memory, self._secret = memory, secret
        refused_at, refusal = memory.recall("secret")
        is_same = refusal and refusal["digits"] == self._check_digits(refusal["salt"])
        self._pause = refusal["pause"] if is_same else 0
        self.next_try: float = refused_at + self._pause

    def add(self) -> None:
        pause = min(2 * self._pause or FIRST_PAUSE_SECONDS, LONGEST_PAUSE_SECONDS)
        salt = os.urandom(16).hex()
        refusal = {"salt": salt, "digits": self._check_digits(salt), "pause": pause}
        self._memory.note("secret", refusal)

    def clear(self) -> None:
        if self.next_try:
            self._memory.note("secret", None)

    def _check_digits(self, salt: str) -> str:
        # Two bytes tell a changed secret from the old one, and are too few to find it by.
        return hashlib.pbkdf2_hmac("sha256", self._secret.encode(), salt.encode(), 100_000, 2).hex()
