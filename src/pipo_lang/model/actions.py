"""Which actions may follow a failure, by the place where it happens."""

from typing import Literal

__all__ = ["IN_NODE", "IN_TAP", "KEEPING", "Then"]

Then = Literal["dead_letter", "drop", "continue", "pause", "block", "halt", "agent"]

# These lose no packet, so they suit the top-level `errors`, the output and its delivery check.
KEEPING: tuple[Then, ...] = ("dead_letter", "pause", "block", "halt", "agent")
IN_NODE: tuple[Then, ...] = (*KEEPING, "drop")
IN_TAP: tuple[Then, ...] = (*IN_NODE, "continue")
