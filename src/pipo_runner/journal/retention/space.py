"""Give freed space back to the disk, in small steps and in place."""

from pipo_runner.journal.retention.statements import Session

__all__ = ["Space"]

_PAGES_A_STEP = 1024
_SPARE_PAGES = 16


class Space:
    def __init__(self, session: Session) -> None:
        self._session = session
        # The last run may have ended between expiring something and emptying the log.
        self.log_holds_expired = True

    def used(self) -> int:
        size, pages, free = self._session.ask("pages")
        return int(size * (pages - free))

    def shrink(self, *, in_full_steps: bool) -> bool:
        """Cut some free pages off the file. Says whether there were any worth it."""
        _, _, free = self._session.ask("pages")
        if free < (_PAGES_A_STEP if in_full_steps else _SPARE_PAGES):
            return False
        # As a script, it runs to its end without the GIL.
        self._session.db.executescript(f"pragma incremental_vacuum({_PAGES_A_STEP})")
        self.log_holds_expired = True
        return bool(self._session.ask("pages")[2] < free)

    def empty_log(self) -> None:
        """Only then is the file cut, and the old pages gone. A reader puts it off."""
        if not self.log_holds_expired:
            return
        db = self._session.db
        (patience,) = db.execute("pragma busy_timeout").fetchone()
        db.execute("pragma busy_timeout = 0")
        try:
            is_busy, _, _ = db.execute("pragma main.wal_checkpoint(truncate)").fetchone()
        finally:
            db.execute(f"pragma busy_timeout = {patience}")
        self.log_holds_expired = bool(is_busy)
