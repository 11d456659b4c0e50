"""approvals.json: which agent wrote which files, and what was decided. Blocking; no trio."""

import os
from typing import Annotated, Literal

import attrs
import msgspec

from pipo_engine.private_files import locked, write_private_json
from pipo_lang.errors import PipoError
from pipo_lang.values import read_json
from pipo_runner.home import Home, is_pipeline_name

__all__ = ["AUTO_APPROVE", "Record", "Records", "State", "is_same_file"]

State = Literal["pending", "approved", "rejected"]

AUTO_APPROVE = "auto_approve"

_Absolute = Annotated[str, msgspec.Meta(pattern=r"^/[^\x00]*$")]
_Inside = Annotated[str, msgspec.Meta(pattern=r"^\w[\w.-]*(/\w[\w.-]*)*$")]

_WAY_OUT = (
    "restore it from a backup; or move it away and delete or read the folders that agents wrote, "
    "since they will then count as your own"
)


@attrs.frozen(kw_only=True)
class Record:
    name: str
    file: _Absolute
    files: list[_Inside]  # relative to the folder; the source is one of them
    by: str
    reason: str | None
    hash: str  # of the files that `state` is about
    state: State
    requested_at: str
    decided_at: str | None = None
    decided_by: str | None = None
    note: str | None = None
    digests: dict[str, str] = attrs.Factory(dict)  # of each file as the agent wrote it
    folder_id: str = ""  # the folder's mark holds it too
    is_whole: bool = True  # false from before the first file is placed until after the last
    replaces_decided: bool = False  # a human may take it for the one that they saw

    @property
    def folder(self) -> str:
        return os.path.dirname(self.file)


class Records:
    def __init__(self, home: Home) -> None:
        self._home = home
        self.path = os.path.join(home.path, "approvals.json")
        self._last: tuple[bytes, dict[str, Record]] = (b"", {})

    def read(self) -> dict[str, Record]:
        """Without those whose folder and journal are both gone. Raises `PipoError` at damage."""
        return {
            name: record
            for name, record in self._stored().items()
            if os.path.lexists(record.folder) or self._home.has_pipeline(name)
        }

    def of_file(self, file: str) -> Record | None:
        return next((each for each in self.read().values() if is_same_file(file, each.file)), None)

    def put(self, record: Record) -> None:
        with locked(self._home, "approvals"):
            # One that is left out may be on a disk that comes back, and must not pass as a human's.
            records = self._stored() | {record.name: record}
            fields = {name: attrs.asdict(each) for name, each in records.items()}
            write_private_json(self.path, {"approvals": fields})

    def _stored(self) -> dict[str, Record]:
        if not os.path.lexists(self.path):
            return {}
        try:
            with open(os.open(self.path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                content = file.read() or b""
        except OSError as error:
            raise self._damage(f"cannot be read: {error.strerror}") from None
        last = self._last
        if not content or content != last[0]:
            self._last = last = content, self._parsed(content)
        return last[1]

    def _parsed(self, content: bytes) -> dict[str, Record]:
        try:
            records = msgspec.convert(read_json(content)["approvals"], dict[str, Record])
        except PipoError:
            raise self._damage("is damaged: it is not valid JSON") from None
        except (msgspec.ValidationError, TypeError, KeyError):
            raise self._damage("is damaged: a field is missing or wrong") from None
        if not all(name == each.name and is_pipeline_name(name) for name, each in records.items()):
            raise self._damage("is damaged: a pipeline's name is wrong")
        return records

    def _damage(self, fault: str) -> PipoError:
        return PipoError("config", f"{self.path} {fault}", hint=_WAY_OUT)


def is_same_file(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return os.path.realpath(one) == os.path.realpath(other)
