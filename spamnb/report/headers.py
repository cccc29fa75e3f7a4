"""A decision as mail headers, ours and SpamAssassin's.

They are spliced into the mail's own bytes, since parsing it and writing it back would alter it.
"""

import re
from collections.abc import Sequence

from spamnb.bayes.counts import SPAM
from spamnb.bayes.decision import Decision
from spamnb.mail.header import header_end

REQUIRED = 5.0
"""SpamAssassin's customary line between ham and spam."""
_MOST_POINTS = 50.0


def with_verdict(mail: bytes, decision: Decision, spamassassin: bool) -> bytes:
    """The mail with our headers on top, and without any that came in under their names."""
    headers = [("X-Spamnb", verdict_value(decision))]
    if not spamassassin:
        return with_headers(mail, headers)
    score = points(decision)
    status = f"score={score:.1f} required={REQUIRED} tests={symbol(decision)}"
    if decision.verdict == SPAM:
        headers += [("X-Spam-Flag", "YES"), ("X-Spam-Status", f"Yes, {status}")]
    else:  # no "X-Spam-Flag: NO": spamass-milter takes any mail with that header for spam
        headers.append(("X-Spam-Status", f"No, {status}"))
    headers.append(("X-Spam-Level", "*" * int(score)))
    return with_headers(mail, headers, also_drop=["X-Spam-Flag"])


def verdict_value(decision: Decision) -> str:
    probability = decision.probabilities.get(SPAM, decision.probabilities[decision.label])
    # Only the verdict may hold the word "spam", or a loose rule would move unsure mail too.
    value = f"{decision.verdict}; probability={probability:.4f}; threshold={decision.threshold:.4f}"
    if decision.reason:
        value += f"; reason={decision.reason.partition(';')[0]}"
    return value


def points(decision: Decision) -> float:
    """The spam log-odds, shifted so that just the verdict spam reaches 5.0."""
    if not decision.evidence.known or len(decision.scores) < 2:
        return 0.0
    score = REQUIRED + decision.spam_log_odds - decision.threshold_log_odds
    if decision.verdict == SPAM:
        score = min(max(score, REQUIRED), _MOST_POINTS)
    else:
        score = min(max(score, -_MOST_POINTS), REQUIRED - 0.1)
    return round(score, 1) or 0.0  # never "-0.0"


def symbol(decision: Decision) -> str:
    """The verdict as the name of a SpamAssassin test."""
    name = decision.verdict.upper()
    return "SPAMNB_" + "".join(c if c.isascii() and c.isalnum() else "_" for c in name)


def with_headers(
    raw: bytes, headers: Sequence[tuple[str, str]], also_drop: Sequence[str] = ()
) -> bytes:
    """Put `headers` on top, behind any envelope line, and drop incoming ones of their names."""
    top, end = _envelope_end(raw), header_end(raw)
    # We end lines as the mail's first does. The envelope is the agent's, and counts only if alone.
    first_line_end = raw.find(b"\n", top) + 1 or top
    newline = "\r\n" if raw.endswith(b"\r\n", 0, first_line_end) else "\n"
    ours = "".join(f"{name}: {value}".rstrip() + newline for name, value in headers)
    kept = _without_fields(raw[top:end], [*dict(headers), *also_drop])
    return b"".join((raw[:top], ours.encode(), kept, memoryview(raw)[end:]))


def _envelope_end(raw: bytes) -> int:
    """The length of the "From " line that a delivery agent puts first, or 0."""
    end = raw.find(b"\n") + 1 if raw.startswith(b"From ") else 0
    is_from_field = raw[5:end].lstrip(b" \t").startswith(b":")
    return 0 if is_from_field else end


def _without_fields(head: bytes, names: Sequence[str]) -> bytes:
    lowered = head.lower()
    present = [name for name in names if name.lower().encode() in lowered]
    if not present:  # as in most mail, which then need not wait for a pattern to compile
        return head
    # "(?>" as Python before 3.11.5 loses its place after "(?:...)*+".
    whole_field = rb"(?im)^(?:%b)[ \t]*+:.*+(?>\n[ \t].*+)*+\n?" % "|".join(present).encode()
    return re.sub(whole_field, b"", head)
