"""Read and write owner.json and sessions.json. Blocking; no trio.

The files are the only state, shared by the engine and `pipo owner`. Each read looks at the disk,
so a change shows at once and nothing has to watch for one.
"""

import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial
from typing import Generic, TypeVar

import attrs

from pipo_engine.access.records import Logins, Owner, Session
from pipo_engine.private_files import locked, write_private_json
from pipo_lang.errors import PipoError
from pipo_lang.values import JsonError, Value, read_json
from pipo_runner.home import Home

__all__ = ["DamagedFile", "OwnerFiles", "RecordFile"]

Record = TypeVar("Record", bound=attrs.AttrsInstance)

_MOST_BYTES = 8 << 20
_WAY_OUT = "restore it from a backup, or run `pipo owner reset --username <name>` to replace it"


class DamagedFile(PipoError):
    def __init__(self, path: str, fault: str, *, way_out: str = _WAY_OUT) -> None:
        super().__init__("config", f"{path} {fault}", hint=way_out)


class RecordFile(Generic[Record]):
    def __init__(
        self, path: str, parse: Callable[[Value], Record], *, way_out: str = _WAY_OUT
    ) -> None:
        self.path = path
        self._damaged = partial(DamagedFile, path, way_out=way_out)
        self._parse = parse
        self._last: tuple[bytes, Record] | None = None

    def read(self) -> Record | None:
        """None only if there is no such file. Raises `DamagedFile`."""
        if not os.path.lexists(self.path):
            return None
        try:
            with open(self.path, "rb") as file:
                content = file.read(min(os.fstat(file.fileno()).st_size, _MOST_BYTES))
        except OSError as error:
            raise self._damaged(f"cannot be read: {error.strerror}") from None
        last = self._last
        if not last or last[0] != content:
            self._last = last = content, self._parsed(content)
        return last[1]

    def write(self, record: Record) -> None:
        write_private_json(self.path, attrs.asdict(record))

    def _parsed(self, content: bytes) -> Record:
        try:
            return self._parse(read_json(content.removeprefix(b"\xef\xbb\xbf")))
        except JsonError:
            raise self._damaged("is damaged: it is not valid JSON") from None
        except (TypeError, ValueError, KeyError):
            raise self._damaged("is damaged: a field is missing or wrong") from None


class OwnerFiles:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.owner = RecordFile(os.path.join(home.path, "owner.json"), _owner_from)
        self.logins = RecordFile(os.path.join(home.path, "sessions.json"), _logins_from)

    def read_logins(self) -> Logins:
        return self.logins.read() or Logins()

    def locked(self) -> AbstractContextManager[None]:
        """Hold this from a read to the write that depends on it."""
        return locked(self._home, "owner")


def _owner_from(value: Value) -> Owner:
    return _made(Owner, value)


def _logins_from(value: Value) -> Logins:
    sessions, devices = value["sessions"], value.get("devices", [])
    if not (isinstance(sessions, list) and isinstance(devices, list)):
        raise TypeError
    return Logins(sessions=tuple(_made(Session, each) for each in sessions), devices=tuple(devices))


def _made(shape: type[Record], fields: Value) -> Record:
    return shape(**{key: fields[key] for key in attrs.fields_dict(shape) if key in fields})
