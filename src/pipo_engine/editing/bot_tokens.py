"""Keep raw bot tokens in the system keyring. Blocking.

Each save makes an entry of its own, named by the bot's id and by chance. So a rename moves
nothing, and a save that fails halfway leaves the old token where bots.json says it is.
"""

import hashlib
import os
import re
import secrets

from pipo_lang.errors import PipoError
from pipo_runner.home import Home

__all__ = ["BotTokens", "id_of_kept"]

_KEPT = re.compile(r"keyring:pipo-bots-[0-9a-f]{12}/([0-9]+)-[0-9a-f]{16}")


def id_of_kept(reference: str) -> str | None:
    """The bot's id, if Pipo made this reference, in whichever home."""
    kept = _KEPT.fullmatch(reference)
    return kept[1] if kept else None


class BotTokens:
    def __init__(self, home: Home) -> None:
        self._service = f"pipo-bots-{hashlib.sha256(os.fsencode(home.path)).hexdigest()[:12]}"

    def keep(self, token: str) -> str | None:
        """Its reference, or None with no keyring. One that is locked or failing is an error."""
        from pipo_runner.secrets.providers.system_keyring import Entry

        entry = Entry(self._service, f"{token.partition(':')[0]}-{secrets.token_hex(8)}")
        try:
            entry.write(token)
        except PipoError as error:
            if _has_no_keyring():
                return None
            message = f"the token was not saved: {error.message}"
            raise PipoError("unavailable", message, hint=error.hint) from None
        return f"keyring:{entry}"

    def forget(self, reference: str) -> str | None:
        """Remove an entry that this home made, and leave any other. Says what went wrong."""
        if not reference.startswith(f"keyring:{self._service}/"):
            return None
        from pipo_runner.secrets.providers.system_keyring import Entry

        entry = Entry.at(reference.removeprefix("keyring:"))
        try:
            entry.delete()
        except PipoError as error:
            if error.code != "not_found":
                return f"the old token is still in the keyring, as {entry}: {error.message}"
        return None


def _has_no_keyring() -> bool:
    import keyring
    from keyring.backends import fail, null

    try:
        return isinstance(keyring.get_keyring(), fail.Keyring | null.Keyring)
    except Exception:  # noqa: BLE001 - a backend that does not load is a broken one
        return False
