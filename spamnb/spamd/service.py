"""The answer to each request."""

import sys
from contextlib import suppress

from spamnb.bayes.counts import HAM, SPAM
from spamnb.bayes.decision import Decision
from spamnb.errors import SpamnbError, Unreadable
from spamnb.learning.correction import correct
from spamnb.mail.splice import header_end
from spamnb.report.cells import printable
from spamnb.report.headers import REQUIRED, points, symbol, verdict_value, with_verdict
from spamnb.report.text import report_text
from spamnb.spamd.models import Models
from spamnb.spamd.protocol import Refusal, Request, reply


def log(message: str) -> None:
    """The server's log is its stderr, which systemd puts in the journal."""
    with suppress(OSError):
        # One write for the line, so that the lines of two processes do not mix.
        print(f"spamnb: {printable(message)}\n", end="", file=sys.stderr, flush=True)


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
        site = self.models.site_below(path)
        try:
            is_changed = correct(path, request.mail(), label if learn else None, site)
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
