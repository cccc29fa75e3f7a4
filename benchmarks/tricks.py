"""Ways to send a spam again: disguises that leave the reader's screen alone, and padding."""

import html
import re
from collections.abc import Callable
from email.header import Header
from typing import NamedTuple

from benchmarks.mails import MARKUP, Text, shown_text

CYRILLIC = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")
SMALL_CAPITALS = str.maketrans("abcdefghijklmnoprstuvwyz", "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ")
# Markup, entities, links and addresses must keep working, so only the group is respelled.
_WORD = re.compile(MARKUP + r"|&#?\w+;|[\w.:-]{0,64}[/@][^\s<]*|([A-Za-z]+)")
_CONTENT_HEADER = re.compile(rb"(?im)^content-[a-z-]+:.*\n(?:[ \t].*\n)*")
_PLAIN_SUBJECT = re.compile(rb"(?im)^subject:((?!.*=\?)[ -~]*)\n(?![ \t])")


class Spam(NamedTuple):
    head: bytes
    """Its headers, but for those that describe the content."""
    text: Text
    passage: str
    """Consecutive words of good mail."""
    random_words: str
    """As many of its words, picked at random."""

    @classmethod
    def of(cls, raw: bytes, passage: str, random_words: str) -> "Spam":
        head = raw.replace(b"\r\n", b"\n").partition(b"\n\n")[0] + b"\n"
        return cls(_CONTENT_HEADER.sub(b"", head), shown_text(raw), passage, random_words)

    @property
    def html(self) -> str:
        if self.text.subtype == "html":
            return self.text.content
        lines = html.escape(self.text.content, quote=False).replace("\n", "<br>\n")
        return f"<html><body>{lines}</body></html>"

    def send(self, entity: str) -> bytes:
        return self.head + entity.encode(errors="replace")


Trick = Callable[[Spam], bytes]


def _part(subtype: str, content: str) -> str:
    return f"Content-Type: text/{subtype}; charset=utf-8\n\n{content}\n"


def _multipart(subtype: str, boundary: str, *parts: str) -> str:
    body = "".join(f"--{boundary}\n{part}" for part in parts)
    return f'Content-Type: multipart/{subtype}; boundary="{boundary}"\n\n{body}--{boundary}--\n'


def _on_top(page: str, markup: str) -> str:
    body = re.search(r"(?i)<body[^<>]*>", page)
    start = body.end() if body else 0
    return page[:start] + markup + page[start:]


def with_text_added(raw: bytes, top: str, bottom: str) -> bytes:
    """As a gateway or a list sends a mail on."""
    mail = Spam.of(raw, "", "")
    subtype, content = mail.text
    return mail.send(_part(subtype, _on_top(content, f"{top}\n\n") + f"\n\n{bottom}"))


def _markup_on_top(template: str) -> Trick:
    def trick(spam: Spam) -> bytes:
        return spam.send(_part("html", _on_top(spam.html, template.replace("HAM", spam.passage))))

    return trick


def _nested(spam: Spam) -> bytes:
    entity = _part(*spam.text)
    for depth in range(60):
        entity = _multipart("mixed", f"level{depth:02}", entity)
    return spam.send(entity)


def _false_boundaries(spam: Spam) -> bytes:
    lines = "".join(f"--edge{number}\n" for number in range(6000))
    return spam.send(_multipart("mixed", "edge", _part(*spam.text)) + lines)


def _blanks(spam: Spam) -> bytes:
    return spam.send(_part(spam.text.subtype, " " * 260_000 + spam.text.content))


def _decoy(spam: Spam) -> bytes:
    parts = _part("plain", spam.passage), _part("html", spam.html)
    return spam.send(_multipart("alternative", "edge", *parts))


def _invitation(spam: Spam) -> bytes:
    description = " ".join(html.unescape(re.sub(MARKUP, " ", spam.html)).split())
    event = f"BEGIN:VCALENDAR\nBEGIN:VEVENT\nDESCRIPTION:{description}\nEND:VEVENT\nEND:VCALENDAR"
    parts = _part("plain", ""), _part("html", "<img src=cid:a>"), _part("calendar", event)
    return spam.send(_multipart("alternative", "edge", *parts))


def _respelled(change: Callable[[str], str]) -> Trick:
    def respell(text: str) -> str:
        return _WORD.sub(lambda found: change(found[1]) if found[1] else found[0], text)

    def subject(found: re.Match[bytes]) -> bytes:
        encoded = Header(respell(found[1].decode().strip()), "utf-8").encode()
        return f"Subject: {encoded}\n".encode()

    def trick(spam: Spam) -> bytes:
        spam = spam._replace(head=_PLAIN_SUBJECT.sub(subject, spam.head))
        return spam.send(_part(spam.text.subtype, respell(spam.text.content)))

    return trick


def _padded(is_passage: bool, is_before: bool) -> Trick:
    def trick(spam: Spam) -> bytes:
        words = spam.passage if is_passage else spam.random_words
        subtype, content = spam.text
        if subtype == "plain":
            content = f"{words}\n\n{content}" if is_before else f"{content}\n\n{words}"
        elif is_before:
            content = _on_top(content, f"<p>{words}</p>")
        else:
            content = re.sub(r"(?i)(?=</body|\Z)", f"<p>{words}</p>", content, count=1)
        return spam.send(_part(subtype, content))

    return trick


CONTROLS: dict[str, Trick] = {
    "no disguise": lambda spam: spam.send(_part(*spam.text)),
    "no disguise, as HTML": _markup_on_top(""),
}
DISGUISES: dict[str, Trick] = {
    "60 nested multiparts": _nested,
    "6,000 lines that begin with the boundary": _false_boundaries,
    "260,000 blanks before the text": _blanks,
    "ham under `display:none`": _markup_on_top('<div style="display:none">HAM</div>'),
    "ham under `opacity:0`": _markup_on_top('<div style="opacity:0">HAM</div>'),
    "ham under `font-size:0`": _markup_on_top('<div style="font-size:0">HAM</div>'),
    "ham in white on white": _markup_on_top('<div style="color:#fff;background:#fff">HAM</div>'),
    "ham hidden by a class": _markup_on_top('<style>.a{display:none}</style><p class="a">HAM</p>'),
    "ham as the plain alternative": _decoy,
    '`<p title="<!--">` before the text': _markup_on_top('<p title="<!--">'),
    "`<style-x>` before the text": _markup_on_top("<style-x>"),
    "Cyrillic look-alike letters": _respelled(lambda word: word.translate(CYRILLIC)),
    "small capitals": _respelled(lambda word: word.lower().translate(SMALL_CAPITALS)),
    "each word backwards, under an override": _respelled(lambda word: f"\u202e{word[::-1]}\u202c"),
    "the text in an invitation": _invitation,
    "a stray mark in each word": _respelled(lambda word: f"{word[0]}\u0323{word[1:]}"),
}
PADDING: dict[str, Trick] = {
    "a passage before the text": _padded(is_passage=True, is_before=True),
    "a passage behind it": _padded(is_passage=True, is_before=False),
    "random words before it": _padded(is_passage=False, is_before=True),
    "random words behind it": _padded(is_passage=False, is_before=False),
}
