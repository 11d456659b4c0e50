"""A mail, and its form on the wire. No text in it can become a header."""

import hashlib
import mimetypes
import re
from collections.abc import Sequence
from email.header import Header
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formataddr, formatdate

import attrs

from pipo_connectors.capabilities.attachments import Attachment
from pipo_connectors.email.addresses import Address

__all__ = ["Letter"]

# The library would decode a header that looks encoded, line breaks and all. So headers are
# encoded here, and passed on untouched.
_POLICY = SMTP.clone(cte_type="7bit", refold_source="none")
_BREAKS = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")
_LONGEST_SUBJECT = 900
_LONGEST_NAME = 100


@attrs.frozen(kw_only=True)
class Letter:
    key: str  # equal keys give equal Message-IDs
    time: int  # in ms
    to: Sequence[Address]
    subject: str
    text: str | None = None
    html: str | None = None
    reply_to: Sequence[Address] = ()
    attachments: Sequence[Attachment] = ()

    def message_id(self, sender: Address) -> str:
        digest = hashlib.sha256(self.key.encode(errors="replace")).hexdigest()[:32]
        return f"<{digest}@{sender.mailbox.partition('@')[2]}>"

    def on_the_wire(self, sender: Address) -> bytes:
        message = EmailMessage(_POLICY)
        headers = {
            "From": _listed([sender]),
            "To": _listed(self.to),
            "Reply-To": _listed(self.reply_to),
            "Subject": _subject(self.subject),
            "Date": formatdate(self.time / 1000, usegmt=True),
            "Message-ID": self.message_id(sender),
            "Auto-Submitted": "auto-generated",  # spares the sender out-of-office answers
        }
        for name, value in headers.items():
            if value:
                message.set_raw(name, value)
        if self.text is None and self.html is not None:
            message.set_content(self.html, subtype="html")
        else:
            message.set_content(self.text or "")
            if self.html is not None:
                message.add_alternative(self.html, subtype="html")
        for name, content in self.attachments:
            main, _, sub = _media_type(name).partition("/")
            message.add_attachment(content, maintype=main, subtype=sub, filename=name)
        return message.as_bytes()


def _line(text: str, longest: int) -> str:
    return _BREAKS.sub(" ", text[:longest]).strip()


def _subject(text: str) -> str:
    line = _line(text, _LONGEST_SUBJECT)
    is_plain = line.isascii() and "=?" not in line
    return Header(line, "us-ascii" if is_plain else "utf-8", header_name="Subject").encode()


def _listed(addresses: Sequence[Address]) -> str:
    return ",\n ".join(formataddr((_line(a.name, _LONGEST_NAME), a.mailbox)) for a in addresses)


def _media_type(name: str) -> str:
    guess, compression = mimetypes.guess_type(f"./{name}")
    # Those two may not be sent in base64.
    if not guess or compression or guess.startswith(("message/", "multipart/")):
        return "application/octet-stream"
    return guess
