"""The `email` tap and output: one mail for each attempt."""

from collections.abc import Sequence

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.mail import Letter, Mail
from pipo_connectors.email.addresses import require_addresses
from pipo_connectors.email.manifest import EmailSettings, entries_of
from pipo_connectors.outputs import Write, Written
from pipo_lang.values import Value, as_text, write_json_indented

__all__ = ["EmailOutput", "EmailTap"]


@attrs.frozen
class _Mailer:
    _written: EmailSettings
    _mail: Mail
    _clock: Clock

    async def send(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        written = self._written
        text = None if written.text is None else _body(settings.get("text"))
        html = None if written.html is None else as_text(settings.get("html"))
        letter = Letter(
            key=f"{meta['pipeline']} {meta['node']} {key}",
            time=self._clock.now(),
            to=require_addresses(entries_of(settings["to"]), setting="to"),
            subject=as_text(settings.get("subject")),
            text=_body(data) if text is None and html is None else text,
            html=html,
            reply_to=require_addresses(
                filter(None, entries_of(settings.get("reply_to"))), setting="reply_to"
            ),
        )
        # A path that renders to nothing is an error, not a mail without its attachment.
        paths = [] if written.attach is None else settings.get("attach")
        attach = [as_text(path) for path in (paths if isinstance(paths, list) else [paths])]
        message_id = await self._mail.send(letter, attach=attach)
        return {"message_id": message_id, "to": [each.mailbox for each in letter.to]}


def _body(content: Value) -> str:
    return write_json_indented(content) if isinstance(content, dict | list) else as_text(content)


class EmailTap:
    def __init__(self, settings: EmailSettings, *, mail: Mail, clock: Clock) -> None:
        self._mailer = _Mailer(settings, mail, clock)

    async def call(self, settings: dict[str, Value], data: Value, key: str, meta: Value) -> Value:
        await self._mailer.send(settings, data, key, meta)
        return data


class EmailOutput:
    def __init__(
        self, settings: EmailSettings, fields: Sequence[str], *, mail: Mail, clock: Clock
    ) -> None:
        self._mailer = _Mailer(settings, mail, clock)

    async def send(self, writes: Sequence[Write]) -> list[Written]:
        send = self._mailer.send
        return [Written(await send(w.settings, w.record, w.key, w.meta)) for w in writes]
