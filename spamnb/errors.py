"""The failures that a user can cause or cure."""


class SpamnbError(Exception):
    """A failure whose message names the cause and, where there is one, the cure."""


class Unreadable(SpamnbError):
    """A mail or file that no retry will make readable: past a limit, or not mail at all."""


class PastLimit(Unreadable):
    """A mail that is too large or too deep to be read. It still gets a verdict: unsure."""
