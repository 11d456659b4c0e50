"""Read sizes and rates from the text that a checked file holds."""

__all__ = ["rate_of", "size_in_bytes"]

_BYTES = {"B": 1, "KB": 10**3, "MB": 10**6, "GB": 10**9, "KiB": 2**10, "MiB": 2**20, "GiB": 2**30}
_PERIOD_MS = {"s": 1_000, "m": 60_000, "h": 3_600_000}


def size_in_bytes(size: int | str) -> int:
    """Read `1048576`, `500KB` or `25MiB`."""
    if isinstance(size, int):
        return size
    number = size.rstrip("KMGiB")
    return int(float(number) * _BYTES[size[len(number) :]])


def rate_of(text: str) -> tuple[int, int]:
    """Read `10/s`, `5/m` or `100/h` as a count and its period in milliseconds."""
    count, _, unit = text.partition("/")
    return int(count), _PERIOD_MS[unit]
