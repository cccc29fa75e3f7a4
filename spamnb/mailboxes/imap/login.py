"""Whom to log in as, and with what secret."""

import ipaddress
import subprocess
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from spamnb.config import AccountConfig
from spamnb.errors import SpamnbError

COMMAND_SECONDS = 120
"""Long enough to type a passphrase."""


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
    if config.typed_password:
        return config.typed_password
    if config.password_command and config.token_command:
        raise SpamnbError(f"{address}: give a password command or a token command, not both")
    command = config.password_command or config.token_command
    if not command:
        raise SpamnbError(
            f"{address}: the password is not known; run `spamnb setup` with this URL on a "
            "terminal, or give --password-command (for OAuth2, --token-command)"
        )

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
