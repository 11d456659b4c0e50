"""Keep Python's garbage collector from slowing a process that mostly imports and then ends."""

import atexit
import gc

__all__ = ["collect_seldom"]


def collect_seldom() -> None:
    """Call it before the heavy imports, which make many objects and little garbage."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)  # or leaving visits every object again, several times
