"""How a step tells its operator what happens outside any one packet. Secrets are masked."""

from typing import Literal, Protocol

from pipo_lang.errors import PipoError

__all__ = ["Trail"]


class Trail(Protocol):
    def log(self, level: Literal["debug", "info", "warn", "error"], text: str) -> None: ...

    def skipped(self, error: PipoError) -> None:
        """One line, row, page or file is passed over. It is logged with its hint."""

    def failed(self, error: PipoError) -> None:
        """An input could not fetch. It is logged, and journaled as `pipeline.input_failed`."""

    def hide(self, name: str, secret: str) -> None:
        """Treat a value that was only learned while running, such as a token, as a secret."""
