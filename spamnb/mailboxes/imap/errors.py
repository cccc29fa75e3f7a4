"""The failures of an IMAP server, and the one rule for what a refusal means."""

import re

from spamnb.errors import SpamnbError, Unlisted

# The codes are RFC 5530's. The texts are Gmail's, Exchange's and Yahoo's, which often come bare.
_FINAL = r"\[(AUTHENTICATIONFAILED|AUTHORIZATIONFAILED|EXPIRED|CONTACTADMIN|NOPERM)\]"
_THROTTLED = (
    r"\[LIMIT\]|throttled|bandwidth limit|too many (simultaneous )?connections"
    r"|authenticated but not connected|session (invalidated|expired)"
)
_BUSY = (
    r"\[(UNAVAILABLE|INUSE|SERVERBUG|EXPUNGEISSUED)\]|try again later|temporar"
    r"|server unavailable|system error|could not be fetched"
)


class ImapError(SpamnbError):
    def __init__(self, message: str, is_passing: bool = False) -> None:
        super().__init__(message)
        self.is_passing = is_passing


class Unreachable(ImapError):
    """The whole account cannot be had at present. Trying again later does no harm."""


class Dropped(Unreachable):
    """The server ended the connection, or made no sense."""


class Declined(ImapError, Unlisted):
    """The server said no to one command, so to one folder or mail. The connection is still good."""


class LoginRefused(ImapError):
    """Trying again may lock the account."""


def may_pass(answer: str) -> bool:
    return bool(re.search(f"(?i){_THROTTLED}|{_BUSY}", answer)) and not re.search(_FINAL, answer)


def is_throttled(answer: str) -> bool:
    """Whether it is meant for the whole account, so that to go on asking would prolong it."""
    return may_pass(answer) and bool(re.search(f"(?i){_THROTTLED}", answer))


def is_not_connected(answer: str) -> bool:
    """Exchange says this when it is busy, and also when the login opens no mailbox."""
    return "authenticated but not connected" in answer.lower()
