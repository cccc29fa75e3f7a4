"""The failures of an IMAP server, by what can be done about them."""

from spamnb.errors import SpamnbError


class Unreachable(SpamnbError):
    """The server cannot be had at present. Trying again later does no harm."""


class Dropped(Unreachable):
    """The server ended the connection, or made no sense."""


class Declined(SpamnbError):
    """The server said no to one command. The connection is still good."""


class LoginRefused(SpamnbError):
    """Trying again may lock the account."""
