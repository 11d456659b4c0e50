"""What a connector needs to set up a driver, which then makes its own connections.

Pipo cannot confine a driver, so a `server` grant is declared and not enforced.
"""

from typing import Protocol

__all__ = ["Server"]


class Server(Protocol):
    def fixed(self, template: str) -> str:
        """An address or a credential from the step's settings, with secrets and variables in.

        Raises `PipoError` if it depends on a packet. Mark such a setting as `AuthorText`.
        """

    def path(self, template: str) -> str:
        """Likewise for a file that the driver reads itself, relative to the pipeline file."""

    def hide(self, name: str, secret: str) -> None:
        """Mask a credential from now on, though it may not be among the file's `secrets`."""
