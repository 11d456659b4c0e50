"""Decide how long a crashed runner waits for its restart. Pure: time is handed in, in seconds."""

from pipo_lang.values import duration_ms
from pipo_runner.config.model import RestartSettings

__all__ = ["Backoff"]


class Backoff:
    def __init__(self, settings: RestartSettings) -> None:
        self._first, self._longest, self._stable, self._window = (
            duration_ms(each) / 1000
            for each in (settings.backoff, settings.max_backoff, settings.stable, settings.window)
        )
        self._most_restarts = settings.max_restarts
        self._next = self._first
        self._restarts: list[float] = []

    def after_crash(self, now: float, *, ran_for: float) -> float | None:
        """The wait, or None to give up."""
        self._restarts = [at for at in self._restarts if now - at < self._window]
        if len(self._restarts) >= self._most_restarts:
            return None
        wait = self._first if ran_for >= self._stable else self._next
        self._next = min(2 * wait, self._longest)
        self._restarts.append(now + wait)
        return wait
