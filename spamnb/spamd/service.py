"""The answer to each request."""

from spamnb.bayes.counts import HAM, SPAM
from spamnb.bayes.decision import Decision
from spamnb.errors import SpamnbError, Unreadable
from spamnb.learning.correction import correct
from spamnb.mail.splice import header_end
from spamnb.report.headers import REQUIRED, points, symbol, verdict_value, with_verdict
from spamnb.report.text import report_text
from spamnb.spamd.log import log
from spamnb.spamd.models import Models
from spamnb.spamd.protocol import Refusal, Request, reply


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
        return self._classify(request)

    def _classify(self, request: Request) -> bytes:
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
        if not is_changed:
            return reply([])
        return reply(["DidSet: local" if learn else "DidRemove: local"])


def _reply_body(command: str, mail: bytes, decision: Decision) -> bytes:
    match command:
        case "PROCESS":
            return with_verdict(mail, decision, spamassassin=True)
        case "HEADERS":
            return with_verdict(mail[: header_end(mail)], decision, spamassassin=True)
        case "SYMBOLS":
            return symbol(decision).encode()
        case "REPORT":
            return _report(decision)
        case "REPORT_IFSPAM" if decision.verdict == SPAM:
            return _report(decision)
    return b""


def _report(decision: Decision) -> bytes:
    # Exim gets no mail back, so its recipe takes our header from the report's last line.
    report = f"{report_text(decision)}\nX-Spamnb: {verdict_value(decision)}\n"
    return report.encode("ascii", "backslashreplace")
