"""Notice files: at once through the system's events, and for certain through scans."""

import re
from collections.abc import Callable, Iterable
from typing import NoReturn

from pipo_connectors.capabilities.clock import Clock, Signal
from pipo_connectors.capabilities.file_events import FileEvents
from pipo_connectors.capabilities.folder import Folder
from pipo_connectors.capabilities.intake import Intake
from pipo_connectors.capabilities.memory import Memory
from pipo_connectors.capabilities.tally import Tally
from pipo_connectors.capabilities.trail import Trail
from pipo_connectors.capabilities.tree import Listing
from pipo_connectors.formats.text import decode_text
from pipo_connectors.watch.globs import tree_of
from pipo_connectors.watch.manifest import WatchSettings
from pipo_connectors.watch.sending import Sending, is_utf8
from pipo_connectors.watch.snapshot import Snapshot
from pipo_lang.errors import PipoError
from pipo_lang.values import clean, duration_ms

__all__ = ["WatchInput"]

_BEGUN = "/"  # marks that are not a file's stamp begin with a slash, as no name does
_HOME_HINT = "write ${env.HOME} in its place"
_SCAN_MS = 1_000
_LONGEST_REST_MS = 300_000
_REST_PER_SCAN = 50  # times as long as the scan took
_LEAST_REST_PER_SCAN = 5
_FILES_AT_ONCE = 256


class WatchInput:
    def __init__(
        self,
        settings: WatchSettings,
        block: object,
        *,
        folder: Folder,
        tally: Callable[[], Tally],
        intake: Intake,
        memory: Memory,
        clock: Clock,
        trail: Trail,
    ) -> None:
        self._settings = settings
        self._folder = folder
        self._memory = memory
        self._clock = clock
        self._trail = trail
        if settings.encoding:
            decode_text(b"", encoding=settings.encoding)  # refuses an unknown name
        self._tree = tree_of(settings.path, folder)
        home = re.match(r"~[\w.-]*(?=/|$)", settings.path)
        self._means_home = home and not folder.is_folder(home[0])
        self._sending = Sending(settings, folder, tally, intake, clock, trail)
        self._unreadable: set[str] = set()
        # Listed now, so that a file added just after the start is not taken for an old one.
        has_old = not settings.backfill and folder.is_folder(self._tree.top)
        self._at_start = self._tree.list_all() if has_old else None

    async def run(self) -> NoReturn:
        if self._means_home:
            path = self._folder.absolute(self._settings.path)
            self._trail.log("warn", f"~ is not expanded, so this watches {path}; {_HOME_HINT}")
        snapshot = await self._recall()
        for folder in self._tree.written_folders:
            self._trail.log("info", f"{folder} is left out, since this pipeline writes there")
        while True:
            signal = Signal()
            with self._tree.events(signal) as events:
                await self._follow(snapshot, events, signal)

    async def _recall(self) -> Snapshot:
        marks = await self._memory.load(self._settings.path)
        if _BEGUN not in marks:
            marks = {**await self._baseline(), _BEGUN: "begun"}
            await self._memory.save(marks)
        self._at_start = None
        self._sending.progress = {key: marks.pop(key) for key in [*marks] if key.startswith("/")}
        return Snapshot(marks, settle_ms=duration_ms(self._settings.settle))

    async def _baseline(self) -> dict[str, str]:
        listing = self._at_start or Listing()
        while "" in listing.unreadable and await self._clock.in_thread(
            self._folder.is_folder, self._tree.top
        ):
            self._report_unreadable(listing)
            await self._clock.sleep(_SCAN_MS)
            listing = await self._clock.in_thread(self._tree.list_all)
        stamps = {name: stamp for name, stamp in listing.stamps.items() if is_utf8(name)}
        if stamps:
            files = "1 file that is" if len(stamps) == 1 else f"{len(stamps):,} files that are"
            self._trail.log("info", f"leaving alone {files} there already, as backfill is off")
        return stamps

    async def _follow(self, snapshot: Snapshot, events: FileEvents, signal: Signal) -> None:
        """Returns when a plain path has turned from a file into a folder, or back."""
        clock, tree = self._clock, self._tree
        folders: set[str] = set()
        scan_at = earliest_scan = clock.steady()
        while True:
            names = events.take()
            if names is None or (
                names and (names & folders or await clock.in_thread(tree.has_folder_among, names))
            ):
                scan_at = earliest_scan  # a folder moves without an event for each file
            if (started := clock.steady()) >= scan_at:
                latest = await clock.in_thread(tree_of, self._settings.path, self._folder)
                if latest.top != tree.top:
                    self._tree = latest
                    return
                folders = await self._scan(snapshot)
                now = clock.steady()
                rest = min((now - started) * _REST_PER_SCAN, _LONGEST_REST_MS)
                scan_at = now + max(rest, _SCAN_MS)
                earliest_scan = min(now + (now - started) * _LEAST_REST_PER_SCAN, scan_at)
            elif names:
                await self._look_at(names, snapshot)
            await self._send_settled(snapshot)
            await signal.wait(at_most=min(scan_at, snapshot.next_due) - clock.steady())

    async def _scan(self, snapshot: Snapshot) -> set[str]:
        """Gives the folders that it went through."""
        listing = await self._clock.in_thread(self._tree.list_all)
        self._report_unreadable(listing)
        names = await self._clock.in_thread(snapshot.differences, listing)
        self._sending.forget_all_but(listing.stamps)
        self._notice(names, listing, snapshot)
        return listing.folders

    async def _look_at(self, names: Iterable[str], snapshot: Snapshot) -> None:
        self._notice(names, await self._clock.in_thread(self._tree.list_some, names), snapshot)

    async def _send_settled(self, snapshot: Snapshot) -> None:
        due = snapshot.due(self._clock.steady())
        for start in range(0, len(due), _FILES_AT_ONCE):
            await self._look_at(names := due[start : start + _FILES_AT_ONCE], snapshot)
            changes = snapshot.take(names, self._clock.steady())
            await self._sending.send(changes, self._tree, snapshot.sent)

    def _notice(self, names: Iterable[str], listing: Listing, snapshot: Snapshot) -> None:
        watched = filter(self._tree.matches, names)
        for name in snapshot.notice(watched, listing, self._clock.steady()):
            self._trail.log("info", f"{self._tree.path_of(name)!r} went before it had settled")

    def _report_unreadable(self, listing: Listing) -> None:
        if fresh := [e for name, e in listing.unreadable.items() if name not in self._unreadable]:
            others = f" (and {len(fresh) - 1:,} more)" if fresh[1:] else ""
            message = f"{clean(fresh[0].message)}{others}; no events until it can be read"
            self._trail.failed(PipoError("io", message, hint=fresh[0].hint))
        self._unreadable = set(listing.unreadable)
