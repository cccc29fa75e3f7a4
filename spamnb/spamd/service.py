"""The answer to each request, from the model of its user."""

import os
import re
import sys
from contextlib import suppress

from spamnb.bayes.counts import HAM, SPAM
from spamnb.bayes.decision import Decision
from spamnb.classifier import Classifier
from spamnb.errors import SpamnbError, Unreadable
from spamnb.learning.correction import correct
from spamnb.mail.header import header_end
from spamnb.report.cells import printable
from spamnb.report.headers import REQUIRED, points, symbol, verdict_value, with_verdict
from spamnb.report.text import report_text
from spamnb.scoring.judge import Options
from spamnb.spamd.protocol import Refusal, Request, reply

MOST_OPEN = 16
MOST_OPEN_BYTES = 100_000_000
"""Of the open users' files together. An open model takes at most about its file's size."""

# No slash and no leading dot, so that the file lies in the folder and is no one else's.
_USER = re.compile(r"\w[\w.@+=-]{0,199}", re.A)
_EXTENSION = re.compile(r"\+[^@]*")


def log(message: str) -> None:
    """The server's log is its stderr, which systemd puts in the journal."""
    with suppress(OSError):
        # One write for the line, so that the lines of two processes do not mix.
        print(f"spamnb: {printable(message)}\n", end="", file=sys.stderr, flush=True)


class Models:
    """Which model serves a user, and the few that are kept open."""

    def __init__(self, site: str, folder: str | None, options: Options) -> None:
        # A user's model stores this path, and may be opened from any working directory.
        self.site = os.path.abspath(site)
        self._folder, self._options = folder, options
        self._open: dict[str, Classifier] = {}  # the longest unused first

    def path_for(self, user: str) -> str | None:
        """Where the user's own model belongs, or None for a name that cannot have one."""
        if self._folder is None:
            return self.site
        if not _USER.fullmatch(user):
            return None
        # The sender spells the address, and must not get past a user's model by that.
        exact = os.path.join(self._folder, f"{user}.joblib")
        usual = os.path.join(self._folder, f"{_EXTENSION.sub('', user).lower()}.joblib")
        return usual if os.path.exists(usual) and not os.path.exists(exact) else exact

    def classifier_for(self, user: str) -> Classifier:
        """The user's model as it is on disk now, or else the site's."""
        path = self.path_for(user)
        if path is None or not os.path.exists(path):
            path = self.site
        classifier = self._open.pop(path, None)
        if classifier is None or not classifier.file.is_current():
            classifier = Classifier(path, self._options)
            self._make_room(os.path.getsize(path))
        self._open[path] = classifier
        return classifier

    def _make_room(self, size: int) -> None:
        # An outdated model would keep an outdated copy of the site's in memory too.
        self._open = {path: kept for path, kept in self._open.items() if kept.file.is_current()}
        sizes = {path: os.path.getsize(path) for path in self._open if path != self.site}
        while sizes and (len(sizes) >= MOST_OPEN or size + sum(sizes.values()) > MOST_OPEN_BYTES):
            longest_unused = next(iter(sizes))
            del sizes[longest_unused], self._open[longest_unused]


class Service:
    def __init__(self, models: Models, may_tell: bool) -> None:
        self.models, self._may_tell = models, may_tell

    def answer(self, request: Request) -> bytes:
        """Never raises: a failure is logged, and answered with an error status."""
        try:
            return self._answer(request)
        except Refusal as error:
            refusal, cause = error, str(error)
        except (SpamnbError, OSError) as error:
            # The cause names paths, so it goes to the log and not to the client.
            refusal, cause = Refusal("EX_TEMPFAIL", "see the server's log"), str(error)
        except Exception as error:
            refusal, cause = Refusal("EX_SOFTWARE", type(error).__name__), repr(error)
        log(f"refused {request.command} for {request.user or 'no user'}: {cause}")
        return refusal.reply()

    def _answer(self, request: Request) -> bytes:
        match request.command:
            case "PING":
                return b"SPAMD/1.5 0 PONG\r\n"
            case "SKIP":
                return b""
            case "TELL":
                return self._tell(request)
        mail = request.mail()
        decision = self.models.classifier_for(request.user).classify(mail)
        body = _reply_body(request.command, mail, decision)
        headers = [f"Spam: {decision.verdict == SPAM} ; {points(decision):.1f} / {REQUIRED}"]
        # Exim asks in version 1.2, and reads nothing but the Spam line before the report.
        if request.version >= (1, 3) or request.command in ("PROCESS", "HEADERS"):
            headers.insert(0, f"Content-length: {len(body)}")
        return reply(headers, body)

    def _tell(self, request: Request) -> bytes:
        if not self._may_tell:
            raise Refusal("EX_NOPERM", "TELL over TCP needs --allow-tell")
        path = self.models.path_for(request.user)
        if path is None:
            raise Refusal("EX_NOUSER", "that user name cannot have a model")
        learn = "local" in request.headers.get("set", "").lower()
        forget = "local" in request.headers.get("remove", "").lower()
        label = request.headers.get("message-class", "").lower()
        if learn and (forget or label not in (HAM, SPAM)):
            raise Refusal("EX_PROTOCOL", "Set needs a Message-class, and no Remove")
        if not (learn or forget):
            return reply([])
        # A user's new model is counted on top of the site's.
        site = self.models.site
        below = site if path != site and os.path.exists(site) else None
        try:
            is_changed = correct(path, request.mail(), label if learn else None, below)
        except Unreadable as problem:
            raise Refusal("EX_DATAERR", f"the mail cannot be learned: {problem}") from None
        done = "DidSet: local" if learn else "DidRemove: local"
        return reply([done] if is_changed else [])


def _reply_body(command: str, mail: bytes, decision: Decision) -> bytes:
    if command in ("PROCESS", "HEADERS"):
        wanted = mail if command == "PROCESS" else mail[: header_end(mail)]
        return with_verdict(wanted, decision, spamassassin=True)
    if command == "REPORT" or (command == "REPORT_IFSPAM" and decision.verdict == SPAM):
        # Exim gets no mail back, so its recipe takes our header from the report's last line.
        report = f"{report_text(decision)}\nX-Spamnb: {verdict_value(decision)}\n"
        return report.encode("ascii", "backslashreplace")
    return symbol(decision).encode() if command == "SYMBOLS" else b""
