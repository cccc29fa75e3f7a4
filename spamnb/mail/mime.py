"""Read a mail as its reader would see it."""

from spamnb.mail import limits
from spamnb.mail.body import Body
from spamnb.mail.canonical import Canonical
from spamnb.mail.decoding import header_text
from spamnb.mail.invisible import as_read, collapsed
from spamnb.mail.parts import Content, Part


class Mail:
    """A mail's header fields, its text, and what else its parts hold."""

    text: str
    """What a reader sees of the body."""
    hidden_text: str
    """What the body says besides, in hidden HTML or in an alternative that is not shown."""

    def __init__(self, source: Canonical) -> None:
        self.fields = [*source.fields]
        root = Part(self.fields, 0)
        body = Body(root, source.body)
        self._charset = body.charset
        self._source = source
        self.subject = self.decode(root.subject)
        self.part_types = [part.description for part in body.parts]
        self.file_names = [part.file_name for part in body.parts if part.file_name]
        shown, unshown = body.shown_and_unshown()
        self.links = [link for content in shown for link in content.links]
        self.text = _joined([content.text for content in shown])
        self.hidden_text = _hidden_text(shown, unshown, self.text)

    @property
    def size(self) -> int:
        from spamnb.mail.attachments import with_attachments_cut  # a delivery never needs it

        return len(self._source.head) + len(with_attachments_cut(self._source.body))

    def decode(self, value: bytes) -> str:
        """A header value as text. Raw 8-bit bytes are taken to be in the body's charset."""
        return as_read(header_text(value, self._charset))


def _joined(texts: list[str]) -> str:
    return limits.both_ends("\n".join(filter(None, texts)), limits.TEXT_CHARACTERS)


def _hidden_text(shown: list[Content], unshown: list[Content], seen: str) -> str:
    unseen = [content.hidden_text for content in shown + unshown if content.hidden_text]
    unseen += [content.text for content in unshown if content.text]
    if not unseen:
        return ""
    from spamnb.mail.alternatives import differing

    unseen = [limits.both_ends(text, limits.TEXT_CHARACTERS) for text in unseen]
    return collapsed(_joined(differing(unseen, seen)))
