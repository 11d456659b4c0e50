"""Every change to the owner and the sessions, each under the files' lock. Blocking; no trio.

Sessions are written before the owner. A crash in between then ends them for nothing, where the
other order could revive them under an epoch that has started again from 1.
"""

import os
from contextlib import suppress
from typing import NamedTuple, TypeVar

import attrs

from pipo_engine.access.files import DamagedFile, OwnerFiles, RecordFile
from pipo_engine.access.records import Logins, Owner, Session
from pipo_engine.private_files import changing
from pipo_lang.errors import PipoError

__all__ = ["Account", "Reset", "no_owner_yet"]

Record = TypeVar("Record", Owner, Logins)


class Reset(NamedTuple):
    owner: Owner
    created: bool
    sessions_ended: int
    set_aside: list[str]  # where damaged files are now


@attrs.frozen
class Account:
    files: OwnerFiles

    def owner(self) -> Owner:
        if not (owner := self.files.owner.read()):
            raise no_owner_yet()
        return owner

    def log_in(
        self, seen: Owner | None, owner: Owner, session: Session, device: str, now: int
    ) -> bool:
        """Begin a session, and put `owner` in the place of `seen` if they differ.

        False if `seen` has changed since it was read: a reset beats a slow login.
        """
        with self.files.locked():
            if self.files.owner.read() != seen:
                return False
            logins = self.files.read_logins()
            kept = logins if owner == seen else logins.all_ended()
            self.files.logins.write(kept.begun(session, device, owner, now))
            if owner != seen:
                self.files.owner.write(owner)
            return True

    def extend(self, digest: str, now: int) -> None:
        with self.files.locked():
            self.files.logins.write(self.files.read_logins().used(digest, now))

    def log_out(self, digest: str) -> None:
        with self.files.locked():
            self.files.logins.write(self.files.read_logins().without(digest))

    def log_out_all(self) -> None:
        with self.files.locked():
            owner = self.owner()
            self.files.logins.write(self.files.read_logins().all_ended())
            self.files.owner.write(owner.logged_out())

    def set_email(self, email: str | None) -> None:
        with self.files.locked():
            self.files.owner.write(attrs.evolve(self.owner(), email=email))

    def name_after_reset(self, username: str | None) -> str:
        if username:
            return username
        if owner := self.files.owner.read():
            return owner.username
        hint = "name one: `pipo owner reset --username <name>`"
        raise PipoError("usage", "this home has no owner yet", hint=hint)

    def reset(self, username: str, password_hash: str, now: int) -> Reset:
        """For whoever can write to the home. This alone replaces a damaged file."""
        set_aside: list[str] = []
        with self.files.locked():
            logins = _read_or_set_aside(self.files.logins, set_aside) or Logins()
            self.files.logins.write(logins.all_ended())
            if old := _read_or_set_aside(self.files.owner, set_aside):
                owner = attrs.evolve(old.with_password(password_hash, now=now), username=username)
            else:
                owner = Owner.first(username, password_hash, email=None, now=now)
            self.files.owner.write(owner)
        return Reset(owner, not old, len(logins.live(old, now)) if old else 0, set_aside)


def no_owner_yet() -> PipoError:
    hint = "create one on its machine with `pipo owner reset --username <name>`"
    return PipoError("owner_setup_required", "this engine has no owner yet", hint=hint)


def _read_or_set_aside(file: RecordFile[Record], set_aside: list[str]) -> Record | None:
    with suppress(DamagedFile):
        return file.read()
    with changing(file.path):
        os.replace(file.path, kept := f"{file.path}.damaged")
    set_aside.append(kept)
    return None
