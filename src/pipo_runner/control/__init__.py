"""How a running pipeline is found and reached: its registry entry and its control socket."""

__all__ = ["MOST_LINE_BYTES"]

MOST_LINE_BYTES = 16 << 20  # of a request
