"""The key under which release 1.0 filed a mail, so that a mail in its models is known again.

This must give 1.0's answers for good, so it shares no code with the rest of the package.
"""

import codecs
import os
import re
from hashlib import sha256

_VALUE = rb".*+(?>\n[ \t].*+)*+"
_FIELD_RUN = re.compile(rb"(?>(?!--)[!-9;-~]++[ \t]*+:%b\n?)*+" % _VALUE)
_MAIL_FIELD = re.compile(
    rb"^(?:from|to|cc|subject|date|received|message-id|return-path|delivered-to|reply-to|sender"
    rb"|mime-version|content-(?:type|transfer-encoding|disposition)|x-[\w-]++)[ \t]*+:",
    re.I | re.M,
)
_IGNORED_FIELD = re.compile(
    rb"\n(?i:x-spam[\w-]*+|x-bogosity|x-rspamd[\w-]*+|x-dspam[\w-]*+|x-crm114[\w-]*+"
    rb"|x-[\w-]{0,20}antispam[\w-]*+|x-ms-exchange-organization-scl"
    rb"|x-gmail-labels|x-gm-[\w-]++|x-label|x-keywords|x-folder"
    rb"|status|x-status|x-uidl?|x-tuid|x-imap(?:base)?|x-mozilla-[\w-]++|x-account-key"
    rb"|x-evolution[\w-]*+|content-length|lines"
    rb"|return-path|delivered-to|x-original-to|envelope-to|delivery-date)[ \t]*+:%b" % _VALUE
)
_DATE = (
    rb"\w{3} +\d\d? +\d\d?:\d\d(?::\d\d)?(?: +[\w+-]{1,6}){0,2} +\d{4}"
    rb"|\d\d? \w{3} \d{4} \d\d?:\d\d:\d\d|\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d"
)
_ENVELOPE = rb"From (?:-? ?(?=\r?\n)|[^\n]{0,200}?(?<= )(?:%b)[^\r\n]{0,80}+)" % _DATE
_LEAD = re.compile(
    rb"(?>[ \t]*+\n|\xef\xbb\xbf|>?%b *+(?:\n|\Z)|>?From [^\s:].*+\n(?=[\w-]++:)"
    rb"|X-Spam(?:nb|-Flag|-Status|-Level):.*+\n)*+" % _ENVELOPE
)
_QUOTED_FROM = re.compile(rb"\n>++From ")
_HEADER_BYTES = 1_000_000


def format_1_key(raw: bytes, text_path: str) -> str:
    if not text_path:
        return identity_v1(raw)
    return f"{identity_v1(raw)}+{sha256(os.fsencode(text_path)).hexdigest()[:12]}"


def identity_v1(raw: bytes) -> str:
    if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raw = raw.decode("utf-16", "replace").encode()
    data = raw.replace(b"\r", b"" if b"\n" in raw else b"\n")
    lead = _LEAD.match(data, 0, _HEADER_BYTES)
    start = lead.end() if lead else 0
    end = _header_end(data, start)
    if not _MAIL_FIELD.search(data[start:end]):
        end = start
    head = _IGNORED_FIELD.sub(b"", b"\n" + data[start:end])
    digest = sha256(_unquoted(head) + b"\n\n")
    digest.update(_unquoted(data[end:]))
    return digest.hexdigest()[:32]


def _header_end(data: bytes, start: int) -> int:
    stop = min(len(data), start + _HEADER_BYTES + 1)
    end = _run_end(data, start, stop)
    if start < end < stop and data[end] != ord("\n"):
        for mark in (b"\n\n", b"\n--"):
            if (found := data.find(mark, end - 1, stop)) >= 0:
                stop = found + 1
        while later_field := _MAIL_FIELD.search(data, end, stop):
            end = _run_end(data, later_field.start(), stop)
    return end


def _run_end(data: bytes, start: int, stop: int) -> int:
    run = _FIELD_RUN.match(data, start, stop)
    return run.end() if run else start


def _unquoted(lines: bytes) -> bytes:
    if b">From " in lines:
        lines = _QUOTED_FROM.sub(b"\nFrom ", b"\n" + lines, 100_000)
    return lines.rstrip().lstrip(b"\n")
