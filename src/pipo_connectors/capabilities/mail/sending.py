"""The home's mail server, confined to the recipients and the files that a step was granted."""

from collections.abc import Sequence

import attrs

from pipo_connectors.capabilities.attachments import Attachments
from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.mail.letters import Letter
from pipo_connectors.capabilities.mail.smtp import MailServer
from pipo_connectors.failures import StepError

__all__ = ["Mail"]

_ATTACHED_BYTES = 25 << 20


@attrs.frozen
class Mail:
    _server: MailServer
    _clock: Clock
    _recipients: frozenset[str] | None  # None: anyone
    _attachments: Attachments

    async def send(self, letter: Letter, *, attach: Sequence[str] = ()) -> str:
        """Give the Message-ID, or raise `StepError`."""
        for each in letter.to:
            if self._recipients is not None and each.mailbox not in self._recipients:
                message = f"this step may not write to {each.mailbox}"
                raise StepError("breach", message, hint="see `pipo effects`")
        return await self._clock.in_thread(self._send, letter, attach)

    def _send(self, letter: Letter, paths: Sequence[str]) -> str:
        files, room = [], _ATTACHED_BYTES
        for path in dict.fromkeys(paths):
            files.append(self._attachments.read(path, room=room))
            room -= len(files[-1].content)
        return self._server.send(attrs.evolve(letter, attachments=files))
