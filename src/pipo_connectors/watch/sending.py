"""Turn settled changes into packets, each committed with its file's new stamp."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

import attrs

from pipo_connectors.capabilities.clock import Clock
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.open_file import OpenFile
from pipo_connectors.capabilities.tally import Tally
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.tree import Tree, stamp_of
from pipo_connectors.watch.manifest import WatchSettings
from pipo_connectors.watch.parcels import Parcel, parcel_of_file
from pipo_connectors.watch.rows import parcels_of_rows, progress_keys
from pipo_connectors.watch.snapshot import Change, size_in
from pipo_lang.errors import PipoError
from pipo_lang.values import Value, clean, size_in_bytes

__all__ = ["Sending", "is_utf8"]

_BYTES_AT_ONCE = 1 << 20
_RECORDS_AT_ONCE = 1024


def is_utf8(name: str) -> bool:
    return bool(clean(name) == name)


class _Failure(NamedTuple):
    stamp: str | None
    may_pass: bool  # as a lack of permission does, without a change of the stamp


@attrs.define
class Sending:
    _settings: WatchSettings
    _folder: Folder
    _tally: Callable[[], Tally]
    _intake: Intake
    _clock: Clock
    _trail: Trail
    progress: dict[str, Value] = attrs.Factory(dict)  # the marks about rows
    # Files that were logged and not sent, so a new start, with new settings, tries them again.
    _failures: dict[str, _Failure] = attrs.Factory(dict)

    def forget_all_but(self, names: Container[str]) -> None:
        self._failures = {name: each for name, each in self._failures.items() if name in names}

    async def send(self, changes: Sequence[Change], tree: Tree, sent: dict[str, str]) -> None:
        parcels = self._gathered(changes, tree)
        while parcel := await self._clock.in_thread(next, parcels, None):
            for fault in parcel.faults:
                self._trail.skipped(fault)
            if parcel.records or parcel.marks:
                await self._intake.feed(parcel.records, marks=parcel.marks)
            for key, value in parcel.marks.items():
                kept = self.progress if key.startswith("/") else sent
                if value is None:
                    kept.pop(key, None)
                else:
                    kept[key] = value

    def _gathered(self, changes: Sequence[Change], tree: Tree) -> Iterator[Parcel]:
        """Blocks. Small files share a parcel, and so a commit."""
        gathered = Parcel()
        for change in changes:
            for parcel in self._tried(change, tree):
                gathered.add(parcel)
                if gathered.size >= _BYTES_AT_ONCE or len(gathered.records) >= _RECORDS_AT_ONCE:
                    yield gathered
                    gathered = Parcel()
        yield gathered

    def _tried(self, change: Change, tree: Tree) -> Iterator[Parcel]:
        earlier = self._failures.get(change.name)
        if earlier == _Failure(change.after, may_pass=False):
            return
        try:
            yield from self._parcels(change, tree)
        except PipoError as error:
            failure = _Failure(change.after, may_pass=error.code == "io")
            self._failures[change.name] = failure
            if failure != earlier:
                yield Parcel(faults=[error])
        else:
            self._failures.pop(change.name, None)

    def _parcels(self, change: Change, tree: Tree) -> Iterator[Parcel]:
        settings, name, path = self._settings, change.name, tree.path_of(change.name)
        done: dict[str, Value] = {name: change.after}
        if not is_utf8(name):
            raise PipoError("decode", f"the name of {path!r} is not UTF-8", hint="rename the file")
        if not change.after:
            done |= dict.fromkeys(self.progress.keys() & progress_keys(name))
        is_wanted = change.resumes or change.event in (settings.events or ("create", "change"))
        if not is_wanted or (change.after and tree.is_own_write(name)):
            yield Parcel(marks=done)
        elif refusal := self._too_large(change, path):
            raise refusal
        elif settings.read == "path" or not change.after:
            yield parcel_of_file(change, path, None, settings)
        elif (file := self._folder.open(path)) is None:
            gone = PipoError("io", f"{path} went before it was read", hint="leave it there longer")
            yield Parcel(faults=[gone])
        else:
            with closing(file):
                yield from self._read(change, path, file)

    def _read(self, change: Change, path: str, file: OpenFile) -> Iterator[Parcel]:
        if self._settings.read == "rows":
            parcels = parcels_of_rows(
                change, path, file, self._settings, self.progress, self._tally
            )
        else:
            parcels = iter([parcel_of_file(change, path, file, self._settings)])
        for parcel in parcels:
            status = file.status()
            if stamp_of(status.size, status.modified_ns) != change.after:
                return  # it is being written again, and has to settle anew
            yield parcel

    def _too_large(self, change: Change, path: str) -> PipoError | None:
        most = self._settings.max_size
        if self._settings.read == "content" or not (most and change.after):
            return None
        if size_in(change.after) <= size_in_bytes(most):
            return None
        return PipoError("too_large", f"{path} is larger than {most}", hint="raise with.max_size")
