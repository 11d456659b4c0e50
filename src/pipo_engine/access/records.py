"""What owner.json and sessions.json hold, and how logins begin, last and end. Pure."""

from datetime import datetime
from typing import Self

import attrs
from attrs.validators import deep_iterable, instance_of, matches_re, optional

from pipo_lang.values import iso_time

__all__ = ["USERNAME", "Logins", "Owner", "Session"]

USERNAME = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}"
_ARGON2ID = r"\$argon2id\$v=\d+\$m=\d+,t=\d+,p=\d+\$[A-Za-z0-9+/]{11,}\$[A-Za-z0-9+/]{22,}"
_SESSION_MS = 14 * 24 * 3_600_000
_SLIDES_EVERY_MS = 3_600_000  # each slide is a write
_MOST_SESSIONS = 50
_MOST_DEVICES = 20

_TEXT = instance_of(str)


def _ms_of(time: str) -> int:
    return round(datetime.fromisoformat(time).timestamp() * 1000)


def _time(_: object, __: object, value: str) -> None:
    _ms_of(value)


@attrs.frozen(kw_only=True)
class Owner:
    username: str = attrs.field(validator=matches_re(USERNAME))
    email: str | None = attrs.field(default=None, validator=optional(_TEXT))
    password_hash: str = attrs.field(validator=matches_re(_ARGON2ID), repr=False)
    epoch: int = attrs.field(validator=instance_of(int))  # sessions of any other have ended
    created_at: str = attrs.field(validator=_time)
    password_changed_at: str = attrs.field(validator=_time)

    @classmethod
    def first(cls, username: str, password_hash: str, *, email: str | None, now: int) -> Self:
        return cls(
            username=username,
            email=email,
            password_hash=password_hash,
            epoch=1,
            created_at=iso_time(now),
            password_changed_at=iso_time(now),
        )

    def logged_out(self) -> Self:
        return attrs.evolve(self, epoch=self.epoch + 1)

    def with_password(self, password_hash: str, *, now: int) -> Self:
        changed_at = iso_time(now)
        return attrs.evolve(
            self.logged_out(), password_hash=password_hash, password_changed_at=changed_at
        )


@attrs.frozen(kw_only=True)
class Session:
    digest: str = attrs.field(validator=_TEXT)
    epoch: int = attrs.field(validator=instance_of(int))
    created_at: str = attrs.field(validator=_time)
    last_used_at: str = attrs.field(validator=_time)
    expires_at: str = attrs.field(validator=_time)
    ip: str | None = None
    agent: str | None = None

    @classmethod
    def begun(cls, digest: str, owner: Owner, *, ip: str, agent: str, now: int) -> Self:
        return cls(
            digest=digest,
            epoch=owner.epoch,
            created_at=iso_time(now),
            last_used_at=iso_time(now),
            expires_at=iso_time(now + _SESSION_MS),
            ip=ip,
            agent=agent[:200],
        )

    def is_live(self, owner: Owner, now: int) -> bool:
        return self.epoch == owner.epoch and now < _ms_of(self.expires_at)

    def is_due_to_slide(self, now: int) -> bool:
        return now - _ms_of(self.last_used_at) >= _SLIDES_EVERY_MS

    def used(self, now: int) -> Self:
        until = iso_time(now + _SESSION_MS)
        return attrs.evolve(self, last_used_at=iso_time(now), expires_at=until)


@attrs.frozen(kw_only=True)
class Logins:
    sessions: tuple[Session, ...] = ()
    # Digests of the cookies of browsers that have logged in, oldest first. These admit nobody,
    # so they outlast a reset: that is when the owner must get past a stranger's failures.
    devices: tuple[str, ...] = attrs.field(default=(), validator=deep_iterable(_TEXT))

    def live(self, owner: Owner, now: int) -> tuple[Session, ...]:
        return tuple(each for each in self.sessions if each.is_live(owner, now))

    def find(self, digest: str, owner: Owner, now: int) -> Session | None:
        found = (each for each in self.sessions if each.digest == digest)
        return next((each for each in found if each.is_live(owner, now)), None)

    def begun(self, session: Session, device: str, owner: Owner, now: int) -> Self:
        """Whatever was used longest ago makes room."""
        older = sorted(self.live(owner, now), key=lambda each: _ms_of(each.last_used_at))
        devices = (*(each for each in self.devices if each != device), device)
        return attrs.evolve(
            self, sessions=(*older, session)[-_MOST_SESSIONS:], devices=devices[-_MOST_DEVICES:]
        )

    def used(self, digest: str, now: int) -> Self:
        sessions = (each.used(now) if each.digest == digest else each for each in self.sessions)
        return attrs.evolve(self, sessions=tuple(sessions))

    def without(self, digest: str) -> Self:
        return attrs.evolve(self, sessions=tuple(s for s in self.sessions if s.digest != digest))

    def all_ended(self) -> Self:
        return attrs.evolve(self, sessions=())
