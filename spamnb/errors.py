"""The failures that a user can cause or cure."""


class SpamnbError(Exception):
    """A failure whose message names the cause and, where there is one, the cure."""

    is_passing = False
    """Whether it is likely to pass and has not lasted yet, so that cron need not hear of it."""


class Unlisted(SpamnbError):
    """One folder cannot be listed. What it holds is then unknown, and never taken for nothing."""


class Unreadable(SpamnbError):
    """A mail or file that no retry will make readable: past a limit, or not mail at all."""


class PastLimit(Unreadable):
    """A mail that is too large or too deep to be read. It still gets a verdict: unsure."""
